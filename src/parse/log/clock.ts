import { highest } from '../../core/numbers.ts';
import type { Line } from '../reader.ts';
import type { LogStream } from './stream.ts';

const yearMs = 365.25 * 86_400_000;
/** Time zones differ by multiples of this. */
const zoneStepMs = 15 * 60_000;

/** A time without a year was first taken for the most recent such date, so it can only move back. */
function yearShift(at: number, dated: number): number {
  const years = Math.round((at - dated) / yearMs);
  if (years <= 0) return 0;
  const date = new Date(at);
  return date.setUTCFullYear(date.getUTCFullYear() - years) - at;
}

/** What is left of a difference without the zone, if it is too long for a host that runs. */
function lagOf(differenceMs: number): number {
  const lag = ((differenceMs % zoneStepMs) + zoneStepMs) % zoneStepMs;
  return lag >= 10_000 && lag < zoneStepMs / 2 ? lag : 0;
}

/** klog and the journal give no year, and the journal no zone. Both come from the dated lines beside them. */
export class Clock {
  readonly now: number;
  readonly #streams: ReadonlyMap<string, LogStream>;
  /** The last time that came with its year. */
  #dated: number | null = null;
  /** What turns the time of a host's journal into UTC. */
  readonly #zones = new Map<string | null, number>();

  constructor(now: number, streams: ReadonlyMap<string, LogStream>) {
    this.now = now;
    this.#streams = streams;
  }

  /** Some units have only the journal's time, so a wrapper's time is the one to compare. */
  follow(stream: LogStream, line: Line, own: number | null, ownHasYear: boolean): void {
    const at = line.at ?? own;
    if (at === null) return;
    const ownDated = ownHasYear ? own : null;
    const dated = (line.isLocalTime ? null : line.at) ?? ownDated;
    if (dated !== null) this.#learnYear(dated);
    const placed = at + yearShift(at, this.#dated ?? at);
    stream.reaches(placed);
    if (ownDated !== null && line.at !== null)
      stream.lagMs = Math.max(stream.lagMs, lagOf(line.at - ownDated));
    if (!line.isLocalTime) return;
    stream.isLocalTime = true;
    if (ownDated === null || this.#zones.has(stream.host)) return;
    const zoneMs = Math.round((ownDated - placed) / zoneStepMs) * zoneStepMs;
    if (Math.abs(zoneMs) <= 14 * 3_600_000) this.#zones.set(stream.host, zoneMs);
  }

  close(dated: number | null, streams: LogStream[]): number | null {
    if (dated !== null) this.#learnYear(dated);
    for (const stream of streams) {
      const zoneMs = this.#zones.get(stream.host);
      if (!stream.isLocalTime || zoneMs === undefined) continue;
      stream.shift(zoneMs);
      stream.isLocalTime = false;
    }
    // An installer runs on a laptop, in its own zone.
    const ofCluster = streams.filter(({ program }) => program && program !== 'minikube');
    return highest(ofCluster.map(({ to }) => (to > 0 ? to : null)));
  }

  #learnYear(dated: number): void {
    if (this.#dated === null) {
      for (const stream of this.#streams.values())
        if (stream.to > 0) stream.shift(yearShift(stream.to, dated));
    }
    this.#dated = dated;
  }
}
