import { endOf, integerAt } from '../../../../parse/in-place.ts';
import { resourceAt } from './resources.ts';

export interface Request {
  verb: string;
  resource: string;
  /** Of the response. Null if it failed, or the line was cut before it. */
  bytes: number | null;
  keys: number | null;
  /** A read that must first agree with the leader. */
  linearizable: boolean;
}

// Most slow requests are a read of one key or one range that succeeded, in the JSON format. It is read in place.
const usualKey = /"prefix":"read-only range ","request":"key:\\"/y;
const usualGet = /[^"\\]*\\" ?(?:limit:\d+ ?)?","response":"range_response_count:(?=\d+ size:\d+")/y;
const usualList =
  /[^"\\]*\\" range_end:\\"[^"\\]*\\" ?(?:limit:\d+ ?)?","response":"range_response_count:(?=\d+ size:\d+")/y;
const keyStart = /key:\\{0,3}"/g;
const readResponse = /range_response_count:(?<keys>\d+)>? size:(?<bytes>\d+)\\?"/g;
const writeResponse = /"size:(?<bytes>\d+)"/;
// 3.7 prints some messages in braces.
const operation = /(?:request_| )(?<name>put|delete_range|lease_grant|lease_revoke|compaction):[<{]/;
const operations: Record<string, [verb: string, resource?: string]> = {
  put: ['WRITE'],
  delete_range: ['DELETE'],
  lease_grant: ['GRANT', 'etcd leases'],
  lease_revoke: ['REVOKE', 'etcd leases'],
  compaction: ['COMPACT', 'database'],
};

function usualRead(text: string, start: number): Request | null {
  const key = endOf(usualKey, text, start);
  if (key < 0) return null;
  const get = endOf(usualGet, text, key);
  const count = get < 0 ? endOf(usualList, text, key) : get;
  if (count < 0) return null;
  const size = text.indexOf(':', count) + 1;
  return {
    verb: get < 0 ? 'LIST' : 'GET',
    resource: resourceAt(text, key),
    bytes: integerAt(text, size),
    keys: integerAt(text, count),
    linearizable: true,
  };
}

function writeIn(text: string, resource: string): Request | null {
  const [verb, fixed] = operations[operation.exec(text)?.groups?.name ?? ''] ?? [];
  const size = writeResponse.exec(text)?.groups?.bytes;
  const bytes = size === undefined ? null : Number(size);
  return verb ? { verb, resource: fixed ?? resource, bytes, keys: null, linearizable: false } : null;
}

/** What a slow request asked for. Both log formats print it as escaped protobuf text, from `start` on. */
export function describeRequest(text: string, start: number): Request | null {
  const usual = usualRead(text, start);
  if (usual) return usual;
  keyStart.lastIndex = start;
  const key = keyStart.test(text) ? keyStart.lastIndex : -1;
  const resource = key < 0 ? 'other keys' : resourceAt(text, key);
  if (!text.includes('read-only ', start)) return writeIn(text, resource);
  // Without its end, a LIST could pass for a GET.
  const end = Math.max(text.indexOf('"response":', start), 0) || text.indexOf(' with result ', start);
  if (end < 0) return null;
  readResponse.lastIndex = end;
  const response = readResponse.exec(text)?.groups;
  const options = text.slice(Math.max(key, start), end);
  const rangeVerb = options.includes('count_only:true') ? 'COUNT' : 'LIST';
  return {
    verb: options.includes('range_end:') ? rangeVerb : 'GET',
    resource,
    bytes: response ? Number(response.bytes) : null,
    keys: response ? Number(response.keys) : null,
    linearizable: !options.includes('serializable:true'),
  };
}
