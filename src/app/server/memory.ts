import { Kubeconfig } from '../../access/kube/kubeconfig.ts';
import { baselineSchema } from '../../core/baseline.ts';
import { changeSchema } from '../../core/change.ts';
import { carriedOver } from '../../diagnosis/carry.ts';
import type { ClusterConfig, KubernetesConfig } from '../../core/config/schema.ts';
import type { Round } from '../../core/round.ts';
import { topologySchema } from '../../core/topology.ts';
import type { History } from '../../outputs/history/history.ts';
import type { Remembered } from '../../sources/live/prober.ts';
import { observationSchema } from '../../sources/observation-schema.ts';

const servers = new WeakMap<KubernetesConfig, string>();

function serverOf(kubernetes: KubernetesConfig): string {
  try {
    const server = servers.get(kubernetes) ?? new Kubeconfig(kubernetes).server;
    servers.set(kubernetes, server);
    return server;
  } catch {
    // The round says what is wrong with the kubeconfig.
    return '';
  }
}

/** With other endpoints, or another API server, the same name may mean another cluster. */
export function targetOf({ etcd, kubernetes }: ClusterConfig): string {
  return etcd.endpoints.toSorted().join() || (kubernetes ? serverOf(kubernetes) : '');
}

export function carryOver(round: Round | null): Remembered | null {
  return round && { ...round.input, ...carriedOver(round.input, round.report) };
}

/** From history, if it answers soon. Whatever this version does not understand is left behind. */
export async function refill(
  history: History,
  config: ClusterConfig,
  intervalMs: number,
): Promise<Remembered | null> {
  const stored = await history.read('refill', config.name, targetOf(config), Date.now(), intervalMs);
  const topology = topologySchema.safeParse(stored?.topology).data;
  if (!stored || !topology) return null;
  const observations = stored.observations.flatMap((item) => observationSchema.safeParse(item).data ?? []);
  const baseline = baselineSchema.safeParse(stored.baseline).data;
  const changes = stored.changes.flatMap((change) => changeSchema.safeParse(change).data ?? []);
  return { topology, observations, previous: stored.previous, baseline, changes };
}
