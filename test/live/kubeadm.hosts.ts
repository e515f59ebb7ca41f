// One real kubeadm cluster serves every test, in turn. Each leaves it healthy, and works whether or not the others
// have run. `npm run bench:faults -- mistakes routine planned` has the longer trials.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { needs, startKubeadmLab, type KubeadmLab } from '../lab/index.ts';
import { installPage } from './kubeadm/install.ts';
import { mistakes, namedAndMended } from './kubeadm/mistakes.ts';
import { preflightRefuses, wipedMasterIsReplaced } from './kubeadm/planned-work.ts';
import { installService } from './kubeadm/service.ts';

describe.runIf(needs('cluster', 'ansible-playbook', 'sudo'))('kubeadm', { timeout: 900_000 }, () => {
  let lab: KubeadmLab;

  // The wait for another lab's lock counts too.
  beforeAll(async () => {
    lab = await startKubeadmLab();
  }, 3_600_000);
  afterAll(() => lab?.stop());

  describe('the install page', () => installPage(() => lab));

  // Mistakes on different hosts share a test, since most of its time is waiting.
  test('three mistakes are each named, and their playbooks mend them', async () => {
    await installService(lab);
    await namedAndMended(lab, ...Object.values(mistakes).slice(1, 4));
  });

  test('preflight refuses a second master, and one that would not start again', () => preflightRefuses(lab));

  // Last, since it gives a master a new identity.
  test('a wiped master is replaced by the approved script, and no write is lost', () =>
    wipedMasterIsReplaced(lab));
});
