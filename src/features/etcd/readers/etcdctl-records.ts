import { z } from 'zod';
import { parseJson } from '../../../core/json.ts';
import { parseGoDuration } from '../../../parse/times.ts';

/** What etcdctl printed about one member, in any format. Absent is unknown. */
export interface MemberRecord {
  from: 'status' | 'member list' | 'health';
  endpoint?: string | undefined;
  id?: string | undefined;
  clusterId?: string | undefined;
  name?: string | undefined;
  peerUrl?: string | undefined;
  version?: string | undefined;
  isLeader?: boolean | undefined;
  leaderId?: string | undefined;
  hasLeader?: boolean | undefined;
  learner?: boolean | undefined;
  term?: number | undefined;
  raftIndex?: number | undefined;
  appliedIndex?: number | undefined;
  revision?: number | undefined;
  dbSizeBytes?: number | undefined;
  dbSizeInUseBytes?: number | undefined;
  quotaBytes?: number | undefined;
  errors?: string | undefined;
  /** Why it did not answer. */
  failure?: string | undefined;
  tookMs?: number | undefined;
}

/** Cells by their column's title, in capitals and without spaces. */
export type Cells = Record<string, string | undefined>;

const whole = (text: string | undefined): number | undefined =>
  text && /^\d+$/.test(text) ? Number(text) : undefined;
const flag = (text: string | undefined): boolean | undefined =>
  text && /^(?:true|false)$/i.test(text) ? /t/i.test(text) : undefined;
const firstUrl = (text: string | undefined): string | undefined => text?.split(',')[0] || undefined;

/** Tables round to SI units. */
function size(text: string | undefined): number | undefined {
  const { digits, prefix = '' } =
    /^(?<digits>\d+(?:[.,]\d+)?) ?(?<prefix>[kMGT]?)B$/i.exec(text ?? '')?.groups ?? {};
  return digits
    ? Math.round(Number(digits.replace(',', '.')) * 1000 ** (' KMGT'.indexOf(prefix.toUpperCase()) || 0))
    : whole(text);
}

/** A uint64 in decimal, or hex with `--hex`. One that jq has rounded names nobody. */
function hexId(text: string | undefined): string | undefined {
  if (!text || text === '0') return undefined;
  if (!/^\d+$/.test(text)) return /^[\da-f]{1,16}$/.test(text) ? text : undefined;
  const rounded = !Number.isSafeInteger(Number(text)) && String(Number(text)) === text;
  return rounded ? undefined : BigInt(text).toString(16);
}

function listedMember(
  cells: Cells,
  peerUrls: string | undefined,
  clientUrls: string | undefined,
): MemberRecord {
  return {
    from: 'member list',
    name: cells.NAME || undefined,
    peerUrl: firstUrl(peerUrls),
    endpoint: firstUrl(clientUrls),
    learner: flag(cells.ISLEARNER),
  };
}

/** A row of a table or of the simple format, where IDs are hex. */
export function fromRow(cells: Cells): MemberRecord | null {
  if (cells.HEALTH !== undefined) return flag(cells.HEALTH) === undefined ? null : health(cells);
  const id = /^[\da-f]{1,16}$/.exec(cells.ID?.toLowerCase() ?? '')?.[0];
  if (!id) return null;
  if (cells.STATUS !== undefined) return { ...listedMember(cells, cells.PEERADDRS, cells.CLIENTADDRS), id };
  const isLeader = flag(cells.ISLEADER);
  return { ...status(cells), id, isLeader, ...(isLeader && { hasLeader: true, leaderId: id }) };
}

/** The fields format and JSON, where IDs are decimal and the leader is named. */
export function fromFields(cells: Cells): MemberRecord | null {
  if (cells.HEALTH !== undefined) return health(cells);
  const clusterId = hexId(cells.CLUSTERID);
  const { MEMBERID: id, LEADER: leader, PEERURL: peerUrls = cells.PEERURLS } = cells;
  if (peerUrls)
    return {
      ...listedMember(cells, peerUrls, cells.CLIENTURL ?? cells.CLIENTURLS),
      id: hexId(cells.ID),
      clusterId,
    };
  if (id === undefined || cells.DBSIZE === undefined) return null;
  const record = { ...status(cells), id: hexId(id), clusterId };
  if (leader === undefined) return record;
  return { ...record, isLeader: leader === id, hasLeader: leader !== '0', leaderId: hexId(leader) };
}

function status(cells: Cells): MemberRecord {
  const quota = size(cells.QUOTA ?? cells.DBSIZEQUOTA);
  return {
    from: 'status',
    endpoint: cells.ENDPOINT,
    version: /^\d+\.\d+\.\S+$/.exec(cells.VERSION ?? '')?.[0],
    learner: flag(cells.ISLEARNER),
    term: whole(cells.RAFTTERM),
    raftIndex: whole(cells.RAFTINDEX),
    appliedIndex: whole(cells.RAFTAPPLIEDINDEX) || undefined,
    revision: whole(cells.REVISION),
    dbSizeBytes: size(cells.DBSIZE),
    // A newer etcdctl prints 0 for what an older server does not send.
    dbSizeInUseBytes: size(cells.INUSE ?? cells.DBSIZEINUSE) || undefined,
    quotaBytes: cells.QUOTA === '2.1 GB' ? 2 ** 31 : quota || undefined,
    errors: cells.ERRORS,
  };
}

export function health(cells: Cells): MemberRecord {
  const { ENDPOINT: endpoint, HEALTH: healthy, TOOK: took = '', ERROR: error } = cells;
  const record: MemberRecord = { from: 'health', endpoint, tookMs: parseGoDuration(took) ?? undefined };
  // From 3.5, etcdctl asks for alarms once its read has succeeded, and calls a member unhealthy for any.
  if (error?.startsWith('Active Alarm')) return { ...record, errors: error };
  return { ...record, failure: flag(healthy) ? undefined : error || 'unhealthy' };
}

const scalars = z.record(z.string(), z.unknown()).transform((object): Cells =>
  Object.fromEntries(
    Object.entries(object).flatMap(([key, value]) => {
      const text = Array.isArray(value) ? value.filter((item) => typeof item === 'string').join(',') : value;
      const known = typeof text === 'string' || typeof text === 'number' || typeof text === 'boolean';
      return known ? [[key.replaceAll('_', '').toUpperCase(), String(text)]] : [];
    }),
  ),
);
const statusEntry = z.object({ Endpoint: z.string(), Status: z.looseObject({ header: scalars }) });
const memberList = z.object({ header: scalars, members: z.array(scalars) });

/** `-w json` of any of the three commands, also after jq. It leaves out what is zero or false. */
export function fromJson(text: string): MemberRecord[] {
  if (!/"(?:Endpoint|peerURLs|health)"/.test(text)) return [];
  const json = parseJson(
    text.replace(/(?<key>"(?:cluster_id|member_id|leader|ID)": ?)(?<id>[\d.e+]+)/g, '$<key>"$<id>"'),
  );
  const { header, members } = memberList.safeParse(json).data ?? {};
  const listed = members?.map((cells) => ({ ...cells, CLUSTERID: header?.CLUSTERID }));
  const entries = (Array.isArray(json) ? json : [json]).map((entry): Cells => {
    const { Endpoint, Status } = statusEntry.safeParse(entry).data ?? {};
    const omitted = { LEADER: '0', ISLEARNER: 'false' };
    if (Status) return { ...omitted, ...Status.header, ...scalars.parse(Status), ENDPOINT: Endpoint };
    const cells = scalars.safeParse(entry).data;
    return cells?.ENDPOINT && cells.TOOK ? cells : {};
  });
  return (listed ?? entries).flatMap((cells) => fromFields(cells) ?? []);
}
