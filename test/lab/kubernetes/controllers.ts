import type { Daemon } from '../daemon.ts';
import type { Lab } from '../lab.ts';
import { kubernetesProgram } from '../programs/catalog.ts';
import { program } from '../programs/find.ts';

export interface Controller {
  name: 'kube-controller-manager' | 'kube-scheduler';
  daemon: Daemon;
  lease(): Promise<{ holderIdentity?: string; renewTime: string; leaseTransitions: number }>;
  /** Starts it unless it runs, and waits until it has renewed its lease. */
  lead(): Promise<void>;
}

/** A controller manager and a scheduler with leader election, as plain processes on the first master. */
export async function startControllers(lab: Lab) {
  const { host } = lab.kube.apiserver(1);
  const start = (name: Controller['name'], ...flags: string[]): Controller => {
    const kubeconfig = `--kubeconfig=${host.isolated ? '/etc/kubernetes/admin.conf' : lab.kube.kubeconfig}`;
    const daemon = host.spawn(
      [program(kubernetesProgram(name, lab.kube.version)), kubeconfig, '--secure-port=0', ...flags],
      { name },
    );
    const path = `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/${name}`;
    const lease = async () =>
      (await lab.kube.get<{ spec: Awaited<ReturnType<Controller['lease']>> }>(path)).spec;
    const lead = async () => {
      const since = Date.now();
      daemon.start();
      const renewed = async () => {
        const { holderIdentity, renewTime } = await lease();
        return holderIdentity && Date.parse(renewTime) > since;
      };
      await daemon.until(renewed, { timeoutMs: 120_000, intervalMs: 200 });
    };
    return { name, daemon, lease, lead };
  };
  // One small controller is enough to hold the lease.
  const [manager, scheduler] = [
    start('kube-controller-manager', '--controllers=namespace'),
    start('kube-scheduler'),
  ];
  await Promise.all([manager.lead(), scheduler.lead()]);
  return { manager, scheduler };
}

export type Controllers = Awaited<ReturnType<typeof startControllers>>;
