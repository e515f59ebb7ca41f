// What people do wrong on a kubeadm cluster.
import type { SystemdHost } from '../kubeadm/host.ts';
import { busyboxImage } from '../kubeadm/images.ts';
import type { KubeadmLab } from '../kubeadm/kubeadm-lab.ts';
import { paths } from '../kubeadm/layout.ts';
import type { Undo } from './undo.ts';

type Component = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler';

async function runWithUndo(host: SystemdHost, script: string, undo: string): Promise<Undo> {
  await host.exec(script);
  return async () => void (await host.exec(undo));
}

/** Changes a static pod's manifest with a sed script. */
export function editManifest(master: SystemdHost, component: Component, edit: string): Promise<Undo> {
  const [file, copy] = [`${paths.manifests}/${component}.yaml`, `/root/${component}.yaml`];
  return runWithUndo(
    master,
    `cp ${file} ${copy}; sed -E '${edit}' ${copy} >/root/edited; mv /root/edited ${file}`,
    `mv ${copy} ${file}`,
  );
}

export const badYaml = (master: SystemdHost, component: Component): Promise<Undo> =>
  editManifest(master, component, 's/^    image:/\\timage:/');

export const wrongImage = (master: SystemdHost, component: Component): Promise<Undo> =>
  editManifest(master, component, 's/^(    image: [^:]+):.*/\\1:v0.0.0/');

export const unknownFlag = (master: SystemdHost, component: Component): Promise<Undo> =>
  editManifest(master, component, `s/^    - ${component}$/&\\n    - --no-such-flag=true/`);

export const stoppedKubelet = (node: SystemdHost): Promise<Undo> =>
  runWithUndo(node, 'systemctl stop kubelet', 'systemctl start kubelet');

export async function blockedKubeletPort(lab: KubeadmLab, node: SystemdHost): Promise<Undo> {
  // On a real cluster, kube-proxy or the CNI has a pod there.
  const name = `agent-${node.name}`;
  const spec = {
    nodeName: node.name,
    hostNetwork: true,
    containers: [{ name: 'agent', image: busyboxImage }],
  };
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
  await lab.kubectl(['-n', 'kube-system', 'apply', '-f', '-'], { input });
  await lab.kubectl(['-n', 'kube-system', 'wait', '--for=condition=Ready', `pod/${name}`, '--timeout=55s']);
  const rule = 'INPUT -p tcp --dport 10250 -j DROP';
  return runWithUndo(node, `iptables -A ${rule}`, `iptables -D ${rule}`);
}

/** As when `kubeadm reset` cannot reach the cluster: the member stays in etcd. */
export async function wipedMaster(master: SystemdHost): Promise<void> {
  await master.exec('kubeadm reset --force --skip-phases remove-etcd-member; rm -rf /var/lib/etcd/*', {
    timeoutMs: 300_000,
  });
}
