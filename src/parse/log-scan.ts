import type { Match, Matcher } from './log/match.ts';
import type { LogSummary } from '../core/log-signs.ts';
import { redactQuote } from '../core/redact.ts';
import { parseEventRow } from './event-row.ts';
import type { Level, LogEntry } from './log-entry.ts';
import { LogTally, quote } from './log-tally.ts';
import type { LogPattern } from './log/pattern.ts';
import { cite, type Line } from './reader.ts';

/** Enough for any message that is known. What follows is a dump of some object. */
const maxMatched = 4000;

const plainLevels: [Level, RegExp][] = [
  ['fatal', /^(?:panic: |fatal error: |FATA\[|[\d: .-]{26} C \| )/],
  ['error', /^(?:[Ee]rror(?::| from server)|ERRO\[|[\d: .-]{26} E \| )/],
];

function levelOf(text: string, entry: LogEntry | null): Level | null {
  if (!entry) return plainLevels.find(([, start]) => start.test(text))?.[0] ?? null;
  if (/^(?:command failed|Observed a panic)/.test(entry.message)) return 'fatal';
  // etcd logs most of its errors as warnings.
  return entry.level === 'warning' && (entry.fields.has('error') || entry.fields.has('err'))
    ? 'error'
    : entry.level;
}

function messageOf(text: string, entry: LogEntry | null): string {
  const error = entry?.fields.get('error') ?? entry?.fields.get('err');
  return (entry?.message ?? text.replace(/^[\d: .-]{26} [A-Z] \| /, '')) + (error ? `: ${error}` : '');
}

/** The unit that `systemctl status` is about, if this is its first line. */
export const statusHeading = (text: string): string | undefined =>
  /^\s*(?:\S )?(?<unit>[\w@.-]{1,100}\.service)(?: - |$)/.exec(text)?.groups?.unit;

/** k3s prints the values of a slow statement, which may be a Secret's. */
function safe(text: string): string {
  return quote(redactQuote(quote(text.replace(/ : \[.*|\[\d+ \d+ \d+.*/s, ''), Infinity)));
}

/** Runs one log past the whole table of patterns, and keeps the errors that none knows. A probe can feed it too. */
export class LogScan {
  readonly #tally = new LogTally(safe);
  #at: number | null = null;
  #afterCut = false;
  #unit: string | undefined;
  readonly #match: Matcher;
  readonly #patterns: readonly LogPattern[];

  constructor(match: Matcher, patterns: readonly LogPattern[]) {
    this.#match = match;
    this.#patterns = patterns;
  }

  /** `program` wrote it, if that is known. Undefined if it is neither a known message nor an error. */
  add(line: Line, entry: LogEntry | null, at: number | null, program?: string): Match | undefined {
    const text = this.#withUnit(line.text.slice(0, maxMatched));
    const known = this.#match(text);
    const event = entry ? null : parseEventRow(text);
    let level = event?.isWarning ? 'error' : levelOf(text, entry);
    // That is how a program that has been logging says why it exits.
    if (text.startsWith('Error: ') && this.#at !== null && line.unit === null) level = 'fatal';
    // What a pager cut off may have made it a known message, and a harmless one.
    const paged = line.cut && this.#afterCut;
    this.#afterCut = line.cut;
    this.#at = at ?? this.#at;

    const count = (match: Match | undefined): void => {
      if (match && program && !match.captures.program) match.captures.program = program;
      if (match && level === 'fatal') match.captures.fatal = 'yes';
      const shown = entry?.format === 'json' ? messageOf(text, entry) : text;
      this.#tally.add(
        { text: shown, at: this.#at, log: 'log', cite: cite(line), times: event?.times },
        match,
      );
    };
    count(known?.pattern.shows === 'health' && line.cut ? undefined : known);
    const { finding, alongside } = known?.pattern ?? {};
    const told = known && !alongside && (level !== 'fatal' || finding);
    if (told || (level !== 'fatal' && (level !== 'error' || paged))) return known;
    const message = event?.text ?? messageOf(text, entry);
    // Names, numbers and addresses differ between the lines of one error.
    const group = message.replace(/"[^"]*"|\S*[\d/]\S*/g, '_').slice(0, 50);
    const pattern = this.#patterns.find(({ name }) => name === level);
    const unknown = pattern && { pattern, captures: { group, message } };
    count(unknown);
    return known ?? unknown;
  }

  /** `systemctl status` names its unit only in its first line. */
  #withUnit(text: string): string {
    this.#unit = statusHeading(text) ?? this.#unit;
    return this.#unit && /^\s*(?:Active|Process): /.test(text) ? `${this.#unit}: ${text.trim()}` : text;
  }

  summary(host: string | null): LogSummary {
    const signs = this.#tally.signs();
    for (const { captures } of signs)
      if (captures?.message) captures.message = safe(captures.message).replace(/(?<=^.{200}).+/, '…');
    return { host, signs, healthy: this.#tally.healthy() };
  }
}
