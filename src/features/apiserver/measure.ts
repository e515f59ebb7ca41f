import { knownDistributions } from '../../core/config/distributions.ts';
import type { KnownDistribution } from '../../core/config/distributions.ts';
import type { Measurements } from '../../core/rule.ts';
import { iso, list } from '../../core/format.ts';
import { apiServerLabel } from '../../core/topology.ts';
import type { ApiServer } from '../../core/topology.ts';
import type { ApiServerFacts } from '../../core/facts.ts';
import { comparable, readLatency, restarted, steps } from '../../core/counters.ts';
import { highest, lowest } from '../../core/numbers.ts';
import { known } from '../../core/words.ts';
import type { Scope } from '../../core/scope.ts';

/** A new cluster's processes all start within this. */
const bringUpMs = 15 * 60_000;

function stateOf({ evidence }: Scope, id: string): Pick<ApiServerFacts, 'state' | 'problem'> {
  const ready = evidence.latest('apiserver-ready', id);
  if (ready?.value?.ready) return { state: 'up', problem: null };
  if (ready?.value) {
    const { failing } = ready.value;
    return {
      state: 'not-ready',
      problem: failing.length > 0 ? `failing: ${list(failing)}` : 'it is not ready',
    };
  }
  if (ready?.missing.reason === 'refused') return { state: 'down', problem: 'it refuses connections' };
  // It answered the call that comes before the reads, so it is there, but it serves nothing.
  if (ready?.missing.reason === 'timeout' && evidence.value('apiserver-reads', id)?.ms.length === 0) {
    return { state: 'not-ready', problem: 'its readiness check and its reads hang' };
  }
  return { state: 'unknown', problem: ready?.missing.detail ?? 'it was not asked' };
}

/** Without a pod, a start is a restart if it was seen to happen, or came long after the rest of the cluster. */
function processStart(
  { evidence, topology }: Scope,
  { id, host }: ApiServer,
): { startedAt: number | null; lastRestartAt: number | null } {
  const onHost = evidence.recent('apiserver-process', host ?? '', Infinity);
  const exported = evidence.recent('apiserver-started', id, Infinity);
  const at = highest([onHost.at(-1)?.value.startedAt, exported.at(-1)?.value.startedAt]);
  // An address with no host may be a balancer's, where another start time is often just another server.
  const seen = [...steps(onHost), ...steps(exported)].some(
    ([before, after]) => restarted(before.value, after.value) && (host !== null || comparable(before, after)),
  );
  const eldest = lowest(
    topology.members.map((member) => evidence.value('etcd-metrics', member.id)?.startedAt),
  );
  const isLate = at !== null && eldest !== null && at - eldest > bringUpMs;
  return { startedAt: at, lastRestartAt: seen || isLate ? at : null };
}

export function measureApiServer(scope: Scope, server: ApiServer): ApiServerFacts {
  const { evidence, topology, limits, spanMs } = scope;
  const { id } = server;
  const pod = evidence.value('apiserver-pod', id);
  const start = processStart(scope, server);
  const startedAt = pod?.startedAt ?? start.startedAt;
  const { lastRestartAt } = pod ?? start;
  return {
    id,
    subject: apiServerLabel(topology, server),
    address: server.host,
    url: server.url,
    ...stateOf(scope, id),
    reads: evidence.value('apiserver-reads', id)
      ? readLatency(evidence.recent('apiserver-reads', id, spanMs), limits.slowApiReadMs)
      : null,
    restartsTotal: pod?.restarts ?? null,
    startedAt: known(startedAt, iso),
    lastRestartAt: known(lastRestartAt, iso),
    lastRestartReason: pod?.lastReason ?? null,
  };
}

/** k3s, RKE2 and k0s put their name into the version, as in v1.31.4+k3s1. */
export function distributionOf({ topology, evidence }: Measurements): KnownDistribution | null {
  const versions = evidence.each('apiserver-started').map(({ value }) => value?.version ?? '');
  const named = knownDistributions.find((name) => versions.some((version) => version.includes(`+${name}`)));
  return topology.distribution ?? named ?? null;
}
