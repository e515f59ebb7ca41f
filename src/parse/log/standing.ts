import type { Period, Sign } from '../../core/log-signs.ts';
import { highest } from '../../core/numbers.ts';
import type { LogPattern } from './pattern.ts';
import { bystander } from './speaker.ts';

/**
 * What the lines of one sign amount to.
 * - `trouble`: they go on to the end.
 * - `over`: they tell of an outage that has ended.
 * - `slight`: they are too few or too brief.
 * - `restart`: they came around a start or a stop.
 * - `support`: an add-on or a workload wrote them.
 * - `nothing`: they are not worth a note.
 */
export type Standing = 'trouble' | 'over' | 'slight' | 'restart' | 'support' | 'nothing';

/** How long trouble must have lasted to be an outage once it is over. */
const outageMs = { proven: 60_000, indirect: 5 * 60_000 };

function burstsOf({ periods = [] }: Sign): Period[] {
  return periods.filter(({ isRestart }) => !isRestart);
}

function peakOf(sign: Sign): number {
  return highest(burstsOf(sign).map(({ count }) => count)) ?? sign.count;
}

function wasOutage(sign: Sign, { weight, atLeast, quietSeconds = 0 }: LogPattern): boolean {
  if (weight === 'note') return false;
  // One such line, as of an OOM kill, is the whole event.
  if (weight === 'critical' || (weight === 'cause' && !atLeast && quietSeconds >= 600)) return true;
  const large = burstsOf(sign).filter(({ count }) => count >= (atLeast ?? 1));
  const longestMs = highest(large.map(({ from, to }) => to - from)) ?? 0;
  return longestMs >= (weight === 'symptom' || weight === 'hint' ? outageMs.indirect : outageMs.proven);
}

function standingOfEnded(sign: Sign, pattern: LogPattern): Standing {
  const { atLeast = 1, routine, shows } = pattern;
  if (peakOf(sign) < atLeast) return 'nothing';
  if (wasOutage(sign, pattern)) return 'over';
  return (routine ?? shows) ? 'nothing' : 'slight';
}

function standingOfOpen(
  sign: Sign,
  { weight, atLeast = 1, routine }: LogPattern,
  looksWell: boolean,
): Standing {
  const { fatal, message } = sign.captures ?? {};
  if (fatal) return 'trouble';
  // One unknown error is worth a quote if there is nothing else to go by.
  if (routine && sign.count < atLeast) return message && !looksWell ? 'slight' : 'nothing';
  if (weight === 'note') return 'slight';
  return peakOf(sign) < atLeast && looksWell && !routine ? 'slight' : 'trouble';
}

/** Without `looksWell`, the input is a short paste of what its sender thought to be the trouble. */
export function standingOf(sign: Sign, pattern: LogPattern, looksWell: boolean): Standing {
  const { count, periods, ended } = sign;
  const { weight, atLeast = 1 } = pattern;
  if (sign.log === bystander) return ended ? 'nothing' : 'support';
  // Each crash is followed by a start, which excuses only the first few.
  if (ended && weight === 'symptom' && atLeast === 1 && sign.bursts >= 3) return 'over';
  if (periods?.length && burstsOf(sign).length === 0)
    return count < atLeast || weight === 'note' ? 'nothing' : 'restart';
  return ended ? standingOfEnded(sign, pattern) : standingOfOpen(sign, pattern, looksWell);
}
