import type { V1Pod } from '@kubernetes/client-node';
import type { Value } from '../../../core/observation.ts';
import { listApiServerPods } from '../../../access/kube/list-apiservers.ts';
import { hostAt } from '../../../core/topology.ts';
import { measured, unmeasured } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';

function timeOf(stamp: Date | string | undefined): number | null {
  return (stamp && new Date(stamp).getTime()) || null;
}

function restartsOf({ metadata, status }: V1Pod): Value<'apiserver-pod'> | null {
  const containers = status?.containerStatuses ?? [];
  const container = containers.find(({ name }) => name === 'kube-apiserver') ?? containers[0];
  if (!container) return null;
  // Until the kubelet starts it again, the latest death is the current state.
  const ended = container.state?.terminated ?? container.lastState?.terminated;
  const [from, to] = [timeOf(ended?.startedAt), timeOf(ended?.finishedAt)];
  return {
    name: metadata?.name ?? '',
    restarts: container.restartCount,
    startedAt: timeOf(container.state?.running?.startedAt),
    lastRestartAt: to,
    lastReason: ended?.reason ?? null,
    lastExitCode: ended?.exitCode ?? null,
    lastRunMs: from && to && to - from,
  };
}

export const apiServerPods: Probe = {
  name: 'apiserver-pods',
  cadence: 'round',
  applies: (config) => config.kubernetes !== undefined,
  start:
    () =>
    async ({ access: { kube }, topology }) => {
      if (!kube) return [];
      try {
        const pods = await listApiServerPods(kube);
        return topology.apiServers.flatMap(({ id, host }) => {
          const node = hostAt(topology, host)?.node;
          const pod = pods.find(({ spec, status }) =>
            node ? spec?.nodeName === node : status?.hostIP === host,
          );
          const restarts = pod && restartsOf(pod);
          // k3s has no pod: there the process's start time stands in.
          return restarts ? [measured('apiserver-pod', { subject: id }, restarts)] : [];
        });
      } catch (error) {
        return topology.apiServers.map(({ id }) => unmeasured('apiserver-pod', { subject: id }, error));
      }
    },
};
