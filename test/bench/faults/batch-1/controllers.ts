import { setTimeout as sleep } from 'node:timers/promises';
import { faults, type Lab } from '../../../lab/index.ts';
import { anyOf, at, rollOut, startController } from '../batch-parts.ts';
import { withUser, type Place } from '../scenario.ts';

function restartedWith(flags: string[], places: Place[]) {
  return async (lab: Lab) => {
    startController(lab, 'kube-scheduler');
    const manager = startController(lab, 'kube-controller-manager', [
      '--controllers=replicaset',
      '--use-service-account-credentials=true',
    ]);
    const inject = async () => {
      const leads = () => manager.log().split(/successfully acquired lease/i).length;
      const before = leads();
      faults.setFlags(manager, flags);
      await manager.restart();
      await manager.until(() => leads() > before, { intervalMs: 500 });
      // So that the pods which waited for its restart are not taken for the harm.
      await sleep(3000);
      const { host } = lab.kube.apiserver(1);
      return { what: flags.join(' '), causes: anyOf(host, at(host, ...places), at(undefined, ...places)) };
    };
    return { user: { calls: { rollout: rollOut } }, inject };
  };
}

const throttled: Place[] = ['controller/queue', 'controller/config'];
const forbidden: Place[] = ['controller/config', 'controller/calls', 'apiserver/config'];

export const controllerFaults = [
  // kubernetes/kubernetes#95212, knative/serving#13657
  withUser(
    { name: 'controller-throttled', places: throttled },
    restartedWith(['--kube-api-qps=1', '--kube-api-burst=2'], throttled),
  ),
  // kubernetes/kubernetes#48208
  withUser(
    { name: 'controller-forbidden', places: forbidden },
    restartedWith(['--use-service-account-credentials=false'], forbidden),
  ),
];
