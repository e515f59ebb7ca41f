import { listApiServerPods } from '../../../access/kube/list-apiservers.ts';
import { hostAt } from '../../../core/topology.ts';
import { measured, unmeasured } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import { readPod } from '../../../parse/pod.ts';

export const apiServerPods: Probe = {
  name: 'apiserver-pods',
  rests: true,
  cadence: 'round',
  applies: (config) => config.kubernetes !== undefined,
  start:
    () =>
    async ({ access: { kube }, topology }) => {
      if (!kube) return [];
      try {
        const pods = (await listApiServerPods(kube)).flatMap((object) => readPod(object) ?? []);
        return topology.apiServers.flatMap(({ id, host }) => {
          const node = hostAt(topology, host)?.node;
          const { name = '', runs } =
            pods.find((pod) => (node ? pod.node === node : pod.hostIP === host)) ?? {};
          // k3s has no pod: there the process's start time stands in.
          return runs ? [measured('apiserver-pod', { subject: id }, { name, ...runs })] : [];
        });
      } catch (error) {
        return topology.apiServers.map(({ id }) => unmeasured('apiserver-pod', { subject: id }, error));
      }
    },
};
