import type { Evidence } from '../../../core/evidence.ts';
import { duration, number } from '../../../core/format.ts';
import type { LogSummary, Period, Sign } from '../../../core/log-signs.ts';
import { highest, lowest, sum } from '../../../core/numbers.ts';
import type { Detection } from '../../../core/rule.ts';
import { timestamp } from '../../../core/words.ts';

/** What the log pipeline has read of one member's files. A live member has none. */
export type WholeLog = Pick<LogSummary, 'from' | 'to' | 'lagMs' | 'signs'>;

/** Beside signs of health, slow requests are trouble only if users would notice them. */
const noticeable = { ms: 1000, inBurst: 60, atEnd: 10 };
/** What counts as the end of a log. A tail that slow requests fill holds only about fifteen of them. */
const endMs = 15 * 60_000;

export function wholeLogOf(evidence: Evidence, id: string): WholeLog | undefined {
  const logs = evidence.each('log').flatMap(({ subject, value }) => (subject === id && value ? [value] : []));
  if (logs.length === 0) return undefined;
  return {
    from: lowest(logs.map(({ from }) => from)),
    to: highest(logs.map(({ to }) => to)),
    lagMs: highest(logs.map(({ lagMs }) => lagMs)),
    signs: logs.flatMap(({ signs }) => signs).sort((a, b) => (a.lastAt ?? 0) - (b.lastAt ?? 0)),
  };
}

/** Of the file that has the last such line. */
export function lastSign(log: WholeLog | undefined, name: string): Sign | undefined {
  return log?.signs.findLast((sign) => sign.name === name);
}

/** The time of the last such line, if the logs show that they had ended. */
export function endOf(log: WholeLog | undefined, name: string): number | null {
  const sign = lastSign(log, name);
  return sign?.ended ? sign.lastAt : null;
}

/** Largest first. */
function burstsOf({ signs }: WholeLog): Period[] {
  return signs
    .flatMap(({ name, periods = [] }) => (name === 'slowRequests' ? periods : []))
    .sort((a, b) => b.count - a.count);
}

/** Any long log has a few slow requests, and so has any start. */
export function showsSlowness(evidence: Evidence, log: WholeLog, enough: number): boolean {
  const signs = log.signs.filter(({ name }) => name === 'slowRequests');
  const last = signs.at(-1);
  const isLong = signs.some(({ maxMs = 0 }) => maxMs >= noticeable.ms);
  const bursts = burstsOf(log);
  const undated = last?.lastAt === null ? last.count : 0;
  const peak = bursts.find(({ isRestart }) => !isRestart)?.count ?? undated;
  const showsHealth = evidence.each('log').some(({ value }) => value?.healthy);
  if (!showsHealth) return peak >= enough || (peak > 0 && isLong);
  const end = log.to ?? 0;
  const atEnd = bursts.filter(({ to, isRestart }) => end - to <= endMs && (!isRestart || isLong));
  const goesOn =
    end - (last?.lastAt ?? 0) <= 120_000 && sum(atEnd.map(({ count }) => count)) >= noticeable.atEnd;
  return goesOn || peak >= (isLong ? enough : noticeable.inBurst);
}

export function endingPhrase(log: WholeLog | undefined, name: string): string | undefined {
  const { ended, lastAt } = lastSign(log, name) ?? {};
  if (!lastAt) return undefined;
  return `${ended ? 'it had ended' : 'not seen to have ended'} by the last line: the last was at ${timestamp(lastAt)}`;
}

/** When a member's slow requests came, by its log's own time. */
export function timelinePhrases(log: WholeLog | undefined): Detection['evidence'] {
  if (!log?.from || !log.to) return [];
  const [burst, ...others] = burstsOf(log);
  const which = others.length > 0 ? 'the largest burst' : 'one burst';
  return [
    `the log runs from ${timestamp(log.from)} to ${timestamp(log.to)}`,
    burst &&
      `${which}: ${number(burst.count)} in ${duration(burst.to - burst.from)} from ${timestamp(burst.from)}`,
    endingPhrase(log, 'slowRequests'),
    !!log.lagMs && `the journal took lines up to ${duration(log.lagMs)} late, so the whole host stalled`,
  ];
}
