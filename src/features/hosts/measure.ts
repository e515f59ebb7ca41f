import { hostLabel, membersOn } from '../../core/topology.ts';
import type { Host } from '../../core/topology.ts';
import type { MasterFacts, ProcessFacts } from '../../core/facts.ts';
import { increase, perSecond, restarted, steps } from '../../core/counters.ts';
import { rounded } from '../../core/numbers.ts';
import type { Scope } from '../../core/scope.ts';
import { isStalled } from './stalled.ts';

/** Go retires threads and their figures with them, so here a fall is not a restart. */
function threadPercent<V extends object>(
  samples: { to: number; value: V }[],
  pick: (value: V) => number | null,
): number | null {
  let [seconds, ms] = [0, 0];
  for (const [before, after] of steps(samples)) {
    const [from, to] = [pick(before.value), pick(after.value)];
    if (from === null || to === null || restarted(before.value, after.value)) continue;
    seconds += Math.max(0, to - from);
    ms += after.to - before.to;
  }
  return ms > 0 ? rounded((seconds / ms) * 100_000) : null;
}

/** Capped, since a sample is stamped when it arrives, a little after it was taken. */
function pressureOf(samples: { to: number; value: { pressureSeconds: number | null } }[]): number | null {
  const share = perSecond(
    increase(samples, (value) => value.pressureSeconds),
    100,
  );
  return share === null ? null : Math.min(100, share);
}

/** `exported` is the size that the process reports of itself, for want of SSH. */
function processOf(
  { evidence, spanMs }: Scope,
  kind: 'etcd-process' | 'apiserver-process',
  address: string,
  exported: number | null | undefined,
): ProcessFacts | null {
  // When the host stops answering, the last figures of its processes are not today's.
  const answering = !evidence.latest('host-memory', address)?.missing;
  const now = answering ? evidence.value(kind, address) : undefined;
  if (!now && !exported) return null;
  const samples = now ? evidence.samples(kind, address, spanMs) : [];
  const [periods, throttled] = (['periods', 'throttled'] as const).map(
    (count) => increase(samples, (value) => value.quota?.[count])?.amount,
  );
  const throttledPercent = periods && throttled !== undefined ? rounded((throttled / periods) * 100) : null;
  return {
    residentBytes: now?.residentBytes ?? exported ?? null,
    anonymousBytes: now?.anonymousBytes ?? null,
    fileBytes: now?.fileBytes ?? null,
    majorFaultsPerSecond: perSecond(increase(samples, (value) => value.majorFaults)),
    cpuWaitPercent: threadPercent(samples, (value) => value.waitSeconds),
    cpuPercent: threadPercent(samples, (value) => value.runSeconds),
    cpuQuota: now?.quota ? { cores: now.quota.cores, throttledPercent } : null,
  };
}

export function measureMaster(scope: Scope, { address, node }: Host): MasterFacts {
  const { evidence, topology, spanMs } = scope;
  const members = membersOn(topology, address);
  const memory = evidence.value('host-memory', address);
  const memorySamples = evidence.samples('host-memory', address, spanMs);
  const cpu = evidence.value('host-cpu', address);
  const cpuSamples = evidence.samples('host-cpu', address, spanMs);
  const steal = increase(cpuSamples, (value) => value.stealSeconds);
  const busy = increase(cpuSamples, (value) => value.totalSeconds);
  const etcdId = members.length === 1 ? (members[0]?.id ?? '') : '';
  const serverId = topology.apiServers.find(({ host }) => host === address)?.id ?? '';
  return {
    name: hostLabel(topology, address),
    address,
    node,
    members: members.map(({ name }) => name),
    memory: memory
      ? {
          totalBytes: memory.totalBytes,
          availableBytes: memory.availableBytes,
          pressurePercent: pressureOf(memorySamples),
          majorFaultsPerSecond: perSecond(increase(memorySamples, (value) => value.majorFaults)),
          oomKills: increase(memorySamples, (value) => value.oomKills)?.amount ?? null,
          oomKillsTotal: memory.oomKills,
        }
      : null,
    cpu: cpu
      ? {
          cores: cpu.cores,
          pressurePercent: pressureOf(cpuSamples),
          stealPercent: steal && busy?.amount ? rounded((steal.amount / busy.amount) * 100) : null,
        }
      : null,
    stalled: isStalled(scope, address),
    disk: evidence.value('host-disk', address) ?? null,
    clock: (memory && evidence.value('host-clock', address)) ?? null,
    etcd: processOf(scope, 'etcd-process', address, evidence.value('etcd-metrics', etcdId)?.residentBytes),
    apiServer: processOf(
      scope,
      'apiserver-process',
      address,
      evidence.value('apiserver-started', serverId)?.residentBytes,
    ),
  };
}
