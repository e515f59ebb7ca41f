import { increase, perSecond, restarted, steps } from '../../core/counters.ts';
import type { MasterFacts, ProcessFacts } from '../../core/facts.ts';
import { shareOf } from '../../core/figure.ts';
import { withNulls } from '../../core/nulls.ts';
import { rounded } from '../../core/numbers.ts';
import type { Value } from '../../core/observation.ts';
import type { Scope } from '../../core/scope.ts';
import { hostLabel, membersOn, type Host } from '../../core/topology.ts';
import { isStalled } from './stalled.ts';

type Samples<V> = { to: number; value: V }[];
type Counter<V> = (value: V) => number | null | undefined;

/** Go retires threads and their figures with them, so here a fall is not a restart. */
function threadPercent<V extends object>(
  samples: Samples<V>,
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
function pressureOf(samples: Samples<{ pressureSeconds: number | null }>): number | null {
  const stalledSeconds = increase(samples, (value) => value.pressureSeconds);
  const share = perSecond(stalledSeconds, 100);
  return share && Math.min(100, share);
}

/** The growth of one counter, in percent of the growth of another. */
function growthShare<V extends object>(
  samples: Samples<V>,
  part: Counter<V>,
  whole: Counter<V>,
): number | null {
  const share = shareOf(increase(samples, part)?.amount, increase(samples, whole)?.amount);
  return share && rounded(share);
}

function quotaOf(samples: Samples<Value<'etcd-process'>>): ProcessFacts['cpuQuota'] {
  const quota = samples.at(-1)?.value.quota;
  return quota
    ? {
        cores: quota.cores,
        throttledPercent: growthShare(
          samples,
          (it) => it.quota?.throttled,
          (it) => it.quota?.periods,
        ),
      }
    : null;
}

/** `exportedBytes` is the size that the process reports of itself, which stands in where there is no SSH. */
function processOf(
  { evidence, spanMs }: Scope,
  kind: 'etcd-process' | 'apiserver-process',
  address: string,
  exportedBytes: number | null | undefined,
): ProcessFacts | null {
  // When the host stops answering, the last figures of its processes are out of date.
  const samples = evidence.latest('host-memory', address)?.missing
    ? []
    : evidence.samples(kind, address, spanMs);
  const { residentBytes, anonymousBytes, fileBytes } = samples.at(-1)?.value ?? {};
  if (samples.length === 0 && !exportedBytes) return null;
  return {
    ...withNulls({ residentBytes: residentBytes ?? exportedBytes, anonymousBytes, fileBytes }),
    majorFaultsPerSecond: perSecond(increase(samples, (value) => value.majorFaults)),
    cpuWaitPercent: threadPercent(samples, (value) => value.waitSeconds),
    cpuPercent: threadPercent(samples, (value) => value.runSeconds),
    cpuQuota: quotaOf(samples),
  };
}

function memoryOf({ evidence, spanMs }: Scope, address: string): MasterFacts['memory'] {
  const samples = evidence.samples('host-memory', address, spanMs);
  const latest = samples.at(-1)?.value;
  if (!latest) return null;
  return {
    totalBytes: latest.totalBytes,
    availableBytes: latest.availableBytes,
    pressurePercent: pressureOf(samples),
    majorFaultsPerSecond: perSecond(increase(samples, (value) => value.majorFaults)),
    oomKills: increase(samples, (value) => value.oomKills)?.amount ?? null,
    oomKillsTotal: latest.oomKills,
  };
}

function cpuOf({ evidence, spanMs }: Scope, address: string): MasterFacts['cpu'] {
  const samples = evidence.samples('host-cpu', address, spanMs);
  const latest = samples.at(-1)?.value;
  const stealPercent = growthShare(
    samples,
    (it) => it.stealSeconds,
    (it) => it.totalSeconds,
  );
  return latest ? { cores: latest.cores, pressurePercent: pressureOf(samples), stealPercent } : null;
}

export function measureMaster(scope: Scope, { address, node }: Host): MasterFacts {
  const { evidence, topology } = scope;
  const members = membersOn(topology, address);
  const memory = memoryOf(scope, address);
  const etcdId = members.length === 1 ? (members[0]?.id ?? '') : '';
  const serverId = topology.apiServers.find(({ host }) => host === address)?.id ?? '';
  const serverBytes = evidence.value('apiserver-started', serverId)?.residentBytes;
  return {
    name: hostLabel(topology, address),
    address,
    node,
    members: members.map(({ name }) => name),
    memory,
    cpu: cpuOf(scope, address),
    stalled: isStalled(scope, address),
    disk: evidence.value('host-disk', address) ?? null,
    clock: (memory && evidence.value('host-clock', address)) ?? null,
    etcd: processOf(scope, 'etcd-process', address, evidence.value('etcd-metrics', etcdId)?.residentBytes),
    apiServer: processOf(scope, 'apiserver-process', address, serverBytes),
  };
}
