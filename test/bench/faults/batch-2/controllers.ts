import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { daysFromNow, type Lab } from '../../../lab/index.ts';
import { rollOut, soon, startManager } from '../batch-parts.ts';
import { withUser, type Place } from '../scenario.ts';
import type { Send } from '../user.ts';
import { grant, thereOrNowhere } from './parts.ts';

/** Writes the controller manager's kubeconfig where kubeadm keeps it, and returns the flags that name it. */
function managerConfig(lab: Lab, notAfter: Date): string[] {
  const identity = lab.kube.ca.issue({
    commonName: 'system:kube-controller-manager',
    usage: 'client',
    notAfter,
  });
  const text = readFileSync(lab.kube.kubeconfigFor(identity));
  const path = lab.member(1).host.writeFile('/etc/kubernetes/controller-manager.conf', text, 0o600);
  return ['', 'authentication-', 'authorization-'].map((use) => `--${use}kubeconfig=${path}`);
}

/** Asks for a client certificate, approves the request, and waits for the certificate. */
function certificateCall(lab: Lab) {
  const { cert } = lab.kube.ca.issue({ commonName: 'pipeline', usage: 'client' });
  const request = readFileSync(join(dirname(cert), 'csr'), 'base64');
  const spec = { request, signerName: 'kubernetes.io/kube-apiserver-client', usages: ['client auth'] };
  const all = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
  return async (send: Send) => {
    const { metadata } = JSON.parse(
      await send(all, 'POST', { metadata: { generateName: 'pipeline-' }, spec }),
    );
    const path = `${all}/${metadata.name}`;
    await send(`${path}/approval`, 'PATCH', {
      status: { conditions: [{ type: 'Approved', status: 'True' }] },
    });
    return soon('certificate', async () => JSON.parse(await send(path)).status.certificate);
  };
}

const expired: Place[] = ['controller/certificate', 'host/certificate'];
const unsigned: Place[] = ['controller/config', 'controller/certificate'];

export const controllerFaults = [
  // kubernetes/kubernetes#103575, kubernetes/kubernetes#20381
  withUser(
    {
      name: 'controller-certificate-expired',
      places: expired,
      alsoTrue: ['controller-down'],
      watchSeconds: 26,
    },
    async (lab) => {
      const manager = startManager(lab, [
        '--controllers=replicaset',
        ...managerConfig(lab, daysFromNow(365)),
      ]);
      const inject = async () => {
        managerConfig(lab, daysFromNow(-0.001));
        await manager.restart();
        return { what: 'controller-manager.conf', causes: thereOrNowhere(lab.member(1).host, expired) };
      };
      return { user: { calls: { rollout: rollOut } }, inject };
    },
  ),

  // canonical/microk8s#455, cockroachdb/cockroach#28075
  withUser({ name: 'controller-signs-nothing', places: unsigned }, async (lab) => {
    const { cert, key } = lab.kube.ca;
    const signing = [`--cluster-signing-cert-file=${cert}`, `--cluster-signing-key-file=${key}`];
    const manager = startManager(lab, ['--controllers=csrsigning,namespace', ...signing]);
    await grant(lab, 'certificates.k8s.io');
    const inject = async () => {
      await manager.kill();
      // This spares the wait for the old lease to run out.
      const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager';
      await lab.kube.request(lease, { method: 'DELETE' });
      manager.argv = manager.argv.filter((flag) => !signing.includes(flag));
      manager.start();
      await manager.until(() => lab.kube.request(lease), { intervalMs: 500 });
      return { what: 'it lost its signing flags', causes: thereOrNowhere(lab.member(1).host, unsigned) };
    };
    return { user: { calls: { certificate: certificateCall(lab) } }, inject };
  }),
];
