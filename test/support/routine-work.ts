// Ordinary jobs on a kubeadm cluster, and what a running `serve` makes of them.
import { stringify } from 'yaml';
import { kubeadmPaths, waitFor, type KubeadmLab } from '../lab/index.ts';
import { despiteLoad, troubles } from './cli.ts';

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

/** Does the job under `serve`. Gives the first `ok` that follows, or else the status a minute after it. */
export async function statusAfter(lab: KubeadmLab, job: Job) {
  const clusters = [{ ...lab.access, thresholds: despiteLoad }];
  const config = lab.ops.writeFile('/root/lab/serve.yaml', stringify({ listen: '127.0.0.1:9848', clusters }));
  await lab.ops.exec(
    `systemd-run --collect --unit watching ${kubeadmPaths.planeprobe} serve --config ${config} --data-dir "$(mktemp -d)"`,
  );
  const look = async () => {
    const { stdout } = await lab.ops.exec('curl -fsS 127.0.0.1:9848/report.json');
    const report = JSON.parse(stdout).clusters[0];
    return { at: Date.parse(report.observedAt), status: report.status, troubles: troubles(report) };
  };
  const okSince = (since: number) =>
    waitFor(() => look().then(({ at, status }) => at > since && status === 'ok'), { intervalMs: 1000 });
  try {
    await okSince(0);
    await job(lab);
    await okSince(Date.now()).catch(() => {});
    const last = await look();
    return { status: last.status, troubles: last.troubles };
  } finally {
    await lab.ops.exec('systemctl stop watching');
  }
}
