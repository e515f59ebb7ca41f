import { configError } from '../core/containerd-config.ts';
import type { LogPattern } from './log/pattern.ts';
import { type Match, unquoted } from './log/match.ts';
import type { LogSummary, Sign } from '../core/log-signs.ts';
import { parseGoDuration } from './times.ts';

interface LogLine {
  text: string;
  at: number | null;
  /** Only lines of the same log end a sign. */
  log: string;
  cite: string;
  /** How often it came, if it stands for its repeats. */
  times?: number | undefined;
}

/** A line without a time stands right after the last that had one. */
interface Position {
  at: number;
  order: number;
}

interface Tally {
  pattern: LogPattern;
  sign: Omit<Sign, 'ended'> & Required<Pick<Sign, 'periods'>>;
  last: Position;
}

const burstGapMs = 90_000;
const maxPeriods = 20;
const maxTallies = 500;

const configErrorPattern = new RegExp(configError, 'i');

function isAfter(a: Position, b: Position): boolean {
  return a.at === b.at ? a.order > b.order : a.at > b.at;
}

/** A kubelet that cannot start a container logs its arguments and environment, on one line or over several. */
function withoutContainerSpec(line: string): string {
  const start = line.search(/&[A-Za-z0-9.]{0,20}Container\{/);
  const end = line.lastIndexOf('} start failed');
  if (start < 0 && end < 0) return line;
  return `${line.slice(0, Math.max(0, start))}(spec left out)${end > start ? line.slice(end + 1) : ''}`;
}

/** The line as evidence: no config or container's spec, no URL's password, and of a long one the start and the end, where the error is. */
export function quote(whole: string, maxLength = 500): string {
  const line = withoutContainerSpec(whole);
  const found = configErrorPattern.exec(line);
  const text = unquoted((found ? line.slice(0, found.index + found[0].length) : line).replace(/\\[nt]/g, ' '))
    .replace(/:\/\/[^\s/@]{1,300}@/g, '://')
    .replace(/\s+/g, ' ')
    .trim();
  return text.length > maxLength ? `${text.slice(0, 240)} … ${text.slice(-240)}` : text;
}

/** What the logs of one source show, from a file or a probe. Its size does not follow their length. */
export class LogTally {
  readonly #tallies = new Map<string, Tally>();
  readonly #previousAt = new Map<string, number>();
  readonly #endAt = new Map<string, number>();
  readonly #quote: (text: string) => string;
  #order = 0;

  constructor(safe: (text: string) => string = quote) {
    this.#quote = safe;
  }

  add({ text, at, log, cite, times = 1 }: LogLine, match: Match | undefined): void {
    if (at !== null) this.#previousAt.set(log, at);
    this.reaches(log, at ?? 0);
    if (!match) return;
    const { pattern, captures } = match;
    const position = { at: this.#previousAt.get(log) ?? 0, order: ++this.#order };
    const key = `${log} ${pattern.name} ${captures.subject ?? captures.group ?? ''}`;
    const { sign, last } = this.#tallies.get(key) ?? {
      sign: {
        name: pattern.name,
        log,
        count: 0,
        bursts: 1,
        periods: [],
        firstAt: at,
        lastAt: at,
        line: '',
        cite,
      },
      last: position,
    };
    if (sign.count++ === 0 && this.#tallies.size >= maxTallies && !key.endsWith(' ') && !captures.fatal)
      return;
    sign.count += times - 1;
    if (at !== null) note(sign, at);
    const ms = parseGoDuration(captures.took ?? `${captures.ms ?? ''}ms`);
    const isLast = !isAfter(last, position);
    if (ms === null ? isLast && !sign.maxMs : ms >= (sign.maxMs ?? 0))
      Object.assign(sign, { line: text, cite, captures }, ms !== null && { maxMs: ms });
    if (isLast && this.#tallies.size < 2 * maxTallies)
      this.#tallies.set(key, { pattern, sign, last: position });
  }

  /** A line that shows a program at work. */
  healthy(): LogSummary['healthy'] {
    const found = [...this.#tallies.values()].findLast(({ pattern }) => pattern.shows === 'health');
    return found ? { program: found.pattern.from[0] ?? '', cite: found.sign.cite } : null;
  }

  /** Notes that a log is known up to that time. */
  reaches(log: string, at: number): void {
    this.#endAt.set(log, Math.max(at, this.#endAt.get(log) ?? 0));
  }

  get logs(): string[] {
    return [...this.#endAt.keys()].sort();
  }

  signs(): Sign[] {
    return [...this.#tallies.values()].flatMap(({ pattern, sign, last }) => {
      const { finding, endedBy = [], quietSeconds = Infinity } = pattern;
      let passed = endedBy.some((name) =>
        isAfter(this.#tallies.get(`${sign.log} ${name} `)?.last ?? last, last),
      );
      const isSaidOnce = quietSeconds === Infinity && endedBy.length === 0;
      passed ||=
        isSaidOnce &&
        [...this.#tallies.values()].some(
          (it) =>
            it.pattern.shows === 'health' &&
            it.pattern.from.some((program) => pattern.from.includes(program)) &&
            isAfter(it.last, last),
        );
      const silence = sign.lastAt === null ? 0 : (this.#endAt.get(sign.log) ?? 0) - sign.lastAt;
      return finding
        ? {
            ...sign,
            line: this.#quote(sign.line),
            recovered: passed,
            ended: passed || silence > quietSeconds * 1000,
          }
        : [];
    });
  }
}

function note(sign: Tally['sign'], at: number): void {
  sign.firstAt = Math.min(at, sign.firstAt ?? at);
  sign.lastAt = Math.max(at, sign.lastAt ?? at);
  const period = sign.periods.findLast(({ from, to }) => at >= from - burstGapMs && at <= to + burstGapMs);
  if (period)
    Object.assign(period, {
      from: Math.min(at, period.from),
      to: Math.max(at, period.to),
      count: period.count + 1,
    });
  else if (sign.periods.push({ from: at, to: at, count: 1 }) > 1) sign.bursts++;
  if (sign.periods.length <= maxPeriods) return;
  const smallest = sign.periods.slice(0, -1).reduce((a, b) => (b.count < a.count ? b : a));
  sign.periods.splice(sign.periods.indexOf(smallest), 1);
}
