import { faults, repeating, type Host, type Lab, type Service } from '../../../lab/index.ts';
import { memberEffects, startWorker } from '../batch-2/parts.ts';
import { containers, startController } from '../batch-parts.ts';

/** What a member that cannot start does to its master. */
export const startEffects = ['component-start-failed', ...memberEffects];

/** Starts a server again whenever it has ended, as a kubelet would. */
export const keptUp = (daemon: Service) => repeating(async () => daemon.start(), 10_000);

/** In the host's subnet, and no other host's. */
export const otherAddress = ({ address }: Host) => address.replace(/\d+$/, (n) => String(Number(n) + 100));

export const jobsIn = (namespace: string) => `/apis/batch/v1/namespaces/${namespace}/jobs`;

export const jobOf = (parallelism: number) => ({
  metadata: { generateName: 'task-' },
  spec: { parallelism, template: { spec: { containers, restartPolicy: 'Never' } } },
});

export const leading = (daemon: Service) =>
  daemon.until(() => /successfully acquired lease/i.test(daemon.log()));

/** A worker, and the default scheduler in the lead. `addScheduler` starts one for other pods there. */
export async function withScheduler(lab: Lab) {
  const { host } = await startWorker(lab);
  startController(lab, 'kube-controller-manager', [
    '--controllers=namespace',
    '--use-service-account-credentials',
  ]);
  const scheduler = startController(lab, 'kube-scheduler');
  await leading(scheduler);
  const addScheduler = async (lease: string) => {
    const account = await faults.serviceAccount(lab, 'batch', 'scheduler');
    const config = faults.writeConfig(host, 'batch-scheduler', {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: lab.kube.kubeconfigFor(account) },
      leaderElection: { leaderElect: true, resourceName: lease },
      profiles: [{ schedulerName: 'batch' }],
    });
    const added = startController(lab, 'kube-scheduler', [`--config=${config}`], host);
    await added.until(() => /attempting to acquire/i.test(added.log()));
    return added;
  };
  return { scheduler, addScheduler };
}
