import type { Line } from './reader.ts';
import { clockMs, parseTime, placeInYear, timeOfDay } from './times.ts';
import { sequence } from './regex.ts';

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
  /** Unquoted; a nested value is JSON text. A value whose end was cut off is left out. */
  fields: ReadonlyMap<string, string>;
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

const escapes: Record<string, string> = { n: '\n', t: '\t' };

/** The inside of a Go or JSON string. */
export function unescape(text: string): string {
  return text.replace(
    /\\(?:u(?<code>[\da-f]{4})|(?<char>.))/gi,
    (_, code: string | undefined, char: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : (escapes[char] ?? char),
  );
}

const klogHead = sequence([
  /^(?<level>[IWEF])(?<month>\d\d)(?<date>\d\d) /,
  timeOfDay,
  /\s+\d+ (?<caller>[\w./-]+:\d+)\] ?/,
]);

function klog(text: string, line: Source, clock: number): LogEntry | null {
  const head = klogHead.exec(text);
  if (!head) return null;
  const { level, month, date, hour, minute, second, fraction, caller } = head.groups ?? {};
  const time = clockMs(Number(hour), Number(minute), Number(second), fraction);
  const rest = text.slice(head[0].length);
  const quoted = /^(?:[\w./-]+: ?)?"(?<message>(?:[^"\\]|\\.)*)"(?= |$)/.exec(rest);
  const oldPairs = rest.includes('"msg"=') ? rest : '';
  const fields = pairs(quoted ? rest.slice(quoted[0].length) : oldPairs, line.cut);
  return {
    format: 'klog',
    level: levelOf(level),
    at: placeInYear(Number(month), Number(date), time, line.at ?? clock),
    caller: caller ?? null,
    message: quoted ? unescape(quoted.groups?.message ?? '') : (fields.get('msg') ?? rest),
    fields,
  };
}

function logfmt(text: string, cut: boolean): LogEntry | null {
  if (!/^(?:time|ts|level)=/.test(text)) return null;
  const fields = pairs(text, cut);
  if (!fields.has('level')) return null;
  // What is left of a cut message is still worth matching.
  const message = fields.get('msg') ?? unescape(/(?<= msg=").*/.exec(text)?.[0] ?? '');
  return fromFields('logfmt', fields, message);
}

function json(text: string): LogEntry | null {
  if (!text.startsWith('{"') || !text.includes('"msg":')) return null;
  const fields = jsonFields(text);
  return fromFields('json', fields, fields.get('msg') ?? '');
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
    fields: brace < 0 ? new Map() : jsonFields(text.slice(brace)),
  };
}

function fromFields(format: LogEntry['format'], fields: Map<string, string>, message: string): LogEntry {
  const stamp = fields.get('ts') ?? fields.get('time') ?? '';
  // Kubernetes' JSON format has no level: an error is a line with `err` and no verbosity.
  const withoutVerbosity = fields.has('err') ? 'error' : null;
  return {
    format,
    level: levelOf(fields.get('level')) ?? (fields.has('v') ? 'info' : withoutVerbosity),
    // It also counts in milliseconds.
    at: /^\d{13}(?:\.|$)/.test(stamp) ? Math.floor(Number(stamp)) : parseTime(stamp),
    caller: fields.get('caller') ?? null,
    message,
    fields,
  };
}

/** `key=value`, `key="quoted"`, `"key"="quoted"` and `key={"nested":1}`. */
function pairs(text: string, cut: boolean): Map<string, string> {
  const fields = new Map<string, string>();
  const pair =
    /(?<!\S)"?(?<key>[\w./-]{1,80}|[\w ]{1,40}(?="))"?=(?:"(?<quoted>(?:[^"\\]|\\.)*)(?<closed>"?)|(?<bare>\S*))/g;
  for (const found of text.matchAll(pair)) {
    const { key = '', quoted, closed, bare = '' } = found.groups ?? {};
    if (quoted !== undefined) {
      if (closed) fields.set(key, unescape(quoted));
    } else if (!cut || found.index + found[0].length < text.length) fields.set(key, bare);
  }
  return fields;
}

function jsonFields(text: string): Map<string, string> {
  const fields = new Map<string, string>();
  try {
    const object = JSON.parse(text) as Record<string, unknown>;
    for (const key in object) {
      const value = object[key];
      fields.set(key, typeof value === 'string' ? value : JSON.stringify(value));
    }
    return fields;
  } catch {
    // Cut by a pager: the pairs before the cut are still whole.
    const pair =
      /[{,] ?"(?<key>[\w .-]{1,80})": ?(?:"(?<quoted>(?:[^"\\]|\\.)*)"|(?<bare>[\w.+-]+)(?=[,}]))/g;
    for (const { groups: { key = '', quoted, bare = '' } = {} } of text.matchAll(pair)) {
      if (!fields.has(key)) fields.set(key, quoted === undefined ? bare : unescape(quoted));
    }
    return fields;
  }
}
