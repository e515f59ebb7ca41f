// Routine jobs that take too long for the tests, each under a running `serve`.
import { startKubeadmLab } from '../lab/index.ts';
import {
  renewCertificates,
  rollingReboot,
  rollingRestart,
  statusAfter,
  type Job,
} from '../support/routine-work.ts';
import type { Row } from './benchmark.ts';

const jobs: Record<string, Job> = {
  'a rolling restart': rollingRestart,
  'kubeadm certs renew all': renewCertificates,
  'a reboot of each node': rollingReboot,
  'an upgrade from 1.33 to 1.34': (lab) => lab.upgrade(),
};

export async function main(): Promise<Row[]> {
  const lab = await startKubeadmLab({ kubernetes: '1.33' });
  try {
    const rows: Row[] = [];
    for (const [name, job] of Object.entries(jobs)) {
      const { status, troubles } = await statusAfter(lab, job);
      rows.push({
        what: `a minute after ${name}`,
        measured: [status, ...troubles].join(', '),
        goal: 'ok',
        met: status === 'ok',
      });
    }
    return rows;
  } finally {
    await lab.stop();
  }
}
