import type { Period } from '../../core/log-signs.ts';
import { isInstaller, type Program } from './pattern.ts';
import { programNamed } from './speaker.ts';
import type { LogStream } from './stream.ts';
import { isAfter, type Hit, type Position, type Tally } from './tally.ts';

/** A restart is noticed before the new run logs its first line, and the programs then wait for each other. */
export const restart = { beforeMs: 3 * 60_000, afterMs: 5 * 60_000 };
/** A run that has gone on for this long has got past its start. */
const settledMs = 2 * 60_000;
/** So many starts within one burst of trouble are a crash loop. */
const loopStarts = 3;

/** The program whose state a line tells: the one that it names, such as a unit that failed, or else its writer. */
export function about({ captures, program, pattern }: Hit): Program | undefined {
  const name = pattern.says.length > 0 ? (captures.subject ?? captures.group) : undefined;
  return (pattern.from.includes('etcd') ? undefined : programNamed(name)) ?? program;
}

/** Two streams of one program may be two runs on one host, or two hosts. Only names can tell. */
export function onOneHost(a: LogStream, b: LogStream): boolean {
  if (a === b) return true;
  if (a.host !== null && b.host !== null) return a.host === b.host;
  if (a.program !== b.program) return true;
  return a.first.block.file === b.first.block.file && a.isCollected && a.speaker.name === b.speaker.name;
}

/** Without times, only the order within one stream tells what came later. */
function isLater(later: Position, earlier: Position, inOneStream: boolean): boolean {
  return (inOneStream || (later.at !== null && earlier.at !== null)) && isAfter(later, earlier);
}

/** The journal of a host, and the containers of a dump, were read to their ends at one moment. */
function endTogether(a: LogStream, b: LogStream): boolean {
  if (a.isLocalTime !== b.isLocalTime || isInstaller(a.program) || isInstaller(b.program)) return false;
  const { host } = a.first.block;
  return (a.isCollected && b.isCollected) || (host !== null && host === b.first.block.host);
}

/** What the other streams of one host say about how a stream's trouble ended. */
export class Ending {
  readonly #stream: LogStream;
  readonly #others: LogStream[];
  /** Up to when the stream is known to have been silent. */
  readonly #readTo: number;

  constructor(stream: LogStream, others: LogStream[]) {
    this.#stream = stream;
    this.#others = others;
    this.#readTo = others.reduce((to, it) => (endTogether(stream, it) ? Math.max(to, it.to) : to), stream.to);
  }

  /** A later line shows that it is over. */
  isRecovered(tally: Tally): boolean {
    if (this.#isLooping(tally)) return false;
    const { last } = tally;
    const { endedBy, quietSeconds, weight } = last.pattern;
    const program = about(last);
    // A rule that weighs lines itself lists all that ends them, in the same program's log.
    if (!weight) return this.#follows(last, (hit) => isListedEnd(hit, last) && hit.program === last.program);
    if (this.#follows(last, (hit) => isListedEnd(hit, last))) return true;
    // The rows of a table have no order in time.
    const isRow = ({ last: hit }: Tally): boolean =>
      hit.at === null && hit.captures.group !== undefined && isListedEnd(hit, last);
    if (this.#stream.marks.some(isRow)) return true;
    // Health between the lines of a message that repeats does not end it.
    const isLoggedOnce = !endedBy && (!quietSeconds || program !== last.program);
    const endsIt = (hit: Hit, stream: LogStream): boolean => {
      if (hit.pattern.shows !== 'health') return false;
      // An installer that succeeds has got over all that it printed.
      if (stream === this.#stream && isInstaller(hit.program)) return true;
      return isLoggedOnce && (program ? about(hit) === program : stream === this.#stream);
    };
    return this.#follows(last, endsIt) || this.#laterRunServes(last, program);
  }

  /** It repeats while it lasts, and the log has gone on without it. After a fatal line, only its program's does. */
  isSilent({ last: { at, pattern, captures } }: Tally): boolean {
    if (at === null) return false;
    // The kubelet starts a container again within five minutes, so a crash loop would have left a newer line.
    const isContainer = this.#stream.first.unit === null && this.#stream.host !== null;
    if (captures.fatal)
      return this.#stream.to - at > settledMs || (isContainer && this.#readTo - at > 2 * restart.afterMs);
    return this.#readTo - at > (pattern.quietSeconds ?? Infinity) * 1000;
  }

  /** The log ends so soon after a start or a stop that these lines could not have ended yet. */
  isUnderWay({ last }: Tally, { from, to }: Period): boolean {
    const { weight, endedBy, shows } = last.pattern;
    if (shows || isInstaller(last.program) || !['symptom', 'hint', 'note'].includes(weight ?? ''))
      return false;
    return this.#others.some((stream) =>
      stream.turns.some((turn) => {
        if (turn.at === null || from < turn.at - 1000 || from > turn.at + 60_000) return false;
        if (turn.shows === 'stop')
          return stream === this.#stream && to < turn.at + settledMs && this.#readTo < to + 45_000;
        const isUp = this.#follows(turn, (hit) => showsHealth(hit, turn.program));
        return isUp && !endedBy && !last.captures.fatal && to < turn.at + restart.beforeMs;
      }),
    );
  }

  /** Run after run has served for a moment and failed again, so one more proves nothing until it has lasted. */
  #isLooping({ last, periods }: Tally): boolean {
    const burst = periods.find(({ to }) => to === last.at);
    if (!burst || this.#readTo - burst.to > settledMs) return false;
    const isWithin = (at: number | null): boolean => at !== null && at > burst.from && at < burst.to;
    const { turns, marks } = this.#stream;
    const starts = turns.filter(
      ({ shows, program, at }) => shows === 'start' && program === last.program && isWithin(at),
    );
    const hasServed = marks.some(
      (it) => showsHealth(it.last, last.program) && (it.firstAt ?? Infinity) < burst.to,
    );
    return starts.length >= loopStarts && hasServed;
  }

  #follows(earlier: Position, fits: (hit: Hit, stream: LogStream) => boolean): boolean {
    return this.#others.some((stream) =>
      stream.marks.some(({ last }) => fits(last, stream) && isLater(last, earlier, stream === this.#stream)),
    );
  }

  #laterRunServes(last: Hit, program: Program | undefined): boolean {
    return this.#others.some((stream) => {
      const isOwn = stream === this.#stream;
      const turn = stream.turns.findLast((it) => it.shows === 'start' && it.program === program);
      // The tail of another container's log may lack its start.
      const isNextRun = !isOwn && program && stream.program === program && program === this.#stream.program;
      const start = turn ?? (isNextRun ? { at: stream.from, order: 0 } : undefined);
      if (!start || !isLater(start, last, isOwn)) return false;
      const serves = stream.marks.some(({ last: hit }) => showsHealth(hit, program) && isAfter(hit, start));
      return serves || stream.to - (start.at ?? Infinity) > settledMs;
    });
  }
}

/** Its pattern lists that line as its end, and both are about the same thing. */
function isListedEnd(end: Hit, trouble: Hit): boolean {
  if (!trouble.pattern.endedBy?.includes(end.pattern.name)) return false;
  if (about(trouble) !== trouble.program && about(end) !== about(trouble)) return false;
  return ['subject', 'group'].every((key) => {
    const [ending, named] = [end.captures[key], trouble.captures[key]];
    return !ending || !named || ending === named;
  });
}

function showsHealth(hit: Hit, program: Program | undefined): boolean {
  return hit.pattern.shows === 'health' && about(hit) === program;
}
