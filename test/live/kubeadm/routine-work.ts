// Ordinary jobs on a kubeadm cluster, and what the installed service makes of them.
import assert from 'node:assert/strict';
import type { ClusterReport } from '../../../src/core/report.ts';
import { kubeadmPaths, type KubeadmLab } from '../../lab/index.ts';
import { inRounds } from './service.ts';

export type Job = (lab: KubeadmLab) => Promise<void>;

/** As Kubernetes' docs say: the manifests leave their folder until the pods have stopped. */
async function restartEach(lab: KubeadmLab, before = '') {
  for (const master of lab.masters) {
    const script = `${before}
      away=$(mktemp -d)
      mv ${kubeadmPaths.manifests}/* $away
      while grep -sqxE 'etcd|kube-.*' /proc/[0-9]*/comm; do sleep 1; done
      mv $away/* ${kubeadmPaths.manifests}`;
    await master.exec(script, { timeoutMs: 180_000 });
    await lab.ready();
  }
}

export const rollingRestart: Job = (lab) => restartEach(lab);

export const renewCertificates: Job = (lab) => restartEach(lab, 'kubeadm certs renew all');

export const rollingReboot: Job = async (lab) => {
  for (const node of lab.nodes) {
    await node.reboot();
    await lab.ready();
  }
};

export const upgrade: Job = (lab) => lab.upgrade();

const isOk = ({ status, headline }: ClusterReport) => assert.equal(status, 'ok', headline);

/** The status must be `ok` within a minute of the job's end, and stay so for three rounds. */
export async function okAfter(lab: KubeadmLab, job: Job): Promise<string> {
  await inRounds(lab, 1, isOk);
  await job(lab);
  const end = Date.now();
  const warnings = new Set<string>();
  const [first] = await inRounds(lab, 3, (report) => {
    if (report.status !== 'ok') warnings.add(`${report.observedAt}: ${report.headline}`);
    isOk(report);
  });
  const seconds = Math.round((Date.parse(first!.observedAt) - end) / 1000);
  assert.ok(seconds <= 60, [`ok only after ${seconds} s`, ...warnings].join('\n'));
  return `ok after ${seconds} s`;
}
