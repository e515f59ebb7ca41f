import { increase } from '../../core/counters.ts';
import type { Evidence } from '../../core/evidence.ts';
import { lowest, median } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import type { Scope } from '../../core/scope.ts';
import { membersOn, type ApiServer, type Member } from '../../core/topology.ts';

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

/** For how long a host has been late with its vitals, up to two windows. Null if its last answer came in time. */
function lateForMs({ evidence, topology, limits }: Scope, address: string): number | null {
  const lookBackMs = 2 * limits.windowSeconds * 1000;
  // A late host can make the probe miss a round, so an answer counts even after it has expired.
  const answersOf = (host: string): Measured<'host-answer'>[] =>
    evidence.latest('host-answer', host)?.missing ? [] : evidence.recent('host-answer', host, lookBackMs);
  const others = topology.hosts.filter((host) => host.address !== address);
  const quickestMs = lowest(others.map((host) => answersOf(host.address).at(-1)?.value.ms)) ?? Infinity;
  const answers = answersOf(address);
  const inTime = answers.findLast(({ value }) => value.ms < Math.max(lateMs, contrast * quickestMs));
  if (inTime === answers.at(-1)) return null;
  return inTime ? evidence.now - inTime.to : lookBackMs;
}

/** For each time that a member did not answer: whether its peers still heard it. */
function peersHeard(evidence: Evidence, id: string, sinceMs: number): boolean[] {
  const verdicts = evidence.recent('etcd-heard', id, sinceMs).filter(({ to }) => to > evidence.now - sinceMs);
  return verdicts.map(({ value }) => value.heard);
}

function kernelIsQuick({ evidence, topology, limits }: Scope, address: string): boolean {
  const pings = topology.hosts.flatMap((host) => evidence.value('ping', host.address, address) ?? []);
  return (
    pings.length > 0 &&
    pings.every(
      ({ sent, received, rttMs }) => received >= sent * 0.99 && (rttMs ?? Infinity) < limits.peerRttMs,
    )
  );
}

/** Its etcd is far slower than the others, or ran without answering. Or its API server hangs. */
function serverIsLate(scope: Scope, address: string, sinceMs: number): boolean {
  const { evidence, topology, limits } = scope;
  // No echoes are taken while a member's own wait for a CPU is known. Its Status is then the measure.
  const statusMs = (id: string): number | null => {
    const status = evidence.latest('etcd-status', id);
    return status?.value ? status.to - status.from : null;
  };
  const quickest = lowest(topology.members.map(({ id }) => echoMs(scope, id) ?? statusMs(id))) ?? Infinity;
  const isLate = ({ id }: Member): boolean =>
    (echoMs(scope, id) ?? 0) > contrast * quickest + limits.echoMs ||
    peersHeard(evidence, id, sinceMs).includes(true);
  const hangs = ({ id, host }: ApiServer): boolean =>
    host === address && evidence.latest('apiserver-ready', id)?.missing?.reason === 'timeout';
  return membersOn(topology, address).some(isLate) || topology.apiServers.some(hangs);
}

/** Without this, the delay may lie only in the network between planeprobe and that host. */
function clusterIsAffected(
  { evidence, topology, limits, spanMs }: Scope,
  address: string,
  sinceMs: number,
): boolean {
  const grows = (samples: Measured<'etcd-metrics'>[]): boolean =>
    Boolean(increase(samples, (value) => value.slowRequests)?.amount);
  return topology.members.some(({ id, host }) => {
    if (grows(evidence.samples('etcd-metrics', id, spanMs))) return true;
    if (host !== address)
      return (median(evidence.value('etcd-reads', id)?.ms ?? []) ?? 0) >= limits.slowReadMs;
    const wasUnheard = peersHeard(evidence, id, sinceMs).includes(false);
    return wasUnheard || grows(evidence.recent('etcd-metrics', id, sinceMs));
  });
}

/**
 * A host with next to no CPU cannot report that itself. From outside, its kernel answers pings at once, while two
 * programs that share nothing else are far slower than on the other masters. Its servers still get a turn now and
 * then, so a sign counts from any time since sshd became late.
 */
export function isStalled(scope: Scope, address: string): boolean {
  const sinceMs = lateForMs(scope, address);
  if (sinceMs === null || !kernelIsQuick(scope, address)) return false;
  return serverIsLate(scope, address, sinceMs) && clusterIsAffected(scope, address, sinceMs);
}
