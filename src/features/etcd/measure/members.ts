import { iso, list } from '../../../core/format.ts';
import { hostAt, memberLabel } from '../../../core/topology.ts';
import type { Member } from '../../../core/topology.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import { diskLatency, increase, perSecond, readLatency } from '../../../core/counters.ts';
import { highest, sum } from '../../../core/numbers.ts';
import { revisionGapOf } from './divergence.ts';
import { readThroughApiServer } from './quorum.ts';
import type { Scope } from '../../../core/scope.ts';

const sawtoothMs = 10 * 60_000;

function stateOf(
  { evidence, topology, partial }: Scope,
  member: Member,
): Pick<MemberFacts, 'state' | 'problem'> {
  const status = evidence.latest('etcd-status', member.id);
  const metrics = evidence.value('etcd-metrics', member.id);
  if (metrics?.defragmenting) return { state: 'defragmenting', problem: 'it is being defragmented' };
  if (!status) return { state: 'unknown', problem: 'it was not asked' };
  if (!status.missing) return { state: 'up', problem: null };
  if (!partial && member.clientUrl === null && member.endpoint === null) {
    return { state: 'down', problem: 'it was added but has never started' };
  }

  const { reason, detail } = status.missing;
  if (reason === 'no-leader') return { state: 'up', problem: detail };
  // Status waits for the backend's lock. A member that answered other calls meanwhile is there, but stuck.
  if (reason === 'timeout' && evidence.value('etcd-reads', member.id)) {
    return { state: 'up', problem: `its backend is blocked: Status gave ${detail}` };
  }
  const witness = evidence.latest('etcd-heard', member.id);
  const peers = witness && witness.to >= status.from ? witness.value : undefined;
  if (peers?.heard)
    return { state: 'unknown', problem: `${detail}, but ${list(peers.by)} can still hear it` };
  const nobodyAnswers = !topology.members.some(({ id }) => evidence.value('etcd-status', id));
  if (nobodyAnswers && readThroughApiServer({ evidence, topology })) {
    return { state: 'unknown', problem: `${detail}, but an API server still reads from etcd` };
  }
  if (reason === 'refused') return { state: 'down', problem: partial ? detail : 'it refuses connections' };
  // A member stuck behind its disk is silent too, but unlike a frozen one it still serves its metrics.
  if (metrics && reason === 'timeout')
    return { state: 'unknown', problem: `its process runs, but gave ${detail}` };
  if (peers) return { state: 'down', problem: `${detail}, and ${list(peers.by)} cannot hear it either` };
  return { state: 'unknown', problem: detail };
}

function lagOf({ evidence, topology }: Scope, id: string): number | null {
  const own = evidence.latest('etcd-status', id);
  const position = own?.value?.appliedIndex ?? own?.value?.raftIndex;
  if (!own || typeof position !== 'number') return null;
  // A peer that answered later has seen more writes, which is no lag.
  const peers = topology.members.map((member) => evidence.latest('etcd-status', member.id));
  const ahead = highest(
    peers.map((peer) => (peer && peer.to <= own.to + 250 ? peer.value?.raftIndex : null)),
  );
  return Math.max(0, (ahead ?? position) - position);
}

export function measureMember(scope: Scope, member: Member): MemberFacts {
  const { evidence, topology, limits, spanMs } = scope;
  const { id } = member;
  const status = evidence.value('etcd-status', id);
  const leaderless = evidence.latest('etcd-status', id)?.missing?.reason === 'no-leader';
  const metrics = evidence.value('etcd-metrics', id);
  const samples = evidence.samples('etcd-metrics', id, spanMs);
  const logs = evidence.recent('etcd-log', id, spanMs);
  const logged = {
    amount: sum(logs.map(({ value }) => value.slowRequests.count)),
    seconds: sum(logs.map(({ from, to }) => to - from)) / 1000,
  };
  const slow = increase(samples, (value) => value.slowRequests) ?? (logs.length > 0 ? logged : null);
  const inUse = status?.dbSizeInUseBytes ?? metrics?.dbSizeInUseBytes ?? null;
  const dbSize = status?.dbSizeBytes ?? metrics?.dbSizeBytes ?? null;
  const quota = metrics?.quotaBytes ?? status?.quotaBytes ?? 0;
  const inUseLately = evidence
    .recent('etcd-status', id, sawtoothMs)
    .map(({ value }) => value.dbSizeInUseBytes);
  const peak = inUse === null ? null : highest([inUse, ...inUseLately]);
  return {
    id,
    name: member.name,
    host: hostAt(topology, member.host)?.name ?? null,
    subject: memberLabel(topology, member),
    address: member.host,
    endpoint: member.endpoint,
    clientUrl: member.clientUrl,
    role: status?.role ?? (member.learner ? 'learner' : null),
    learner: member.learner,
    ...stateOf(scope, member),
    version: status?.version ?? null,
    hasLeader: leaderless ? false : (status?.hasLeader ?? null),
    term: status?.term ?? null,
    raftIndex: status?.raftIndex ?? null,
    lagEntries: lagOf(scope, id),
    revision: status?.revision ?? metrics?.revision ?? null,
    revisionGap: revisionGapOf(scope, id),
    compactRevision: metrics?.compactRevision ?? null,
    compactedKeysTotal: metrics?.compactedKeys ?? null,
    alarms: status?.alarms ?? [],
    dbSizeBytes: dbSize,
    dbSizeInUseBytes: inUse,
    dbSizeInUsePeakBytes: peak === null ? null : Math.min(peak, dbSize ?? peak),
    // etcd exports 0 or less when the quota is switched off.
    quotaBytes: quota > 0 ? quota : null,
    reads: evidence.value('etcd-reads', id)
      ? readLatency(evidence.recent('etcd-reads', id, spanMs), limits.slowReadMs)
      : null,
    slowRequests: slow?.amount ?? null,
    slowRequestsPerMinute: slow && slow.seconds > 0 ? perSecond(slow, 60) : null,
    slowRequestsTotal: metrics?.slowRequests ?? null,
    clientSentBytesPerSecond: perSecond(increase(samples, (value) => value.clientSentBytes)),
    fsync: diskLatency(samples, (value) => value.fsync, limits.fsyncSlowMs),
    commit: diskLatency(samples, (value) => value.commit, limits.commitSlowMs),
    startedAt: metrics?.startedAt ? iso(metrics.startedAt) : null,
    defragsTotal: metrics?.defrag?.count ?? null,
    defragSecondsTotal: metrics?.defrag?.seconds ?? null,
  };
}
