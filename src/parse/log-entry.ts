import { endOf, integerAt, quotedAt } from './in-place.ts';
import { JsonFields, Pairs, unescape, type Fields } from './log-fields.ts';
import type { Line } from './reader.ts';
import { clockAt, parseTime, placeInYear } from './times.ts';

export type Level = 'debug' | 'info' | 'warning' | 'error' | 'fatal';

export interface LogEntry {
  format: 'klog' | 'logfmt' | 'json' | 'zap-console';
  level: Level | null;
  /** The payload's time, else the wrapper's. */
  at: number | null;
  /** Such as `kubelet.go:2902`. */
  caller: string | null;
  /** Unquoted. For unstructured klog, all that follows the head. */
  message: string;
  fields: Fields;
  /** The line from after its time, where that is known. A message that repeats has the same. */
  untimed?: string;
}

type Source = Pick<Line, 'text' | 'at' | 'cut'>;

/** Reads the log formats of Go programs: klog (plain, structured, old pairs), logfmt, and zap's JSON and console. */
export function parseLogEntry(line: Source, clock: number): LogEntry | null {
  const text = line.text.trimStart();
  const entry = klog(text, line, clock) ?? json(text) ?? logfmt(text, line.cut) ?? zapConsole(text);
  if (entry) entry.at ??= line.at;
  return entry;
}

const levels: Record<string, Level> = {
  t: 'debug',
  d: 'debug',
  i: 'info',
  w: 'warning',
  e: 'error',
  f: 'fatal',
  p: 'fatal',
};

function levelOf(word: string | undefined): Level | null {
  return levels[word?.charAt(0).toLowerCase() ?? ''] ?? null;
}

const noFields: Fields = new Pairs('', false);

// These are read in place, and each ends where a value begins or ends.
const beforeCaller = /[IWEF]\d{4} \d\d:\d\d:\d\d(?:[.,]\d{1,9})?\s+\d+ (?=[\w./-]+:\d+\])/y;
const klogMessage = /(?:[\w./-]+: ?)?"[^"\\]*(?:\\.[^"\\]*)*"(?= |$)/y;
const logfmtHead = /time="[^"\\]*" level=\w+ msg="/y;
const zapHead = /\{"level":"\w+","ts":"[^"\\]*",(?:"logger":"[^"\\]*",)?"caller":"(?=[^"\\]*","msg":")/y;
const restOfString = /[^"\\]*(?:\\.[^"\\]*)*(?=")/y;

function klog(text: string, line: Source, clock: number): LogEntry | null {
  const caller = endOf(beforeCaller, text, 0);
  if (caller < 0) return null;
  const bracket = text.indexOf(']', caller);
  const start = bracket + (text[bracket + 1] === ' ' ? 2 : 1);
  const end = endOf(klogMessage, text, start);
  const rest = text.slice(end < 0 ? start : end);
  const fields = end >= 0 || rest.includes('"msg"=') ? new Pairs(rest, line.cut) : noFields;
  const quoted = end < 0 ? null : unescape(text.slice(text.indexOf('"', start) + 1, end - 1));
  const monthAndDate = integerAt(text, 1);
  return {
    format: 'klog',
    level: levelOf(text[0]),
    at: placeInYear(Math.floor(monthAndDate / 100), monthAndDate % 100, clockAt(text, 6), line.at ?? clock),
    caller: text.slice(caller, bracket),
    message: quoted ?? fields.get('msg') ?? rest,
    fields,
    untimed: text.slice(caller),
  };
}

function logfmt(text: string, cut: boolean): LogEntry | null {
  if (!/^(?:time|ts|level)=/.test(text)) return null;
  const usual = usualLogfmt(text, cut);
  if (usual) return usual;
  const fields = new Pairs(text, cut);
  if (!fields.has('level')) return null;
  // What is left of a cut message is still worth matching.
  const message = fields.get('msg') ?? unescape(/(?<= msg=").*/.exec(text)?.[0] ?? '');
  return fromFields('logfmt', fields, message);
}

/** As the container runtimes and k3s write it. */
function usualLogfmt(text: string, cut: boolean): LogEntry | null {
  const start = endOf(logfmtHead, text, 0);
  const end = start < 0 ? -1 : endOf(restOfString, text, start);
  if (end < 0) return null;
  const stamp = quotedAt(text, 'time="'.length);
  const fields = new Pairs(text.slice(end + 1), cut);
  return {
    format: 'logfmt',
    level: levelOf(text[stamp.length + 'time="" level='.length]),
    at: timeOf(stamp),
    caller: fields.get('caller') ?? null,
    message: unescape(text.slice(start, end)),
    fields,
    untimed: text.slice(start),
  };
}

function json(text: string): LogEntry | null {
  const usual = usualZap(text);
  if (usual || !text.startsWith('{"') || !text.includes('"msg":')) return usual;
  const fields = new JsonFields(text);
  return fromFields('json', fields, fields.get('msg') ?? '');
}

/** As etcd writes it. */
function usualZap(text: string): LogEntry | null {
  const callerStart = endOf(zapHead, text, 0);
  if (callerStart < 0) return null;
  const caller = quotedAt(text, callerStart);
  const start = callerStart + caller.length + '","msg":"'.length;
  const end = endOf(restOfString, text, start);
  if (end < 0) return null;
  const level = quotedAt(text, '{"level":"'.length);
  return {
    format: 'json',
    level: levelOf(level),
    at: timeOf(quotedAt(text, level.length + '{"level":"","ts":"'.length)),
    caller,
    message: unescape(text.slice(start, end)),
    fields: new JsonFields(text),
    untimed: text.slice(callerStart),
  };
}

function zapConsole(text: string): LogEntry | null {
  const head = /^(?<time>\d[\w:.+-]{9,40})\s+(?<level>DEBUG|INFO|WARN|ERROR|FATAL|PANIC)\s+/i.exec(text);
  const at = parseTime(head?.groups?.time ?? '');
  if (!head || at === null) return null;
  const brace = text.indexOf('{"');
  const columns = text
    .slice(head[0].length, brace < 0 ? undefined : brace)
    .trim()
    .split(/\t| {2,}/);
  return {
    format: 'zap-console',
    level: levelOf(head.groups?.level),
    at,
    caller: columns.find((column) => /^\S+\.go:\d+$/.test(column)) ?? null,
    message: columns.at(-1) ?? '',
    fields: brace < 0 ? noFields : new JsonFields(text.slice(brace)),
  };
}

/** Kubernetes' JSON format counts in milliseconds. */
function timeOf(stamp: string): number | null {
  return /^\d{13}(?:\.|$)/.test(stamp) ? Math.floor(Number(stamp)) : parseTime(stamp);
}

function fromFields(format: LogEntry['format'], fields: Fields, message: string): LogEntry {
  // Kubernetes' JSON format has no level: an error is a line with `err` and no verbosity.
  const withoutVerbosity = fields.has('err') ? 'error' : null;
  return {
    format,
    level: levelOf(fields.get('level')) ?? (fields.has('v') ? 'info' : withoutVerbosity),
    at: timeOf(fields.get('ts') ?? fields.get('time') ?? ''),
    caller: fields.get('caller') ?? null,
    message,
    fields,
  };
}
