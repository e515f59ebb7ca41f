import type { Situation } from '../../../core/rule.ts';
import type { Burst } from '../log-observations.ts';
import type { Value } from '../../../core/observation.ts';
import { timestamp } from '../../../core/words.ts';
import { cited, duration, millis, number, plural } from '../../../core/format.ts';
import type { Evidence } from '../../../core/evidence.ts';
import { highest, lowest, sum } from '../../../core/numbers.ts';

type Log = Value<'etcd-log'>;
type LogEvent = 'slowRequests' | 'slowSyncs' | 'lateHeartbeats' | 'readIndexWaits' | 'quotaExceeded';

/** A shorter quiet before the last line is only a gap between two slow requests. */
const quietMs = 2 * 60_000;

export function timelinesOf(evidence: Evidence, id: string): Value<'etcd-log-timeline'>[] {
  return evidence.recent('etcd-log-timeline', id, Infinity).map(({ value }) => value);
}

/** One kind of line, over all of a member's files. `cite` is the worst one's. */
export function logged(evidence: Evidence, id: string, event: LogEvent): Log[LogEvent] {
  const all = evidence.recent('etcd-log', id, Infinity).map(({ value }) => value[event]);
  const maxMs = highest(all.map((events) => events.maxMs));
  return {
    count: sum(all.map(({ count }) => count)),
    maxMs,
    firstAt: lowest(all.map(({ firstAt }) => firstAt)),
    lastAt: highest(all.map(({ lastAt }) => lastAt)),
    cite: all.find((events) => events.cite && events.maxMs === maxMs)?.cite ?? null,
  };
}

export function spanOf(evidence: Evidence, id: string): { from: number; to: number } | null {
  const spans = timelinesOf(evidence, id).flatMap(({ span }) => span ?? []);
  const [from, to] = [lowest(spans.map((span) => span.from)), highest(spans.map((span) => span.to))];
  return from === null || to === null ? null : { from, to };
}

/** Undefined for a live member, whose counts cover the window. */
export function withinLog(evidence: Evidence, id: string): string | undefined {
  const span = spanOf(evidence, id);
  if (span && span.to > span.from) return `in ${duration(span.to - span.from)}`;
  return timelinesOf(evidence, id).length > 0 ? 'in its log' : undefined;
}

export function citeSlowest(evidence: Evidence, id: string): string {
  const { cite } = logged(evidence, id, 'slowRequests');
  return cite ? ` (${cite})` : '';
}

function largestBurst(evidence: Evidence, id: string): Burst | undefined {
  return timelinesOf(evidence, id)
    .flatMap(({ bursts }) => bursts)
    .sort((a, b) => b.count - a.count)[0];
}

/** How long the log ran on after the last such line, if that is long enough to say that it had ended. */
function quietAfter(evidence: Evidence, id: string, event: LogEvent): number | null {
  const { count, firstAt, lastAt } = logged(evidence, id, event);
  const end = spanOf(evidence, id)?.to;
  if (firstAt === null || lastAt === null || end === undefined) return null;
  const usualGapMs = count > 1 ? (lastAt - firstAt) / (count - 1) : 0;
  return end - lastAt > Math.max(quietMs, 3 * usualGapMs) ? end - lastAt : null;
}

/** When the NOSPACE alarm that the logs tell of was disarmed, if no log exceeds the quota after that. */
export function disarmedAt({ evidence, topology: { members } }: Situation): number | null {
  const exceededAt = highest(members.map(({ id }) => logged(evidence, id, 'quotaExceeded').lastAt));
  const at = highest(
    members.flatMap(({ id }) => timelinesOf(evidence, id)).map((timeline) => timeline.disarmedAt),
  );
  return at !== null && exceededAt !== null && at >= exceededAt ? at : null;
}

/** Any long log has a few slow requests. Trouble is a burst of them, more than one an hour, or one that users felt. */
export function logShowsTrouble(evidence: Evidence, id: string, enough: number): boolean {
  const { count, maxMs } = logged(evidence, id, 'slowRequests');
  const span = spanOf(evidence, id);
  const frequent = !span || count * 3_600_000 >= span.to - span.from;
  return (
    (largestBurst(evidence, id)?.count ?? 0) >= enough ||
    (frequent && (count >= enough || (maxMs ?? 0) >= 1000))
  );
}

export function endingPhrase(evidence: Evidence, id: string, event: LogEvent): string[] {
  const { lastAt } = logged(evidence, id, event);
  if (lastAt === null || timelinesOf(evidence, id).length === 0) return [];
  const quiet = quietAfter(evidence, id, event);
  return [
    quiet === null
      ? `not seen to have ended by the last line: the last was at ${timestamp(lastAt)}`
      : `it had ended by the last line: none in the ${duration(quiet)} after ${timestamp(lastAt)}`,
  ];
}

/** When a member's slow requests came, by its log's own time, and what else it warned of. */
export function timelinePhrases(evidence: Evidence, id: string): string[] {
  const timelines = timelinesOf(evidence, id);
  const [span, burst] = [spanOf(evidence, id), largestBurst(evidence, id)];
  const bursts = sum(timelines.map(({ burstCount }) => burstCount));
  const lagMs = highest(timelines.map(({ journalLagMs }) => journalLagMs));
  const burstMs = burst ? burst.to - burst.from : 0;
  const rate = burst && burstMs >= 10_000 ? `, ${number((burst.count * 60_000) / burstMs)} a minute` : '';
  const also = (event: LogEvent, what: string): string[] => {
    const { count, maxMs, cite } = logged(evidence, id, event);
    return count > 0 ? [cited(`${plural(count, what)}${maxMs ? `, up to ${millis(maxMs)}` : ''}`, cite)] : [];
  };
  return [
    ...(timelines.length > 0
      ? [span ? `the log runs from ${timestamp(span.from)} to ${timestamp(span.to)}` : 'the log has no times']
      : []),
    ...(burst && burst.count > 1
      ? [
          `${bursts > 1 ? `${number(bursts)} bursts; the largest` : 'one burst'}: ${number(burst.count)} in ${duration(burstMs)} from ${timestamp(burst.from)}${rate}`,
        ]
      : []),
    ...endingPhrase(evidence, id, 'slowRequests'),
    ...also('readIndexWaits', 'read-index timeout'),
    ...also('lateHeartbeats', 'late heartbeat'),
    ...(lagMs === null
      ? []
      : [`the journal took lines up to ${duration(lagMs)} late, so the whole host stalled`]),
  ];
}

/** The time of the last such line, if the log shows that they had ended, or the other files are from hours later. */
export function endOf(evidence: Evidence, id: string, event: LogEvent): number | null {
  const { lastAt } = logged(evidence, id, event);
  const ageMs = timelinesOf(evidence, id).length > 0 ? evidence.now - (lastAt ?? Infinity) : 0;
  // A longer gap is more likely a year that klog left out.
  const isOld = ageMs > 3 * 3_600_000 && ageMs < 30 * 86_400_000;
  return isOld || quietAfter(evidence, id, event) !== null ? lastAt : null;
}
