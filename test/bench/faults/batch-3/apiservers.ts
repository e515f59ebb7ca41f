import { daysFromNow, faults, type Lab } from '../../../lab/index.ts';
import { startSink } from '../reported-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { userGroup } from '../user.ts';
import { keptUp } from './parts.ts';

/** The token of a ServiceAccount that has only the users' rights. */
async function pipelineToken(lab: Lab): Promise<string> {
  const [namespace, name] = ['pipeline', 'deployer'];
  const { token } = await faults.serviceAccount(lab, namespace, name);
  const bindings = '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings';
  await lab.kube.request(`${bindings}/${namespace}-${name}`, { method: 'DELETE' });
  await faults.create(lab, bindings, {
    metadata: { name },
    roleRef: { kind: 'ClusterRole', name: userGroup },
    subjects: [{ kind: 'ServiceAccount', namespace, name }],
  });
  return token;
}

export const apiServerFaults = [
  // kubernetes/kubeadm#1119, kubernetes/kubeadm#581
  withUser(
    {
      name: 'serving-certificate-expired',
      places: ['apiserver/certificate', 'host/certificate'],
      alsoTrue: ['apiserver-down'],
    },
    async (lab, dice) => ({
      async inject() {
        const { host } = dice.pick(lab.kube.apiservers);
        const expired = lab.kube.ca.issue({
          commonName: 'kube-apiserver',
          sans: [host.address, lab.operator.address, '127.0.0.1', 'localhost', host.name, 'kubernetes'],
          usage: 'server',
          notAfter: daysFromNow(-0.001),
        });
        // The API server loads it with no restart.
        host.install('/etc/kubernetes/pki/apiserver', expired);
        return { what: `the renewal missed ${host.name}`, causes: blame({}, host) };
      },
    }),
  ),

  // kubernetes/kubernetes#107031, gardener/gardener#5817
  withUser({ name: 'token-issuer-changed', places: ['apiserver/config'] }, async (lab) => {
    const token = await pipelineToken(lab);
    const inject = async () => {
      for (const server of lab.kube.apiservers)
        await faults.restartApiServer(lab, server, ['--service-account-issuer=https://issuer.corp.example']);
      return { what: 'on every master, so that no earlier token counts', causes: blame({}) };
    };
    return { user: { token: () => token }, inject };
  }),

  // kubernetes-sigs/kubespray#12257, kubernetes-sigs/kubespray#5159
  withUser(
    {
      name: 'apiserver-port-taken',
      hosts: true,
      places: ['apiserver/process', 'apiserver/network', 'host/process', 'host/network', 'host/config'],
      alsoTrue: ['apiserver-down', 'component-start-failed'],
    },
    async (lab, dice) => ({
      async inject() {
        const { host, daemon } = dice.pick(lab.kube.apiservers);
        await daemon.kill();
        // It passes the balancer's check, which only connects.
        await startSink(host, 6443, 'web-proxy');
        return { what: `a web server on ${host.name}`, causes: blame({}, host), undo: keptUp(daemon) };
      },
    }),
  ),
];
