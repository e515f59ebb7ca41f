import { auditOpening } from '../../../../parse/unwrap/wrappers.ts';
import { etcdWarnings } from '../../patterns/warnings.ts';
import { matcherOf } from '../../../../parse/log/match.ts';
import { endOf, plainMillisAt, quotedAt } from '../../../../parse/in-place.ts';
import { Recent } from '../../../../parse/recent.ts';
import { parseGoDuration, parseTime } from '../../../../parse/times.ts';
import { describeRequest, type Request } from './request.ts';

const warnings = ['slowSyncs', 'clockDrift', 'quotaExceeded'] as const;
export type Warning = (typeof warnings)[number];

export type EtcdEvent =
  | { type: 'slow'; ms: number | null; request: Request | null }
  | { type: 'trace'; ms: number; raftMs: number }
  | { type: 'warning'; warning: Warning; ms: number | null }
  | { type: 'leader'; change: 'elected' | 'lost'; leader: string; term: number }
  | { type: 'routine'; template: string }
  | { type: 'start' | 'stats' | 'other' };

export interface EtcdLine {
  at: number | null;
  event: EtcdEvent;
  /** The line after its time, if it is in the usual form and is no request's. */
  untimed?: string | undefined;
}

/** It follows a warning about the same request, so its time adds nothing. */
export function repeatsRequest({ type }: EtcdEvent): boolean {
  return type === 'trace' || type === 'stats';
}

const other: EtcdEvent = { type: 'other' };
/** One more line about a request, which tells nothing new. */
const stats: EtcdEvent = { type: 'stats' };

// Other programs log with zap too, so a line is etcd's by the source file that it names.
const packages = [
  'etcdserver|traceutil|v3rpc|wal|mvcc|rafthttp|raft|etcdmain|embed|membership|backend|snap|txn|etcdhttp',
  String.raw`v3compactor|fileutil|netutil|osutil|v3@v3\.[\w.-]+`,
].join('|');
const caller = `"caller":"(?:${packages})/(?!retry_interceptor)`;
const usualHead = new RegExp(
  String.raw`\{"level":"\w+","ts":"[^"]+",(?:"logger":"raft",)?${caller}[^"]*","msg":"`,
  'y',
);
const beforeTime = /\{"level":"\w+","ts":"/y;
const etcdMark = new RegExp(`${caller}|"logger":"raft"|"local-member-id":`);
const textHead =
  /^(?<time>\d{4}-\d\d-\d\d [\d:.]{15}) [A-Z] \| (?:etcd|raft|wal|mvcc|embed|pkg\/|auth|compactor|snap|lease)/;
const raftHead = /^raft(?<time>\d{4}\/\d\d\/\d\d [\d:]{8}) [A-Z]+: /;

// Under systemd the text format has no head, and people paste fragments: these words are etcd's alone.
const readIndex = 'timed out waiting for read index|waiting for ReadIndex';
const textOpenings = [
  String.raw`sync duration of \d|failed to send out heartbeat on time|the clock difference against peer`,
  String.raw`${readIndex}|raft\.node: [\da-f]+ `,
].join('|');
const jsonOpenings = [
  'slow fdatasync|leader failed to send out heartbeat|prober found high clock|message exceeded backend quota',
  String.raw`${readIndex}|raft\.node: |alarm (?:raised|disarmed)|trace\[\d+\] `,
].join('|');
const headless = new RegExp(
  String.raw`request ".*took too long \(|"apply request took too long|^(?:\w+: )?(?:${textOpenings})|^\{.*"msg": ?"(?:${jsonOpenings})`,
);

/** Null unless the line is from an etcd server. `unit` is the journal's, which vouches for a line without a head. */
export function parseEtcdLine(line: string, unit: string | null): EtcdLine | null {
  const usual = parseUsual(line);
  if (usual) return usual;
  const text = line.trimStart();
  if (text.startsWith('{')) return (text === line ? null : parseUsual(text)) ?? parseJson(text);
  const head = textHead.exec(text) ?? raftHead.exec(text);
  if (!head && unit !== 'etcd' && !headless.test(text.slice(0, 4000))) return null;
  return { at: parseTime(head?.groups?.time ?? ''), event: eventOf(text, 0) };
}

const recent = new Recent<EtcdEvent>();

function parseUsual(line: string): EtcdLine | null {
  const message = endOf(usualHead, line, 0);
  if (message < 0) return null;
  const frequent = requestEvent(line, message) ?? routineEvent(line, message);
  if (frequent && repeatsRequest(frequent)) return { at: null, event: frequent, untimed: undefined };
  const time = endOf(beforeTime, line, 0);
  const stamp = quotedAt(line, time);
  if (frequent) return { at: parseTime(stamp), event: frequent, untimed: undefined };
  const untimed = line.slice(time + stamp.length);
  const event = recent.get(untimed) ?? recent.set(untimed, eventOf(line, message));
  return { at: parseTime(stamp), event, untimed };
}

/** The storage's reports of its own work fill a healthy log. They name no member, and differ only in their figures. */
const storageInfo = /\{"level":"info","ts":"[^"]+","caller":"(?:mvcc|v3compactor|fileutil)\//y;

function routineEvent(line: string, message: number): EtcdEvent | null {
  return endOf(storageInfo, line, 0) < 0 ? null : { type: 'routine', template: quotedAt(line, message) };
}

function parseJson(line: string): EtcdLine | null {
  if (auditOpening.test(line)) return null;
  // Python and log shippers put spaces back in.
  const text = line.replace(/(?<!\\)": /g, '":').replaceAll(', "', ',"');
  if (!etcdMark.test(text) && !headless.test(text.slice(0, 4000))) return null;
  const key = text.indexOf('"msg":"');
  const message = key < 0 ? 0 : key + '"msg":"'.length;
  const event = requestEvent(text, message) ?? eventOf(text, message);
  return { at: parseTime(field(text, '"ts":') ?? ''), event };
}

// Each of these ends where a value begins.
const slowTook = /apply request took too long","took":"(?=[^"]+","expected-duration":"[^"]*",)/y;
const slowRest = /[^"]+","expected-duration":"[^"]*",/y;
// From 3.7 a trace's number and operation are fields, and no longer part of its message.
const traceTook =
  /trace(?:\[\d+\] |","trace_id":\d+,"operation":")range","detail":"[^"\\]*(?:\\.[^"\\]*)*","duration":"?(?=[^",]+"?,)/y;
const raftTook = /[^']*(?:'get auth[^)]*\)[^']*)?'agreement [^(]*\(duration: (?=[^()]+\))/y;
const aboutRequest = /trace["[]|request stats/y;
const duration = /[^",()]*/y;

function millisAt(text: string, start: number): number | null {
  if (start < 0) return null;
  return plainMillisAt(text, start) ?? millis(text.slice(start, endOf(duration, text, start)));
}

function traceEvent(text: string, message: number): EtcdEvent | null {
  const took = endOf(traceTook, text, message);
  if (took < 0) return endOf(aboutRequest, text, message) < 0 ? null : stats;
  const ms = millisAt(text, took);
  if (ms === null || !text.endsWith('}')) return stats;
  return { type: 'trace', ms, raftMs: millisAt(text, endOf(raftTook, text, took)) ?? 0 };
}

/** The three messages that fill a troubled log are recognised by their first letters, without a search. */
function requestEvent(text: string, message: number): EtcdEvent | null {
  if (text[message] !== 'a') return traceEvent(text, message);
  const took = endOf(slowTook, text, message);
  if (took < 0) return null;
  const request = describeRequest(text, endOf(slowRest, text, took));
  return { type: 'slow', ms: millisAt(text, took), request };
}

/** A JSON value without escapes. Null unless its end is there: `12m` may have been `12ms`. */
function field(text: string, key: string): string | null {
  const found = text.indexOf(key);
  if (found < 0) return null;
  const start = found + key.length;
  if (text[start] !== '"') return /^[\d.e+-]+(?=[,}])/.exec(text.slice(start, start + 40))?.[0] ?? null;
  const end = text.indexOf('"', start + 1);
  return end < 0 ? null : text.slice(start + 1, end);
}

/** Go's notation, or seconds where etcd is embedded. */
function millis(value: string | null | undefined): number | null {
  if (!value) return null;
  return parseGoDuration(value) ?? (Number(value) >= 0 ? Number(value) * 1000 : null);
}

function slowRequestIn(text: string): EtcdEvent {
  const took = field(text, '"took":') ?? /too ?long ?\((?<took>[^()\s]+)\)/.exec(text)?.groups?.took;
  return { type: 'slow', ms: millis(took), request: describeRequest(text, 0) };
}

// A space is optional wherever a word wrap may have eaten it.
const loosely = (pattern: string): RegExp => new RegExp(pattern.replaceAll(' ', ' ?'));

const slowRequest = loosely(String.raw`apply request took too long|" took too long \(`);
const leaderChange = loosely(
  String.raw`raft\.node: [\da-f]+ (?<verb>elected|changed|lost) leader (?:from [\da-f]+ to )?(?<leader>[\da-f]+) at term (?<term>\d+)`,
);
const matchWarning = matcherOf(etcdWarnings.filter(({ name }) => warnings.includes(name as Warning)));
const anyEvent =
  /took ?too|sync|clock|quota|space ?exceeded|no ?space|alarm|raft\.node|starting ?an ?etcd|etcd ?Version/g;

function eventOf(text: string, from: number): EtcdEvent {
  anyEvent.lastIndex = from;
  if (!anyEvent.test(text)) return other;
  if (slowRequest.test(text)) return slowRequestIn(text);
  const match = matchWarning(text);
  if (match)
    return { type: 'warning', warning: match.pattern.name as Warning, ms: millis(match.captures.took) };
  const { verb, leader = '', term } = leaderChange.exec(text)?.groups ?? {};
  if (verb)
    return { type: 'leader', change: verb === 'lost' ? 'lost' : 'elected', leader, term: Number(term) };
  return /"starting an etcd server"|etcd Version: /.test(text) ? { type: 'start' } : other;
}
