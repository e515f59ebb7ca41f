import { faults } from '../../../lab/index.ts';
import { startWorker, thereOrNowhere } from '../batch-2/parts.ts';
import { defaultSpace, rollOut, runPod, soon, startManager } from '../batch-parts.ts';
import { withUser, type Place } from '../scenario.ts';
import type { Send } from '../user.ts';
import { jobOf, jobsIn, keptUp, leading, withScheduler } from './parts.ts';

/** Creates a Job, and waits for its pod to exist. */
async function runJob(send: Send): Promise<number> {
  const { metadata } = JSON.parse(await send(jobsIn('default'), 'POST', jobOf(1)));
  const pods = `${defaultSpace}/pods?labelSelector=job-name=${metadata.name}`;
  return soon('pod', async () => JSON.parse(await send(pods)).items.length > 0);
}

const misconfigured: Place[] = ['controller/config'];
const backedUp: Place[] = ['controller/queue', 'controller/load', 'client/load'];

export const controllerFaults = [
  // kubernetes-sigs/scheduler-plugins#815, kubernetes/kubernetes#39032
  withUser({ name: 'other-scheduler-takes-lease', places: misconfigured }, async (lab) => {
    const { scheduler, addScheduler } = await withScheduler(lab);
    const other = await addScheduler('kube-scheduler');
    const inject = async () => {
      await scheduler.kill('SIGTERM');
      await leading(other);
      scheduler.start();
      const causes = thereOrNowhere(lab.member(1).host, misconfigured);
      return { what: 'the default one restarted, and now waits for its own lease', causes };
    };
    return { user: { calls: { pod: runPod } }, inject };
  }),

  // kubernetes/kubernetes#82773
  withUser(
    {
      name: 'node-outside-pod-range',
      places: misconfigured,
      alsoTrue: [
        'controller-down',
        'controller-restarting',
        'controller-lease-lost',
        'component-start-failed',
      ],
      // It fails only once it has the lease again.
      watchSeconds: 40,
    },
    async (lab) => {
      const { host } = await startWorker(lab);
      const manager = startManager(lab, [
        '--controllers=replicaset,nodeipam',
        '--allocate-node-cidrs',
        '--cluster-cidr=10.244.0.0/16',
      ]);
      const hasRange = async () => (await lab.kube.request(`/api/v1/nodes/${host.name}`)).includes('podCIDR');
      await manager.until(hasRange, { intervalMs: 500 });
      const inject = async () => {
        await manager.kill();
        faults.setFlags(manager, ['--cluster-cidr=10.32.0.0/12']);
        return {
          what: "a new --cluster-cidr leaves out a Node's range, which ends the controller manager",
          causes: thereOrNowhere(lab.member(1).host, misconfigured),
          undo: keptUp(manager),
        };
      };
      return { user: { calls: { rollout: rollOut } }, inject };
    },
  ),

  // kubernetes/kubernetes#80397, kubernetes/kubernetes#90801
  withUser({ name: 'jobs-back-up', places: backedUp }, async (lab) => {
    startManager(lab, ['--controllers=job']);
    const account = await faults.serviceAccount(lab, 'ci', 'runner');
    const inject = async () => {
      const traffic = { path: jobsIn('ci'), body: () => jobOf(100), connections: 6, pauseMs: 6000 };
      const { stop } = await faults.apiClient(lab, account, traffic);
      const causes = thereOrNowhere(lab.member(1).host, backedUp);
      return { what: 'a pipeline asks for 100 pods a second', causes, undo: stop };
    };
    return { user: { calls: { job: runJob } }, inject };
  }),
];
