import { configError, milestoneOf, signatureOf, unquoted } from '../../../core/log-patterns.ts';
import type { LogName, Milestone, Signature } from '../../../core/log-patterns.ts';
import type { Sign } from '../observations.ts';

interface LogLine {
  text: string;
  at: number | null;
  /** Undefined if the line's format does not tell. */
  log: LogName | undefined;
  cite: string;
}

/** A line without a time stands right after the last that had one. */
interface Position {
  at: number;
  order: number;
}

interface Tally {
  signature: Signature;
  sign: Omit<Sign, 'ended'>;
  last: Position;
}

const burstGapMs = 90_000;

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
export function quote(whole: string): string {
  const line = withoutContainerSpec(whole);
  const found = configErrorPattern.exec(line);
  const text = unquoted((found ? line.slice(0, found.index + found[0].length) : line).replace(/\\[nt]/g, ' '))
    .replace(/:\/\/[^\s/@]{1,300}@/g, '://')
    .replace(/\s+/g, ' ')
    .trim();
  return text.length > 500 ? `${text.slice(0, 240)} … ${text.slice(-240)}` : text;
}

/** What one node's logs show. Its size is fixed by the signatures, however long the logs are. */
export class LogSigns {
  readonly #tallies = new Map<string, Tally>();
  readonly #milestones = new Map<`${LogName} ${Milestone}`, Position>();
  readonly #previousAt = new Map<LogName, number>();
  readonly #endAt = new Map<LogName, number>();
  #order = 0;

  /** Returns the signature that the line matched. */
  add({ text, at, log: told, cite }: LogLine): Signature | undefined {
    const signature = signatureOf(text);
    const log = told ?? signature?.log;
    if (!log) return undefined;
    if (at !== null) this.#previousAt.set(log, at);
    this.reaches(log, at ?? 0);

    const position = { at: this.#previousAt.get(log) ?? 0, order: ++this.#order };
    if (signature) this.#count(signature, { text, at, log, cite }, position);
    const milestone = signature ? undefined : milestoneOf(text);
    const known = milestone && this.#milestones.get(`${log} ${milestone}`);
    if (milestone && (!known || isAfter(position, known)))
      this.#milestones.set(`${log} ${milestone}`, position);
    return signature;
  }

  /** Notes that a log is known up to that time. */
  reaches(log: LogName, at: number): void {
    this.#endAt.set(log, Math.max(at, this.#endAt.get(log) ?? 0));
  }

  get logs(): LogName[] {
    return [...this.#endAt.keys()].sort();
  }

  signs(): Sign[] {
    return [...this.#tallies.values()].map(({ signature, sign, last }) => {
      const passed = signature.endedBy.some((milestone) => {
        const position = this.#milestones.get(`${sign.log} ${milestone}`);
        return position !== undefined && isAfter(position, last);
      });
      const silence = sign.lastAt === null ? 0 : (this.#endAt.get(sign.log) ?? 0) - sign.lastAt;
      return { ...sign, ended: passed || silence > (signature.quietSeconds ?? Infinity) * 1000 };
    });
  }

  #count(
    signature: Signature,
    { text, at, log, cite }: LogLine & { log: LogName },
    position: Position,
  ): void {
    const { name } = signature;
    const key = `${log} ${name}`;
    const tally = this.#tallies.get(key) ?? {
      signature,
      sign: { name, log, count: 0, bursts: 1, firstAt: at, lastAt: at, line: '', cite },
      last: position,
    };
    this.#tallies.set(key, tally);
    const { sign } = tally;
    sign.count++;
    if (at !== null) {
      if (at - (sign.lastAt ?? at) > burstGapMs || (sign.firstAt ?? at) - at > burstGapMs) sign.bursts++;
      sign.firstAt = Math.min(at, sign.firstAt ?? at);
      sign.lastAt = Math.max(at, sign.lastAt ?? at);
    }
    if (isAfter(tally.last, position)) return;
    tally.last = position;
    sign.line = quote(text);
    sign.cite = cite;
  }
}
