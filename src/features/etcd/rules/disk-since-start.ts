import { quantileMs } from '../../../core/counters.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import type { Histogram } from '../../../core/fields.ts';
import { millis } from '../../../core/format.ts';
import { diskPhrase, etcdOn } from '../../../core/phrases.ts';
import type { Detection, Situation } from '../../../core/rule.ts';

/** What one reading of a histogram shows, if it is slow. A disk that stalls now and then has a good mean. */
function sinceStart(
  what: string,
  total: Histogram | null | undefined,
  limitMs: number,
): { what: string; how: string; figure: string }[] {
  if (!total || total.count < 20) return [];
  const { count, sum } = total;
  const [meanMs, p99Ms] = [(sum / count) * 1000, count >= 500 ? quantileMs(total, 0.99) : null];
  if (meanMs < limitMs && (p99Ms ?? 0) < limitMs * 2) return [];
  const how =
    meanMs >= limitMs ? `averaged ${millis(meanMs)}` : `taken over ${millis(p99Ms ?? 0)} once in a hundred`;
  return [{ what, how, figure: diskPhrase(what, { count, meanMs, p50Ms: null, p99Ms, slow: 0 }) }];
}

/** A saved page is the only reading that there will be. */
export function slowSinceStart({ evidence, limits, past }: Situation, member: MemberFacts): Detection[] {
  const metrics = past && !member.fsync ? evidence.value('etcd-metrics', member.id) : undefined;
  const [slow] = [
    ...sinceStart('WAL sync', metrics?.fsync, limits.fsyncSlowMs),
    ...sinceStart('backend commit', metrics?.commit, limits.commitSlowMs),
  ];
  if (!slow) return [];
  return [
    {
      id: 'etcd-slow-disk',
      subject: member.subject,
      severity: 'warning',
      proof: 'unconfirmed',
      summary: `${slow.what}s of ${etcdOn(member)} have ${slow.how} since it started.`.replace(/^b/, 'B'),
      evidence: [slow.figure + evidence.cite('etcd-metrics', member.id), 'one reading cannot say when'],
      next: "Add two readings of that member's /metrics, a minute apart, which show how the disk does now.",
    },
  ];
}
