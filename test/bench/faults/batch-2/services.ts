import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { faults, type Host, type Lab } from '../../../lab/index.ts';
import { runPod, startController } from '../batch-parts.ts';
import { blame, withUser, type Place } from '../scenario.ts';
import { startWorker, thereOrNowhere } from './parts.ts';

/** Stands for the konnectivity server of one master. It leads to the worker's kubelet alone. */
async function startTunnel(lab: Lab, master: Host, worker: Host) {
  const udsName = join(lab.dir, `${master.name}.sock`);
  const config = faults.writeConfig(master, 'egress', {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [
      { name: 'cluster', connection: { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName } } } },
    ],
  });
  const tunnel = { master, flag: `--egress-selector-config-file=${config}`, hasAgent: true };
  const server = createServer().on('connect', (_, near) => {
    near.on('error', () => {});
    if (!tunnel.hasAgent) return near.end('HTTP/1.1 503 No agent available\r\n\r\n');
    const far = connect(10250, worker.address, () => near.write('HTTP/1.1 200 OK\r\n\r\n'));
    far.on('error', () => near.destroy());
    near.on('close', () => far.destroy());
    near.pipe(far).pipe(near);
  });
  await once(server.listen(udsName), 'listening');
  lab.site.scope.onStop(() => server.close());
  return tunnel;
}

const extenderPlaces: Place[] = ['service/calls', 'service/process'];

export const serviceFaults = [
  // k0sproject/k0s#1547, k0sproject/k0s#5503
  withUser(
    {
      name: 'tunnel-has-no-agent',
      places: ['service/calls', 'service/network', 'service/process', 'apiserver/network', 'network/network'],
    },
    async (lab) => {
      const worker = await startWorker(lab);
      const tunnels = await Promise.all(lab.members.map(({ host }) => startTunnel(lab, host, worker.host)));
      await faults.restartApiServers(lab, (host) => [tunnels.find(({ master }) => master === host)!.flag]);
      const inject = async () => {
        tunnels[2].hasAgent = false;
        return { what: 'master-3 reaches no kubelet', causes: blame({}, tunnels[2].master) };
      };
      return { user: worker.user, inject };
    },
  ),

  // libopenstorage/stork#99, kubernetes/kubernetes#60616
  withUser({ name: 'scheduler-extender-hangs', places: extenderPlaces }, async (lab) => {
    const { host } = lab.kube.apiserver(1);
    await startWorker(lab);
    // Its answer repeats the request, and so lets every Node pass.
    const extender = await faults.startReviewer(lab, {});
    const identity = lab.kube.ca.issue({ commonName: 'system:kube-scheduler', usage: 'client' });
    const config = faults.writeConfig(host, 'scheduler', {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: lab.kube.kubeconfigFor(identity) },
      extenders: [{ urlPrefix: extender.url, filterVerb: 'filter', nodeCacheCapable: true }],
    });
    startController(lab, 'kube-scheduler', [`--config=${config}`]);
    startController(lab, 'kube-controller-manager', [
      '--controllers=namespace',
      '--use-service-account-credentials',
    ]);
    const inject = async () => {
      extender.delayMs = 6000;
      return { what: "past the scheduler's 5 s", causes: thereOrNowhere(host, extenderPlaces) };
    };
    return { user: { calls: { pod: runPod } }, inject };
  }),
];
