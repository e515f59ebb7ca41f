import { parseJson } from '../../../core/json.ts';
import { endOf, quotedAt } from '../../../parse/in-place.ts';
import { parseGoDuration, parseTime } from '../../../parse/times.ts';
import { auditOpening } from '../../../parse/unwrap/wrappers.ts';
import { resourceOf } from '../flows.ts';
import { sequence } from '../../../parse/regex.ts';

/** What is taken from one audit event. Bodies and the names of objects are left where they are. */
export interface AuditEvent {
  id: string;
  stage: string;
  user: string;
  verb: string;
  resource: string;
  namespaced: boolean;
  exempt: boolean;
  agent: string;
  address: string;
  code: number;
  /** A 429 of priority and fairness gives no reason. One for an eviction or a cache that is filling does. */
  rejected: boolean;
  /** What the server said with a 5xx. It may name objects, and may still hold JSON's escapes. */
  failure: string;
  receivedAt: number;
  at: number;
  /** Where its time went, in milliseconds. The API server says so only of a request over 500 ms. */
  spent: [where: string, ms: number][];
}

/** A request was received. Its line is parsed only if no answer follows. */
export interface Announcement {
  id: string;
  event: unknown;
}

export type AuditRecord = AuditEvent | Announcement;

interface Times {
  receivedAt: number;
  at: number;
  /** Where in the line the annotations may begin. */
  end: number;
}

const latencyKey = 'apiserver.latency.k8s.io/';
const latency = /"apiserver\.latency\.k8s\.io\/(?<where>[a-z-]{1,40})":"(?<took>[^"]{1,30})"/g;

// The API server writes its fields in one order. Reading them in place is several times as fast as parsing the line.
const head = new RegExp(
  String.raw`${auditOpening.source}[^"]*","level":"\w+","auditID":"(?=[^"\\]*","stage":")`,
  'y',
);
const announcement = /RequestReceived",/y;
const body = sequence(
  [
    /(?<stage>\w+)","requestURI":"(?<uri>[^"]*)","verb":"(?<verb>\w*)",/,
    /"user":\{"username":"(?<user>[^"\\]*)"(?:,"uid":"[^"]*")?(?:,"groups":\[(?<groups>[^\]]*)\])?(?:,"extra":\{[^}]*\})?\},/,
    /"sourceIPs":\["(?<address>[^"]*)"[^\]]*\],(?:"userAgent":"(?<agent>[^"\\]*)",)?/,
    /(?:"objectRef":\{"resource":"(?<resource>[^"\\]*)"(?:,"(?!subresource)\w+":"[^"\\]*")*(?:,"subresource":"(?<subresource>[^"\\]*)")?\},)?/,
    /"responseStatus":\{"metadata":\{\},(?:"status":"\w+",)?(?:"message":"(?<message>[^"\\]*(?:\\.[^"\\]*){0,100})",)?/,
    /(?<reason>"reason":"\w+",)?(?:"details":\{[^{}]*\},)?"code":(?<code>\d+)\},/,
  ],
  'y',
);
const tail = /"requestReceivedTimestamp":"(?=[^"]+","stageTimestamp":"[^"]+")/y;

function inPlace(line: string): AuditRecord | null {
  const idStart = endOf(head, line, 0);
  if (idStart < 0) return null;
  const id = quotedAt(line, idStart);
  body.lastIndex = idStart + id.length + '","stage":"'.length;
  if (endOf(announcement, line, body.lastIndex) >= 0) return { id, event: line };
  const found = body.exec(line)?.groups;
  if (!found) return null;
  // Above the level Metadata, the request and its answer stand before the times.
  const times =
    timesIn(line, body.lastIndex) ?? timesIn(line, line.lastIndexOf('"requestReceivedTimestamp":'));
  return times && answerOf(line, id, found, times);
}

function answerOf(
  line: string,
  id: string,
  found: Partial<Record<string, string>>,
  times: Times,
): AuditEvent {
  const { receivedAt, at } = times;
  const code = Number(found.code);
  const { stage = '', user = '', verb = '', uri = '', agent = '', address = '' } = found;
  return {
    id,
    stage,
    user,
    verb,
    resource: resourceOf(found.resource ?? '', found.subresource ?? '', uri),
    namespaced: isNamespacedList(verb, uri),
    exempt: found.groups?.includes('"system:masters"') === true,
    agent,
    address,
    code,
    rejected: code === 429 && found.reason === undefined,
    failure: code >= 500 ? (found.message ?? '') : '',
    receivedAt,
    at,
    spent: at - receivedAt >= 500 ? spentIn(line.slice(times.end)) : [],
  };
}

function timesIn(line: string, from: number): Times | null {
  const start = endOf(tail, line, from);
  if (start < 0) return null;
  const received = quotedAt(line, start);
  const end = start + received.length + '","stageTimestamp":"'.length;
  const receivedAt = parseTime(received);
  const at = parseTime(quotedAt(line, end));
  return receivedAt === null || at === null ? null : { receivedAt, at, end };
}

function spentIn(annotations: string): AuditEvent['spent'] {
  return [...annotations.matchAll(latency)].map(({ groups }) => [
    groups?.where ?? '',
    parseGoDuration(groups?.took ?? '') ?? 0,
  ]);
}

const isNamespacedList = (verb: string, uri: string): boolean =>
  verb === 'list' && uri.includes('/namespaces/');

const fieldsOf = (value: unknown): Record<string, unknown> =>
  typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** From an event in any order of fields, as jq or a log shipper leaves it. */
export function eventOf(object: unknown): AuditRecord | null {
  const event = fieldsOf(object);
  if (typeof event.auditID !== 'string' || typeof event.stage !== 'string') return null;
  return event.stage === 'RequestReceived' ? { id: event.auditID, event } : fullEvent(event);
}

export function announcedEvent({ event }: Announcement): AuditEvent | null {
  return fullEvent(fieldsOf(typeof event === 'string' ? parseJson(event) : event));
}

function fullEvent(event: Record<string, unknown>): AuditEvent | null {
  const receivedAt = parseTime(textOf(event.requestReceivedTimestamp));
  const at = parseTime(textOf(event.stageTimestamp));
  if (receivedAt === null || at === null) return null;
  // The queues see the user who is impersonated.
  const user = fieldsOf(event.impersonatedUser ?? event.user);
  const [target, status] = [fieldsOf(event.objectRef), fieldsOf(event.responseStatus)];
  return {
    id: textOf(event.auditID),
    stage: textOf(event.stage),
    user: textOf(user.username),
    verb: textOf(event.verb),
    resource: resourceOf(textOf(target.resource), textOf(target.subresource), textOf(event.requestURI)),
    namespaced: isNamespacedList(textOf(event.verb), textOf(event.requestURI)),
    exempt: Array.isArray(user.groups) && user.groups.includes('system:masters'),
    agent: textOf(event.userAgent),
    address: Array.isArray(event.sourceIPs) ? textOf(event.sourceIPs[0]) : '',
    code: Number(status.code ?? 0),
    rejected: status.code === 429 && status.reason === undefined,
    failure: Number(status.code) >= 500 ? textOf(status.message) : '',
    receivedAt,
    at,
    spent: Object.entries(fieldsOf(event.annotations)).flatMap(([key, took]): AuditEvent['spent'] =>
      key.startsWith(latencyKey) && /^[a-z-]{1,40}$/.test(key.slice(latencyKey.length))
        ? [[key.slice(latencyKey.length), parseGoDuration(textOf(took)) ?? 0]]
        : [],
    ),
  };
}

export function parseAuditLine(line: string): AuditRecord | null {
  const quick = line.endsWith('}') ? inPlace(line) : null;
  if (quick !== null || !line.includes('"auditID"')) return quick;
  // `oc adm node-logs` puts the node's name first.
  return eventOf(parseJson(line.slice(Math.max(0, line.indexOf('{')))));
}
