import { listApiServerPods } from '../../../access/kube/list-apiservers.ts';
import { hostAt } from '../../../core/topology.ts';
import { kubeProbe, measured, unmeasured } from '../../../access/probe.ts';
import { readPod } from '../../../parse/pod.ts';

export const apiServerPods = kubeProbe({
  name: 'apiserver-pods',
  rests: 3,
  cadence: 'round',
  start:
    () =>
    async (kube, { topology }) => {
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
});
