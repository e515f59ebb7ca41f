import type { LogSummary, Period, Sign } from '../../core/log-signs.ts';
import { cite } from '../reader.ts';
import { anyProgram, isInstaller, type LogPattern, type Program } from './pattern.ts';
import { quote } from './quote.ts';
import { bystander, programNamed } from './speaker.ts';
import type { LogStream } from './stream.ts';
import { isAfter, type Hit, type Position, type Tally } from './tally.ts';

/** A restart is noticed before the new run logs its first line, and the programs then wait for each other. */
const restart = { beforeMs: 3 * 60_000, afterMs: 5 * 60_000 };
/** A run that has gone on for this long has got past its start. */
const settledMs = 2 * 60_000;
const slotMs = 15_000;

/** The program whose state a line tells: the one that it names, such as a unit that failed, or else its writer. */
function about({ captures, program, pattern }: Hit): Program | undefined {
  const name = pattern.says.length > 0 ? (captures.subject ?? captures.group) : undefined;
  return (pattern.from.includes('etcd') ? undefined : programNamed(name)) ?? program;
}

/** Two streams of one program may be two runs on one host, or two hosts. Only names can tell. */
function onOneHost(a: LogStream, b: LogStream): boolean {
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
class Ending {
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
  isRecovered({ last }: Tally): boolean {
    const { endedBy, quietSeconds, weight } = last.pattern;
    const program = about(last);
    const isNamed = (hit: Hit): boolean =>
      Boolean(endedBy?.includes(hit.pattern.name)) &&
      ['subject', 'group'].every(
        (key) => !hit.captures[key] || !last.captures[key] || hit.captures[key] === last.captures[key],
      );
    // A rule that weighs lines itself lists all that ends them, in the same program's log.
    if (!weight) return this.#follows(last, (hit) => isNamed(hit) && hit.program === last.program);
    // The rows of a table have no order in time.
    const isRow = (hit: Hit): boolean =>
      hit.at === null && hit.captures.group !== undefined && hit.captures.group === last.captures.group;
    if (this.#stream.marks.some((mark) => isNamed(mark.last) && isRow(mark.last))) return true;
    // An installer that succeeds has got over all that it printed.
    const succeeds = (hit: Hit, stream: LogStream): boolean =>
      stream === this.#stream && hit.pattern.shows === 'health' && (isInstaller(hit.program) || !program);
    const isSaidOnce = !endedBy && (!quietSeconds || program !== last.program);
    if (
      this.#follows(
        last,
        (hit, stream) => isNamed(hit) || (isInstaller(hit.program) && succeeds(hit, stream)),
      )
    )
      return true;
    if (
      isSaidOnce &&
      this.#follows(last, (hit, stream) => succeeds(hit, stream) || showsHealth(hit, program))
    )
      return true;
    return this.#laterRunServes(last, program);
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
    if (shows || !['symptom', 'hint', 'note'].includes(weight ?? '')) return false;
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

function showsHealth(hit: Hit, program: Program | undefined): boolean {
  return hit.pattern.shows === 'health' && about(hit) === program;
}

/** Judges how each stream's trouble ends, by all streams together. */
export class Timeline {
  readonly #streams: readonly LogStream[];
  readonly #byHost = new Map<string | null, LogStream[]>();
  /** When any program on any host started or was stopped: a rolling restart is felt on every master. */
  readonly #turns = new Set<number>();

  constructor(streams: readonly LogStream[]) {
    this.#streams = streams;
    for (const stream of streams) {
      const onHost = this.#byHost.get(stream.host) ?? [];
      this.#byHost.set(stream.host, onHost);
      onHost.push(stream);
      for (const { at } of stream.turns) if (at !== null) this.#turns.add(Math.floor(at / slotMs));
    }
  }

  summaryOf(stream: LogStream): LogSummary {
    const tallies = [...stream.tallies.values()];
    const troubles = tallies.filter(({ last }) => last.pattern.finding);
    const healthy = tallies.findLast(({ last }) => last.pattern.shows === 'health')?.last;
    const ending = troubles.length > 0 && new Ending(stream, this.#beside(stream));
    return {
      host: stream.host,
      from: stream.to > 0 ? stream.from : null,
      to: stream.to > 0 ? stream.to : null,
      lagMs: stream.lagMs || null,
      signs: ending ? troubles.map((tally) => this.#signOf(tally, stream, ending)) : [],
      healthy: healthy ? { program: about(healthy) ?? 'its program', cite: cite(healthy.line) } : null,
    };
  }

  #beside(stream: LogStream): LogStream[] {
    const { host } = stream;
    const near = host === null ? this.#streams : [host, null].flatMap((it) => this.#byHost.get(it) ?? []);
    return near.filter((other) => onOneHost(stream, other));
  }

  /** A member that another has lost goes on writing its own log. */
  #isHeardLater({ pattern, captures: { subject }, at }: Hit): boolean {
    if (!subject || pattern.quietSeconds || !pattern.from.includes('etcd')) return false;
    return this.#streams.some(
      ({ member, to }) => member?.memberId === subject && to > (at ?? Infinity) + 5000,
    );
  }

  #isAroundRestart({ from, to }: Period, { weight, atLeast }: LogPattern): boolean {
    // A fault that one line proves, as a kill for want of memory, is the reason for the start that follows it.
    const isReason = weight === 'critical' || (weight === 'cause' && !atLeast);
    const lastSlot = (from + (isReason ? 0 : restart.beforeMs)) / slotMs;
    for (let slot = Math.floor((to - restart.afterMs) / slotMs); slot <= lastSlot; slot++)
      if (this.#turns.has(slot)) return true;
    return false;
  }

  /** A journal holds every unit of its host. One that is not known counts only if it is all that was given. */
  #isBystander({ shown }: Tally, { speaker, programs }: LogStream): boolean {
    if (shown.captures.bystander) return true;
    const isUnknownUnit = speaker.name !== undefined && !speaker.program && programs.size === 0;
    return isUnknownUnit && this.#streams.some(({ program }) => program);
  }

  #signOf(tally: Tally, stream: LogStream, ending: Ending): Sign {
    const { count, bursts, firstAt, maxMs, last, shown } = tally;
    const recovered = ending.isRecovered(tally) || this.#isHeardLater(last);
    const ended = recovered || ending.isSilent(tally);
    const periods = tally.periods.map((period) => {
      const isOver = ended || period.to !== last.at;
      const isRestart = isOver
        ? this.#isAroundRestart(period, last.pattern)
        : ending.isUnderWay(tally, period);
      return { ...period, ...(isRestart && { isRestart }) };
    });
    return {
      name: last.pattern.name,
      log: this.#isBystander(tally, stream) ? bystander : (shown.program ?? 'log'),
      writer: writerOf(shown, stream),
      count,
      bursts: Math.max(1, bursts),
      periods,
      firstAt,
      lastAt: last.at,
      recovered,
      ended,
      ...(maxMs && { maxMs }),
      line: quote(shown.text),
      cite: cite(shown.line),
      captures: Object.fromEntries(
        Object.entries(shown.captures).map(([name, text]) => [name, quote(text, 240)]),
      ),
    };
  }
}

/** What to call the writer in a sentence. */
function writerOf({ program, pattern }: Hit, { speaker, first }: LogStream): string {
  if (program === 'runtime') return 'the container runtime';
  if (program === 'k3s') return /^(?:rke2|k0s|microk8s)/.exec(speaker.name ?? '')?.[0] ?? program;
  const name = speaker.program === bystander || first.unit ? speaker.name : undefined;
  return program ?? name ?? (pattern.from === anyProgram ? 'a program' : 'a client');
}
