import { diskLatency, increase, perSecond, readLatency, type Increase } from '../../../core/counters.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import { iso, list } from '../../../core/format.ts';
import { withNulls } from '../../../core/nulls.ts';
import { highest, lowest, sum } from '../../../core/numbers.ts';
import type { Unmeasured, Value } from '../../../core/observation.ts';
import type { Scope } from '../../../core/scope.ts';
import { hostAt, memberLabel, type Member } from '../../../core/topology.ts';
import { revisionGapOf } from './divergence.ts';
import { readThroughApiServer } from './quorum.ts';

type Status = Partial<Value<'etcd-status'>>;
type Metrics = Partial<Value<'etcd-metrics'>>;

/** Two compactions, between which the size in use rises and falls. */
const sawtoothMs = 10 * 60_000;

type State = Pick<MemberFacts, 'state' | 'problem'>;

/** Of a member whose Status call failed. It is down only if it refuses connections, or its peers miss it too. */
function stateAfterFailure(scope: Scope, { subject: id, from, missing }: Unmeasured<'etcd-status'>): State {
  const { evidence, topology, partial } = scope;
  const { reason, detail } = missing;
  const unknown = (problem: string): State => ({ state: 'unknown', problem });
  if (reason === 'no-leader') return { state: 'up', problem: detail };
  // Status waits for the backend's lock. A member that answered other calls meanwhile is there, but stuck.
  if (reason === 'timeout' && evidence.value('etcd-reads', id))
    return { state: 'up', problem: `its backend is blocked: Status gave ${detail}` };
  const heard = evidence.latest('etcd-heard', id);
  const peers = heard && heard.to >= from ? heard.value : undefined;
  if (peers?.heard) return unknown(`${detail}, but ${list(peers.by)} can still hear it`);
  const nobodyAnswers = !topology.members.some((member) => evidence.value('etcd-status', member.id));
  if (nobodyAnswers && readThroughApiServer(scope))
    return unknown(`${detail}, but an API server still reads from etcd`);
  if (reason === 'refused') return { state: 'down', problem: partial ? detail : 'it refuses connections' };
  // A member stuck behind its disk is silent too, but unlike a frozen one it still serves its metrics.
  if (reason === 'timeout' && evidence.value('etcd-metrics', id))
    return unknown(`its process runs, but gave ${detail}`);
  if (!peers) return unknown(detail);
  return { state: 'down', problem: `${detail}, and ${list(peers.by)} cannot hear it either` };
}

function stateOf(scope: Scope, { id, clientUrl, endpoint }: Member): State {
  const status = scope.evidence.latest('etcd-status', id);
  if (scope.evidence.value('etcd-metrics', id)?.defragmenting)
    return { state: 'defragmenting', problem: 'it is being defragmented' };
  if (!status) return { state: 'unknown', problem: 'it was not asked' };
  if (!status.missing) return { state: 'up', problem: null };
  if (!scope.partial && clientUrl === null && endpoint === null)
    return { state: 'down', problem: 'it was added but has never started' };
  return stateAfterFailure(scope, status);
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

type Sizes = Pick<MemberFacts, 'dbSizeBytes' | 'dbSizeInUseBytes' | 'dbSizeInUsePeakBytes' | 'quotaBytes'>;

function sizesOf({ evidence }: Scope, id: string, status: Status, metrics: Metrics): Sizes {
  const dbSizeBytes = status.dbSizeBytes ?? metrics.dbSizeBytes ?? null;
  const inUse = status.dbSizeInUseBytes ?? metrics.dbSizeInUseBytes ?? null;
  const lately = evidence.recent('etcd-status', id, sawtoothMs).map(({ value }) => value.dbSizeInUseBytes);
  const quota = metrics.quotaBytes ?? status.quotaBytes ?? 0;
  return {
    dbSizeBytes,
    dbSizeInUseBytes: inUse,
    dbSizeInUsePeakBytes: inUse === null ? null : lowest([highest([inUse, ...lately]), dbSizeBytes]),
    // etcd exports 0 or less when the quota is switched off.
    quotaBytes: quota > 0 ? quota : null,
  };
}

function loggedSlowRequests({ evidence, spanMs }: Scope, id: string): Increase | null {
  const logs = evidence.recent('etcd-log', id, spanMs);
  const amount = sum(logs.map(({ value }) => value.slowRequests.count));
  return logs.length > 0 ? { amount, seconds: sum(logs.map(({ from, to }) => to - from)) / 1000 } : null;
}

type Activity = Pick<
  MemberFacts,
  'reads' | 'slowRequests' | 'slowRequestsPerMinute' | 'clientSentBytesPerSecond' | 'fsync' | 'commit'
>;

function activityOf(scope: Scope, id: string): Activity {
  const { evidence, limits, spanMs } = scope;
  const samples = evidence.samples('etcd-metrics', id, spanMs);
  const reads = evidence.value('etcd-reads', id) ? evidence.recent('etcd-reads', id, spanMs) : [];
  const slow = increase(samples, (value) => value.slowRequests) ?? loggedSlowRequests(scope, id);
  return {
    reads: readLatency(reads, limits.slowReadMs),
    slowRequests: slow && slow.amount,
    slowRequestsPerMinute: slow && slow.seconds > 0 ? perSecond(slow, 60) : null,
    clientSentBytesPerSecond: perSecond(increase(samples, (value) => value.clientSentBytes)),
    fsync: diskLatency(samples, (value) => value.fsync, limits.fsyncSlowMs),
    commit: diskLatency(samples, (value) => value.commit, limits.commitSlowMs),
  };
}

export function measureMember(scope: Scope, member: Member): MemberFacts {
  const { evidence, topology } = scope;
  const { id } = member;
  const status: Status = evidence.value('etcd-status', id) ?? {};
  const metrics: Metrics = evidence.value('etcd-metrics', id) ?? {};
  const isLeaderless = evidence.latest('etcd-status', id)?.missing?.reason === 'no-leader';
  return withNulls({
    id,
    name: member.name,
    host: hostAt(topology, member.host)?.name,
    subject: memberLabel(topology, member),
    address: member.host,
    endpoint: member.endpoint,
    clientUrl: member.clientUrl,
    role: status.role ?? (member.learner ? 'learner' : null),
    learner: member.learner,
    ...stateOf(scope, member),
    version: status.version,
    hasLeader: isLeaderless ? false : status.hasLeader,
    term: status.term,
    raftIndex: status.raftIndex,
    lagEntries: lagOf(scope, id),
    revision: status.revision ?? metrics.revision,
    revisionGap: revisionGapOf(scope, id),
    compactRevision: metrics.compactRevision,
    compactedKeysTotal: metrics.compactedKeys,
    alarms: status.alarms ?? [],
    ...sizesOf(scope, id, status, metrics),
    ...activityOf(scope, id),
    slowRequestsTotal: metrics.slowRequests,
    startedAt: metrics.startedAt ? iso(metrics.startedAt) : null,
    defragsTotal: metrics.defrag?.count,
    defragSecondsTotal: metrics.defrag?.seconds,
  });
}
