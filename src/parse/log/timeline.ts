import type { LogSummary, Period, Sign } from '../../core/log-signs.ts';
import { cite } from '../reader.ts';
import { about, Ending, onOneHost, restart } from './ending.ts';
import { anyProgram, type LogPattern } from './pattern.ts';
import { quote } from './quote.ts';
import { bystander } from './speaker.ts';
import type { LogStream } from './stream.ts';
import type { Hit, Tally } from './tally.ts';

const slotMs = 15_000;

/** Judges how each stream's trouble ends, by all streams together. */
export class Timeline {
  readonly #streams: readonly LogStream[];
  readonly #byHost = new Map<string | null, LogStream[]>();
  /** When any program on any host started or was stopped: a rolling restart shows in the logs of every master. */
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
    const troubles = tallies.filter((tally) => tally.last.pattern.finding && hasItsShare(tally, stream));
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
  #logsLater({ pattern, captures: { subject }, at }: Hit): boolean {
    if (!subject || pattern.quietSeconds || !pattern.from.includes('etcd')) return false;
    return this.#streams.some(
      ({ member, to }) => member?.memberId === subject && to > (at ?? Infinity) + 5000,
    );
  }

  /** A command that names its cluster may have asked another one. */
  #isAnsweredLater({ pattern, program, line }: Hit, stream: LogStream): boolean {
    if (!pattern.untilAnswered || program !== 'kubectl' || namesCluster(stream)) return false;
    return this.#streams.some(
      (it) => it.answerLine > line.number && it.first.block.file === line.block.file && !namesCluster(it),
    );
  }

  #isAroundRestart({ from, to }: Period, { weight, atLeast }: LogPattern): boolean {
    // A fault that one line proves, such as an OOM kill, is the reason for the start that follows it.
    const isReason = weight === 'critical' || (weight === 'cause' && !atLeast);
    const lastSlot = (from + (isReason ? 0 : restart.beforeMs)) / slotMs;
    for (let slot = Math.floor((to - restart.afterMs) / slotMs); slot <= lastSlot; slot++)
      if (this.#turns.has(slot)) return true;
    return false;
  }

  /** A journal holds every unit of its host. One that is not known counts only if it is all that was given. */
  #isBystander({ shown }: Tally, { speaker, programs }: LogStream): boolean {
    if (shown.captures.bystander) return true;
    // Any program can panic, or find its port in use.
    if (speaker.isOtherTool) return programs.size === 0 && shown.pattern.from === anyProgram;
    const isUnknownUnit = speaker.name !== undefined && !speaker.program && programs.size === 0;
    return isUnknownUnit && this.#streams.some(({ program }) => program);
  }

  #signOf(tally: Tally, stream: LogStream, ending: Ending): Sign {
    const { count, bursts, firstAt, maxMs, last, shown } = tally;
    const recovered =
      ending.isRecovered(tally) || this.#logsLater(last) || this.#isAnsweredLater(last, stream);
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

function namesCluster({ first }: LogStream): boolean {
  return /--(?:context|cluster|server)\b/.test(first.block.command ?? '');
}

/** The other pattern's lines are taken to have come at an even pace. */
function hasItsShare({ last, count, periods }: Tally, { tallies }: LogStream): boolean {
  const { share } = last.pattern;
  const others = share && [...tallies.values()].find((it) => it.last.pattern.name === share.of);
  if (!others) return true;
  const isEnough = (own: number, beside: number): boolean => own >= share.least * (own + beside);
  const spanMs = (others.last.at ?? 0) - (others.firstAt ?? 0);
  if (spanMs === 0) return isEnough(count, others.count);
  const peak = periods.reduce((a, b) => (b.count > a.count ? b : a), { from: 0, to: 0, count: 0 });
  return isEnough(peak.count, others.count * Math.min(1, (peak.to - peak.from) / spanMs));
}

/** What to call the writer in a sentence. */
function writerOf({ program, pattern }: Hit, { speaker, first }: LogStream): string {
  if (program === 'runtime') return 'the container runtime';
  if (program === 'k3s') return /^(?:rke2|k0s|microk8s)/.exec(speaker.name ?? '')?.[0] ?? program;
  const name = speaker.program === bystander || speaker.isOtherTool || first.unit ? speaker.name : undefined;
  return program ?? name ?? (pattern.from === anyProgram ? 'a program' : 'a client');
}
