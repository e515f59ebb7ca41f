// What takes too long for the tests, on real kubeadm. Each group has one cluster, so its first failure ends it.
import { startKubeadmLab, type KubeadmLab } from '../lab/index.ts';
import { mistakes, namedAndMended } from '../live/kubeadm/mistakes.ts';
import * as planned from '../live/kubeadm/planned-work.ts';
import * as routine from '../live/kubeadm/routine-work.ts';
import { installService } from '../live/kubeadm/service.ts';
import build from '../support/build.ts';
import type { Row } from './benchmark.ts';
import { night } from './night.ts';
import { ordinaryDay } from './ordinary-day.ts';

type Trials = Record<string, (lab: KubeadmLab) => Promise<string>>;

async function runTrials(lab: KubeadmLab, goal: string, trials: Trials): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [what, trial] of Object.entries(trials)) {
    const row = await trial(lab).then(
      (measured) => ({ measured, met: true }),
      (error: unknown) => ({ measured: String(error).slice(0, 1500), met: false }),
    );
    console.error(`  ${what}: ${row.measured}`);
    rows.push({ what, goal, ...row });
    if (!row.met) break;
  }
  return rows;
}

function group(goal: string, trials: Trials, options: Parameters<typeof startKubeadmLab>[0] = {}) {
  return async (): Promise<Row[]> => {
    process.on('exit', build());
    const lab = await startKubeadmLab(options);
    try {
      await installService(lab);
      return await runTrials(lab, goal, trials);
    } finally {
      await lab.stop();
    }
  };
}

export const eachMistake = group(
  'it leads, and its playbook mends it',
  Object.fromEntries(Object.entries(mistakes).map(([name, it]) => [name, (lab) => namedAndMended(lab, it)])),
);

export const routineWork = group('ok within a minute', {
  'a rolling restart': (lab) => routine.okAfter(lab, routine.rollingRestart),
  'kubeadm certs renew all': (lab) => routine.okAfter(lab, routine.renewCertificates),
  'a reboot of each node': (lab) => routine.okAfter(lab, routine.rollingReboot),
});

export const upgrade = group(
  'ok within a minute',
  { 'an upgrade from 1.33 to 1.34': (lab) => routine.okAfter(lab, routine.upgrade) },
  { kubernetes: '1.33' },
);

export const plannedWork = group('as planned, with no write lost', {
  'a rolling reboot, gated by `preflight --wait`': planned.rollingRebootPagesNobody,
  'a second master, and one that would not start again': planned.preflightRefuses,
  'a wiped master is replaced': planned.wipedMasterIsReplaced,
  'two masters are lost, and etcd is restored': planned.lostQuorumIsRestored,
  'etcd is rolled back to a snapshot': planned.snapshotIsRolledBack,
});

export const oneNight = group('the incidents are true', { 'three faults, a reboot and a stop': night });

export const oneDay = (minutes: number) =>
  group('no warning that no user felt', {
    [`${minutes} minutes of changing load`]: (lab) => ordinaryDay(lab, minutes),
  })();
