import { duration, list, millis, plural } from '../../text/format.ts';
import type { MemberFacts } from '../facts.ts';
import { cite, diskPhrase, etcdOn } from '../phrases.ts';
import type { Draft, Rule, Situation } from '../rule.ts';
import { clockTime, coursesOf, logged, spanOf } from './course.ts';

/** An election takes a second or two. */
const electionMs = 5000;

/** Warnings that the main rules pass over as too few, or because no slow request came with them. */
export const fewWarnings: Rule = {
  area: 'control-plane',
  ids: ['etcd-slow-requests', 'etcd-slow-disk'],
  run: (situation) =>
    situation.window.members.flatMap((member) => [
      ...disk(situation, member),
      ...requests(situation, member),
    ]),
};

function disk(situation: Situation, member: MemberFacts): Draft[] {
  const { evidence, limits } = situation;
  const sync = logged(evidence, member.id, 'slowSyncs');
  const total = member.fsync ? null : evidence.value('etcd-metrics', member.id)?.fsync;
  const meanMs = total && total.count >= 20 ? (total.sum / total.count) * 1000 : 0;
  const common = {
    id: 'etcd-slow-disk',
    subject: member.subject,
    severity: 'warning',
    role: 'suspected',
    suspects: ['disk'],
    weight: 60,
  } satisfies Partial<Draft>;
  const next =
    "Add two readings of that member's /metrics, a minute apart, which show how the disk does now.";
  if (sync.count > 0) {
    const summary = `One WAL sync of ${etcdOn(member)} took ${sync.maxMs ? millis(sync.maxMs) : 'over a second'}.`;
    return [
      {
        ...common,
        summary,
        evidence: [`a pause of the whole host looks the same (${sync.cite ?? ''})`],
        next,
      },
    ];
  }
  if (!total || meanMs < limits.fsyncSlowMs) return [];
  const figure = diskPhrase('WAL sync', { count: total.count, meanMs, p50Ms: null, p99Ms: null, slow: 0 });
  const summary = `WAL syncs of ${etcdOn(member)} have averaged ${millis(meanMs)} since it started.`;
  return [
    {
      ...common,
      summary,
      evidence: [figure + cite(situation, 'etcd-metrics', member.id), 'one reading cannot say when'],
      next,
    },
  ];
}

function requests({ evidence }: Situation, member: MemberFacts): Draft[] {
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
      role: stalls ? 'symptom' : 'incidental',
      summary: `${etcdOn(member)} logged ${list(said)}${stalls ? '' : ', too few to show trouble'}.`,
      evidence:
        slow.count > 0
          ? [`${slow.maxMs ? `up to ${millis(slow.maxMs)}` : 'the duration is cut off'} (${slow.cite ?? ''})`]
          : [],
      next: stalls
        ? 'Measure the suspects that are not ruled out.'
        : 'If this is a part of the log, analyze the whole of it.',
      weight: 55,
    },
  ];
}

/** A peer that was still silent, or a leader that was still missing, when the logs end. */
export const lostContact: Rule = {
  area: 'control-plane',
  ids: ['etcd-member-down', 'etcd-no-quorum'],
  run: (situation) => [...silentPeers(situation), ...noLeader(situation)],
};

function silentPeers({ evidence, window: { members } }: Situation): Draft[] {
  const reports = members.flatMap((witness) =>
    (coursesOf(evidence, witness.id).at(-1)?.silentPeers ?? []).map((peer) => ({ witness, ...peer })),
  );
  return [...new Set(reports.map(({ id }) => id))].flatMap((id): Draft[] => {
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
        role: own.length > 1 ? 'cause' : 'suspected',
        summary: `${member ? etcdOn(member) : `etcd member ${id}`} was down or cut off when the logs end.`,
        evidence: own.map(
          ({ witness, at, cite: place }) =>
            `${witness.subject} lost it${at === null ? '' : ` at ${clockTime(at)}`} and did not hear from it again (${place})`,
        ),
        next: `Add the log of ${subject}, and the output of \`etcdctl endpoint status --cluster\`.`,
        weight: 90,
      },
    ];
  });
}

function noLeader(situation: Situation): Draft[] {
  const { evidence, window, topology } = situation;
  if (window.quorum.held || window.members.some(({ hasLeader }) => hasLeader)) return [];
  const witnesses = window.members.flatMap((member) => {
    if (member.hasLeader === false)
      return [`${member.subject} knows of no leader${cite(situation, 'etcd-status', member.id)}`];
    const { leaderless, span } = coursesOf(evidence, member.id).at(-1) ?? {};
    const lastedMs = (span?.to ?? 0) - (leaderless?.at ?? Infinity);
    return leaderless && lastedMs >= electionMs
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
      role: witnesses.length > 1 ? 'cause' : 'suspected',
      summary:
        witnesses.length > 1
          ? 'etcd had no leader.'
          : 'An etcd member had no leader: quorum was lost, or that member was cut off.',
      evidence: witnesses,
      next: 'Add the output of `etcdctl endpoint status` from every master. Do not remove members or force a new cluster before you have copied a data folder.',
      weight: 99,
    },
  ];
}
