// How long an incident lasted, and how sure that is.
import prettyMs from 'pretty-ms';
import type { IncidentBrief } from '../history/types.ts';

export interface Extent {
  state: 'ongoing' | 'clearing' | 'over' | 'interrupted';
  seconds: number;
  atLeast: boolean;
  leastSeconds?: number | undefined;
  mostSeconds?: number | null | undefined;
}

function stateOf({ end, interrupted, clearing }: IncidentBrief): Extent['state'] {
  if (end === null) return 'ongoing';
  if (interrupted) return 'interrupted';
  return clearing ? 'clearing' : 'over';
}

/** From the times as they are printed, so that they agree with it. */
function secondsBetween(from: number, to: number): number {
  return Math.max(0, Math.floor(to / 1000) - Math.floor(from / 1000));
}

export function extentOf(incident: IncidentBrief, now: number): Extent {
  const { start, startedAfter = start, interrupted, foundStanding, unseen = [] } = incident;
  const end = incident.end ?? now;
  const seconds = secondsBetween(start, end);
  // It may have ended and come back in a gap.
  const gaps = unseen.map(({ from, to }) => secondsBetween(Math.max(start, from), Math.min(end, to)));
  const mostSeconds =
    interrupted || foundStanding ? null : secondsBetween(startedAfter, incident.endedBy ?? end);
  return {
    state: stateOf(incident),
    seconds,
    atLeast: mostSeconds !== seconds,
    leastSeconds: gaps.reduce((left, gap) => left - gap, seconds),
    mostSeconds,
  };
}

function span(seconds: number): string {
  return prettyMs(Math.max(1, seconds) * 1000, { verbose: true, unitCount: 2 });
}

/** Such as "4 minutes 30 seconds", "at least 6 seconds" or "between 6 seconds and 2 minutes". */
export function lasted({ seconds, atLeast, leastSeconds = seconds, mostSeconds }: Extent): string {
  const least = span(leastSeconds);
  if (atLeast && typeof mostSeconds !== 'number') return `at least ${least}`;
  const most = span(mostSeconds ?? seconds);
  return least === most ? most : `between ${least} and ${most}`;
}

export function extentWords(extent: Extent): string {
  return {
    ongoing: `ongoing for ${lasted(extent)}`,
    clearing: `clearing after ${lasted(extent)}`,
    over: `lasted ${lasted(extent)}`,
    interrupted: `lasted ${lasted(extent)}, until planeprobe stopped`,
  }[extent.state];
}
