import { stripVTControlCharacters } from 'node:util';
import { parseJson } from '../../core/json.ts';
import { clockAt, parseTime, placeInYear, timeOfDay } from '../times.ts';
import { monthOf } from './months.ts';

export interface Unwrapped {
  text: string;
  at: number | null;
  isLocalTime: boolean;
  host: string | null;
  unit: string | null;
  /** The container runtime split a long line, and the rest follows. */
  partial: boolean;
}

interface Wrapper {
  prefix: RegExp;
  take?: (
    groups: Partial<Record<string, string>>,
    line: Unwrapped,
    clock: number,
    found: RegExpExecArray,
  ) => void;
}

const iso = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?`;
const sender = String.raw` (?<host>[\w.-]{1,253}) (?<unit>[\w@./()-]{1,100})(?:\[\d+\])?:(?: |$)`;
const goLogHead = String.raw`\{"(?:level|ts)":|[IWEF]\d{4} \d\d:\d\d:\d\d\.|time="\d|\d{4}-\d\d-\d\d [\d:.]{15} [A-Z] \| |raft\d{4}/`;
const wrapperHead = String.raw`\{"(?:log|__CURSOR|__REALTIME_TIMESTAMP)":|\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6,9}Z |${iso} std(?:out|err) `;

/** The start of a record in one of Go's log formats. */
export const logHead = new RegExp(`^(?:${goLogHead})`);

/** The start of a record in an API server's audit log. */
export const auditOpening = /^\{"kind":"Event","apiVersion":"audit\.k8s\.io\//;

function fromJournal(line: Unwrapped, at: number | null, host?: string, unit?: string): void {
  line.at = at ?? line.at;
  line.host = host ?? null;
  line.unit = unit ?? null;
  // rsyslog writes control characters in octal.
  if (line.text.includes('#0')) line.text = line.text.replaceAll('#011', '\t').replace(/#033\[[\d;]*m/g, '');
}

const wrappers: Wrapper[] = [
  {
    prefix: new RegExp(`^(?<time>${iso}) std(?:out|err) (?<tag>[FP])(?: |$)`),
    take: ({ time = '', tag }, line) => {
      line.at = parseTime(time);
      line.partial = tag === 'P';
    },
  },
  {
    prefix: new RegExp(
      String.raw`^ ?(?<monthName>\p{L}{3,9}\.?|\d\d?[月월]) {1,2}(?<date>\d\d?) (?<time>${timeOfDay.source})${sender}`,
      'u',
    ),
    take: ({ monthName = '', date, time = '', host, unit }, line, clock) => {
      const month = monthOf(monthName);
      fromJournal(line, month && placeInYear(month, Number(date), clockAt(time, 0), clock), host, unit);
      line.isLocalTime = true;
    },
  },
  {
    // journalctl's short-iso, short-full, short-unix and short-monotonic.
    prefix: new RegExp(
      String.raw`^(?:(?<time>${iso}|\d{10}\.\d{6})|\p{L}{2,4} (?<full>[\d-]{10} [\d:]{8}) [\w+-]{2,6}|\[ *\d+\.\d{6}\])${sender}`,
      'u',
    ),
    take: ({ time, full, host = '', unit }, line, _, found) => {
      // `TIME Error from: x` is a bare timestamp before a sentence. A journal's sender has a pid, or is well known.
      if (
        /\]: ?$/.test(found[0]) ||
        !time ||
        /^(?:etcd|kube|k3s|rke2|containerd|crio|kernel|systemd|docker)/.test(unit ?? '')
      ) {
        fromJournal(line, parseTime(time ?? full ?? ''), host, unit);
      } else Object.assign(line, { at: parseTime(time), text: found.input.slice(time.length + 1) });
    },
  },
  {
    // `kubectl --timestamps` and CI. With a level after it, the time is zap's own.
    prefix: new RegExp(
      String.raw`^(?:(?<bare>${iso})|\[(?<bracketed>${iso})\])(?: |$)(?! *(?:DEBUG|INFO|WARN|ERROR|debug|info|warn|error)(?:\t|  ))`,
    ),
    take: ({ bare, bracketed }, line) => (line.at = parseTime(bare ?? bracketed ?? '')),
  },
  {
    // `talosctl dmesg`.
    prefix: new RegExp(
      String.raw`^(?:(?<host>[\w.-]{1,253}): +)?(?:kern|user|daemon): +\w+: \[(?<time>${iso})\]: `,
    ),
    take: ({ host, time = '' }, line) => Object.assign(line, { at: parseTime(time), host: host ?? null }),
  },
  {
    // `dmesg -T`, in the host's zone.
    prefix: /^\[\w{3} (?<monthName>\w{3}) {1,2}(?<date>\d\d?) (?<time>[\d:]{8}) (?<year>\d{4})\] /,
    take: ({ monthName = '', date = '', time = '', year = '' }, line) => {
      const month = String(monthOf(monthName)).padStart(2, '0');
      line.at = parseTime(`${year}-${month}-${date.padStart(2, '0')} ${time}`);
      line.isLocalTime = true;
    },
  },
  { prefix: /^\[pod\/(?<pod>[\w.-]+)\/[\w.-]+\] /, take: ({ pod }, line) => (line.unit = pod ?? null) },
  { prefix: /^(?:\d\d:\d\d:\d\d|\[\d\d:\d\d:\d\d\]) / },
  {
    // grep over several files.
    prefix:
      /^(?<path>(?:\.{0,2}\/[\w./@-]{1,300})|[\w./@-]{1,300}\.(?:log|txt|out)(?:\.[\w-]{1,20}){0,2}):(?:\d+:(?!\d\d:))?(?! )/,
    take: ({ path }, line) => (line.unit = path ?? null),
  },
  // `grep -n` and `cat -n`.
  { prefix: /^(?:\d{1,9}:(?!\d\d:|\d{1,5}\b(?![-月]))| {0,6}\d{1,9}\t)/ },
  {
    // Anything else before a log record: stern, docker compose, pdsh, a CI job's name.
    prefix: new RegExp(
      String.raw`^(?<prefix>[^\s"{'][^"{']{0,200}?)(?<![\w=])(?=${goLogHead}|${wrapperHead})(?<!\bstd(?:err|out): )`,
    ),
    take: ({ prefix = '' }, line) =>
      (line.unit ??= /\betcd[\w.-]+/.exec(prefix)?.[0] ?? /[a-z][\w.-]*/i.exec(prefix)?.[0] ?? null),
  },
];

/** Takes off every wrapper, however they nest. */
export function unwrap(raw: string, clock: number): Unwrapped {
  const line: Unwrapped = { text: raw, at: null, isLocalTime: false, host: null, unit: null, partial: false };
  for (let depth = 0; depth < 8 && !logHead.test(line.text); depth++) {
    if (!(line.text.startsWith('{') ? openEnvelope(line) : takePrefix(line, clock))) break;
  }
  return line;
}

function takePrefix(line: Unwrapped, clock: number): boolean {
  for (const { prefix, take } of wrappers) {
    const found = prefix.exec(line.text);
    if (!found) continue;
    line.text = line.text.slice(found[0].length);
    take?.(found.groups ?? {}, line, clock, found);
    return true;
  }
  return false;
}

/** docker's json-file and `journalctl -o json`. */
function openEnvelope(line: Unwrapped): boolean {
  if (!/^\{ ?"log":|"__REALTIME_TIMESTAMP"/.test(line.text)) return false;
  const fields = parseJson(line.text) as Record<string, unknown> | undefined;
  if (!fields) return false;
  const text = (key: string): string | null => (typeof fields[key] === 'string' ? fields[key] : null);
  const log = text('log');
  line.partial = log !== null && !log.endsWith('\n') && log.length >= 16_384;
  line.text = stripVTControlCharacters(log?.replace(/\r?\n$/, '') ?? text('MESSAGE') ?? '');
  line.at =
    parseTime(text('time') ?? '') ?? parseTime(text('__REALTIME_TIMESTAMP')?.replace(/\d{6}$/, '.$&') ?? '');
  line.host = text('_HOSTNAME') ?? line.host;
  line.unit = text('SYSLOG_IDENTIFIER') ?? line.unit;
  return true;
}
