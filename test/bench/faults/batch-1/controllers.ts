import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { faults, program, type Lab } from '../../../lab/index.ts';
import { withUser, type Place } from '../scenario.ts';
import type { Send } from '../user.ts';
import { anyOf, at } from './parts.ts';

/** Creates a ReplicaSet, and waits for its pod to exist. */
async function rollOut(send: Send): Promise<number> {
  const labels = { app: `web-${randomUUID().slice(0, 8)}` };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'none' }] } };
  await send('/apis/apps/v1/namespaces/default/replicasets', 'POST', {
    metadata: { name: labels.app },
    spec: { selector: { matchLabels: labels }, template },
  });
  for (let waitedMs = 500; waitedMs <= 3000; waitedMs += 500) {
    await sleep(500);
    const { items } = JSON.parse(
      await send(`/api/v1/namespaces/default/pods?labelSelector=app=${labels.app}`),
    );
    if (items.length > 0) return waitedMs;
  }
  throw new Error('no pod after 3 s');
}

/** With its own identity and port, as under kubeadm. */
function startController(lab: Lab, name: 'kube-controller-manager' | 'kube-scheduler', flags: string[] = []) {
  const { host } = lab.kube.apiserver(1);
  const config = lab.kube.kubeconfigFor(lab.kube.ca.issue({ commonName: `system:${name}`, usage: 'client' }));
  const configs = ['', 'authentication-', 'authorization-'].map((use) => `--${use}kubeconfig=${config}`);
  const own = [`--bind-address=${host.address}`, '--authentication-skip-lookup'];
  return host.spawn([program(name), ...configs, ...own, ...flags], { name });
}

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
