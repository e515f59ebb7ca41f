import type { Detection, Situation } from '../../../core/rule.ts';
import { quantileMs } from '../../../core/counters.ts';
import type { Histogram } from '../../../core/fields.ts';
import { timestamp } from '../../../core/words.ts';
import { cited, duration, list, millis, plural } from '../../../core/format.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import { diskPhrase, etcdOn } from '../../../core/phrases.ts';
import { endingPhrase, endOf, logged, spanOf, timelinePhrases, timelinesOf } from './log-timeline.ts';

/** An election takes a second or two. */
const electionMs = 5000;

/** Signs of a slow disk that are too few to confirm it. Of the past there will be no more, so they are told. */
export function diskHints(situation: Situation, member: MemberFacts): Detection[] {
  const { evidence, limits, past } = situation;
  if (!past) return [];
  const sync = logged(evidence, member.id, 'slowSyncs');
  const common = {
    id: 'etcd-slow-disk',
    subject: member.subject,
    severity: 'warning',
    proof: 'unconfirmed',
  } satisfies Partial<Detection>;
  const next =
    "Add two readings of that member's /metrics, a minute apart, which show how the disk does now.";
  if (sync.count > 0) {
    const summary = `One WAL sync of ${etcdOn(member)} took ${sync.maxMs ? millis(sync.maxMs) : 'over a second'}.`;
    return [
      {
        ...common,
        summary,
        evidence: [
          cited('a pause of the whole host looks the same', sync.cite),
          ...endingPhrase(evidence, member.id, 'slowSyncs'),
        ],
        ended: endOf(evidence, member.id, 'slowSyncs'),
        next,
      },
    ];
  }
  const metrics = member.fsync ? undefined : evidence.value('etcd-metrics', member.id);
  const [slow] = [
    ...sinceStart('WAL sync', metrics?.fsync, limits.fsyncSlowMs),
    ...sinceStart('backend commit', metrics?.commit, limits.commitSlowMs),
  ];
  if (!slow) return [];
  return [
    {
      ...common,
      summary: `${slow.what}s of ${etcdOn(member)} have ${slow.how} since it started.`.replace(/^b/, 'B'),
      evidence: [slow.figure + evidence.cite('etcd-metrics', member.id), 'one reading cannot say when'],
      next,
    },
  ];
}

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

/** Warnings in a whole log that are too few to make it slow, or that came with no slow request. */
export function requestHints({ evidence }: Situation, member: MemberFacts): Detection[] {
  if (timelinesOf(evidence, member.id).length === 0) return [];
  const slow = logged(evidence, member.id, 'slowRequests');
  const [waits, beats] = [
    logged(evidence, member.id, 'readIndexWaits').count,
    logged(evidence, member.id, 'lateHeartbeats').count,
  ];
  const counts = { 'slow request': slow.count, 'read-index timeout': waits, 'late heartbeat': beats };
  const said = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? [plural(count, what)] : []));
  if (said.length === 0) return [];
  const span = spanOf(evidence, member.id);
  const stalls = waits + beats >= 3 && (waits + beats) * 3_600_000 >= (span ? span.to - span.from : 0);
  return [
    {
      id: 'etcd-slow-requests',
      subject: member.subject,
      severity: stalls ? 'warning' : 'info',
      proof: stalls ? 'indirect' : 'no-effect',
      summary: `${etcdOn(member)} logged ${list(said)}${stalls ? '' : ', too few to show trouble'}.`,
      evidence: [
        slow.count > 0 &&
          cited(slow.maxMs ? `up to ${millis(slow.maxMs)}` : 'the duration is cut off', slow.cite),
        ...timelinePhrases(evidence, member.id),
      ],
      next: stalls
        ? 'Measure the suspects that are not ruled out.'
        : 'If this is a part of the log, analyze the whole of it.',
    },
  ];
}

/** Peers that were still silent when the logs end. */
export function silentPeers({ evidence, window: { members } }: Situation): Detection[] {
  const reports = members.flatMap((witness) =>
    (timelinesOf(evidence, witness.id).at(-1)?.silentPeers ?? []).map((peer) => ({ witness, ...peer })),
  );
  return [...new Set(reports.map(({ id }) => id))].flatMap((id): Detection[] => {
    const own = reports.filter((report) => report.id === id);
    const member = members.find((each) => each.id === id);
    // It answered, or its own log goes on: then it is the witness or the path that failed.
    const wroteLater = own.every(({ at }) => (spanOf(evidence, id)?.to ?? 0) > (at ?? Infinity) + electionMs);
    if (member?.state === 'up' || wroteLater) return [];
    const subject = member?.subject ?? id;
    return [
      {
        id: 'etcd-member-down',
        subject,
        severity: 'warning',
        proof: own.length > 1 ? 'confirmed' : 'unconfirmed',
        summary: `${member ? etcdOn(member) : `etcd member ${id}`} was down or cut off when the logs end.`,
        evidence: own.map(
          ({ witness, at, cite: place }) =>
            `${witness.subject} lost it${at === null ? '' : ` at ${timestamp(at)}`} and did not hear from it again (${place})`,
        ),
        next: `Add the log of ${subject}, and the output of \`etcdctl endpoint status --cluster\`.`,
      },
    ];
  });
}

/** A leader that is missing, where the member list is not known to be whole. */
export function noLeader(situation: Situation): Detection[] {
  const { evidence, window, topology } = situation;
  if (window.quorum.held || window.members.some(({ hasLeader }) => hasLeader)) return [];
  const witnesses = window.members.flatMap((member) => {
    if (member.hasLeader === false)
      return [`${member.subject} knows of no leader${situation.evidence.cite('etcd-status', member.id)}`];
    const { leaderless, span } = timelinesOf(evidence, member.id).at(-1) ?? {};
    const lastedMs = (span?.to ?? 0) - (leaderless?.at ?? Infinity);
    const { lastAt } = logged(evidence, member.id, 'slowRequests');
    const harmed = lastedMs >= 1000 && (lastAt ?? 0) > (leaderless?.at ?? Infinity);
    return leaderless && (lastedMs >= electionMs || harmed)
      ? [
          `${member.subject} had been without a leader for ${duration(lastedMs)} at its last line (${leaderless.cite})`,
        ]
      : [];
  });
  if (witnesses.length === 0) return [];
  return [
    {
      id: 'etcd-no-quorum',
      subject: topology.cluster,
      severity: 'critical',
      proof: witnesses.length > 1 ? 'confirmed' : 'unconfirmed',
      summary:
        witnesses.length > 1
          ? 'etcd had no leader.'
          : 'An etcd member had no leader: quorum was lost, or that member was cut off.',
      evidence: witnesses,
      next: 'Add the output of `etcdctl endpoint status` from every master. Do not remove members or force a new cluster before you have copied a data folder.',
    },
  ];
}
