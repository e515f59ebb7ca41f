import { daysFromNow, faults, program, repeating } from '../../../lab/index.ts';
import { containers, defaultSpace } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { userSpace, type Send } from '../user.ts';
import { startWorker, thrice } from './parts.ts';

const service = { metadata: { generateName: 'preview-' }, spec: { ports: [{ port: 80 }] } };

async function previewService(send: Send): Promise<void> {
  const { metadata } = JSON.parse(await send(`${userSpace}/services`, 'POST', service));
  await send(`${userSpace}/services/${metadata.name}`, 'DELETE');
}

/** Resources for a whole pod came with 1.32. kubectl validates strictly by default. */
const applyNewerPod = (send: Send) =>
  send(`${userSpace}/pods?dryRun=All&fieldValidation=Strict`, 'POST', {
    metadata: { name: 'web' },
    spec: { containers, resources: { limits: { memory: '1Gi' } } },
  });

export const apiServerFaults = [
  // Azure/AKS#1843, canonical/microk8s#1917
  withUser(
    {
      name: 'service-addresses-used-up',
      places: ['apiserver/config', 'apiserver/data', 'network/config'],
      loopback: { apiservers: 3, ssh: true, apiserverFlags: ['--service-cluster-ip-range=10.96.0.0/27'] },
    },
    async (lab) => ({
      user: { calls: { service: previewService } },
      async inject() {
        const leak = () => faults.create(lab, `${defaultSpace}/services`, service);
        for (let n = 0; n < 30; n++) await leak().catch(() => {});
        return { what: 'all 30 addresses', causes: blame({}), undo: repeating(leak, 3000) };
      },
    }),
  ),

  // kubernetes/kubernetes#46073, kubernetes/kubernetes#96486
  withUser({ name: 'master-on-old-version', places: ['apiserver/config'] }, async (lab) => ({
    user: { calls: { apply: thrice(applyNewerPod) } },
    async inject() {
      const server = lab.kube.apiserver(3);
      server.daemon.argv[0] = program('kube-apiserver@1.30');
      await faults.restartApiServer(lab, server);
      return { what: 'master-3 is back on 1.30', causes: blame({}, server.host) };
    },
  })),

  // kubernetes/kubernetes#63128
  withUser(
    { name: 'kubelet-client-expired', places: ['apiserver/certificate', 'host/certificate'] },
    async (lab) => ({
      user: (await startWorker(lab)).user,
      async inject() {
        const { host } = lab.member(2);
        const expired = lab.kube.ca.issue({
          commonName: 'kube-apiserver-kubelet-client',
          organization: 'system:masters',
          usage: 'client',
          notAfter: daysFromNow(-0.001),
        });
        // The API server reads it anew for each connection.
        host.install('/etc/kubernetes/pki/apiserver-kubelet-client', expired);
        return { what: host.name, causes: blame({}, host) };
      },
    }),
  ),
];
