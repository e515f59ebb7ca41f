import { increase } from '../../core/counters.ts';
import { lowest, median } from '../../core/numbers.ts';
import type { Scope } from '../../core/scope.ts';
import { membersOn } from '../../core/topology.ts';

/** A shell script that reads a few files takes a twentieth of this. */
const lateMs = 1500;
const contrast = 3;

/** The usual time of a call that etcd answers from memory. Infinite if it answered none. */
function echoMs({ evidence }: Scope, id: string): number | null {
  if (evidence.latest('etcd-status', id)?.missing?.reason === 'timeout') return Infinity;
  const echoes = evidence.latest('etcd-echoes', id);
  if (echoes?.value) return median(echoes.value.ms) ?? Infinity;
  return echoes?.missing.reason === 'timeout' ? Infinity : null;
}

/**
 * A host with next to no CPU cannot report that itself. From outside, its kernel answers pings at once, while two
 * programs that share nothing else are far slower than on the other masters.
 */
export function isStalled(scope: Scope, address: string): boolean {
  const { evidence, topology, limits } = scope;
  const others = topology.hosts.map((host) => host.address).filter((other) => other !== address);
  const answerMs = (host: string): number | undefined => evidence.value('host-answer', host)?.ms;
  if ((answerMs(address) ?? 0) < Math.max(lateMs, contrast * (lowest(others.map(answerMs)) ?? Infinity)))
    return false;

  const pings = others.flatMap((other) => evidence.value('ping', other, address) ?? []);
  const kernelIsQuick =
    pings.length > 0 &&
    pings.every(
      ({ sent, received, rttMs }) => received >= sent * 0.99 && (rttMs ?? Infinity) < limits.peerRttMs,
    );
  // No echoes are taken while a member's own wait for a CPU is known. Its Status is then the measure.
  const statusMs = (id: string): number | null => {
    const status = evidence.latest('etcd-status', id);
    return status?.value ? status.to - status.from : null;
  };
  const quickest = lowest(topology.members.map(({ id }) => echoMs(scope, id) ?? statusMs(id))) ?? Infinity;
  const etcdIsLate = membersOn(topology, address).some(
    ({ id }) => (echoMs(scope, id) ?? 0) > contrast * quickest + limits.echoMs,
  );
  // Otherwise the delay may lie only in the network between planeprobe and that host.
  const clusterIsAffected = topology.members.some(({ id, host }) =>
    host === address
      ? evidence.value('etcd-heard', id)?.heard === false || logsSlowRequests(scope, id)
      : logsSlowRequests(scope, id) ||
        (median(evidence.value('etcd-reads', id)?.ms ?? []) ?? 0) >= limits.slowReadMs,
  );
  return kernelIsQuick && etcdIsLate && clusterIsAffected;
}

function logsSlowRequests({ evidence, spanMs }: Scope, id: string): boolean {
  return Boolean(
    increase(evidence.samples('etcd-metrics', id, spanMs), (value) => value.slowRequests)?.amount,
  );
}
