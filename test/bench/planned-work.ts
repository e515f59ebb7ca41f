import { startKubeadmLab } from '../lab/index.ts';
import * as work from '../live/kubeadm/planned-work.ts';
import build from '../support/build.ts';
import type { Row } from './benchmark.ts';

const trials = [
  ['A second master, and one that would not start again', 'both refused', work.preflightRefuses],
  ['A wiped master is replaced', 'OK, no write lost', work.wipedMasterIsReplaced],
  ['Two masters are lost, and etcd is restored', 'OK, no write lost', work.lostQuorumIsRestored],
] as const;

/** On one kubeadm cluster, so the first failure ends the run. */
export async function main(): Promise<Row[]> {
  process.on('exit', build());
  const lab = await startKubeadmLab({ workers: 0 });
  const rows: Row[] = [];
  for (const [what, goal, trial] of trials) {
    const row = await trial(lab).then(
      (measured) => ({ measured, met: true }),
      (error: unknown) => ({ measured: String(error).slice(0, 1500), met: false }),
    );
    rows.push({ what, goal, ...row });
    if (!row.met) break;
  }
  await lab.stop();
  return rows;
}
