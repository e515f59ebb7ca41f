// One real kubeadm cluster serves every suite, in turn. `-t NAME` runs one suite alone.
// Each suite leaves the cluster healthy, and works whether or not the others have run.
import { afterAll, beforeAll, describe } from 'vitest';
import { needs, startKubeadmLab, type KubeadmLab } from '../lab/index.ts';
import { installPage } from './kubeadm/install.ts';
import { plannedWork } from './kubeadm/planned.ts';

describe.runIf(needs('cluster', 'ansible-playbook', 'sudo'))('kubeadm', () => {
  let started: KubeadmLab;
  const lab = () => started;

  // The wait for another lab's lock counts too.
  beforeAll(async () => {
    started = await startKubeadmLab();
  }, 3_600_000);
  afterAll(() => started?.stop());

  describe('the install page', () => installPage(lab));
  // Last, since it replaces a master.
  describe('planned work', () => plannedWork(lab));
});
