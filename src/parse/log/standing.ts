import type { Sign } from '../../core/log-signs.ts';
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

function standingOfEnded(
  sign: Sign,
  { weight, atLeast = 1, quietSeconds = 0, routine, shows }: LogPattern,
  peak: number,
): Standing {
  if (peak < atLeast) return 'nothing';
  const brief = (routine ?? shows) ? 'nothing' : 'slight';
  if (weight === 'note') return brief;
  // One such line, as of a kill for want of memory, is the whole event.
  if (weight === 'critical' || (weight === 'cause' && atLeast === 1 && quietSeconds >= 600)) return 'over';
  const bursts = sign.periods?.filter(({ isRestart }) => !isRestart) ?? [];
  const longestMs = highest(bursts.map(({ from, to }) => to - from)) ?? 0;
  const isIndirect = weight === 'symptom' || weight === 'hint';
  return longestMs >= outageMs[isIndirect ? 'indirect' : 'proven'] ? 'over' : brief;
}

/** Without `looksWell`, the input is a short paste of what its sender thought to be the trouble. */
export function standingOf(sign: Sign, pattern: LogPattern, looksWell: boolean): Standing {
  const { count, periods = [], ended, captures } = sign;
  const { weight, atLeast = 1, routine } = pattern;
  if (sign.log === bystander) return ended ? 'nothing' : 'support';
  // Each crash is followed by a start, which excuses only the first few.
  if (ended && weight === 'symptom' && atLeast === 1 && sign.bursts >= 3) return 'over';
  const bursts = periods.filter(({ isRestart }) => !isRestart);
  if (periods.length > 0 && bursts.length === 0)
    return count < atLeast || weight === 'note' ? 'nothing' : 'restart';
  const peak = highest(bursts.map((burst) => burst.count)) ?? count;
  if (ended) return standingOfEnded(sign, pattern, peak);
  if (captures?.fatal) return 'trouble';
  if (routine && count < atLeast)
    return looksWell || pattern.shows || !captures?.message ? 'nothing' : 'slight';
  if (weight === 'note') return 'slight';
  return peak < atLeast && looksWell && !routine ? 'slight' : 'trouble';
}
