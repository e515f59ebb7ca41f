import type { Daemon } from '../daemon.ts';
import { containerdConfig, paths } from '../nodes/node-files.ts';
import type { KubeNode } from '../nodes/node.ts';
import { daysFromNow, type Authority, type CertificateRequest } from '../pki.ts';
import { waitFor } from '../wait.ts';
import { fullDisk } from './resources.ts';
import type { Undo } from './undo.ts';

// Each fault resolves once its cause is in the logs. The Node's condition follows later: see `node.becomes`.

/** Restarts a daemon, and waits for it to say something new that matches. */
async function restartUntil(daemon: Daemon, pattern: RegExp): Promise<void> {
  await daemon.kill();
  const seen = daemon.log().length;
  daemon.start();
  await waitFor(() => pattern.test(daemon.log().slice(seen)), { what: `${pattern} in ${daemon.logFile}` });
}

async function recover(node: KubeNode): Promise<void> {
  await restartUntil(node.kubelet, /Successfully registered node/);
  await node.ready();
}

/** /proc/swaps is staged, but the kubelet's refusal is real. With `inFstab` the swap would return after a reboot. */
export async function swapOn(node: KubeNode, { inFstab = true } = {}): Promise<Undo> {
  const swaps =
    'Filename\t\t\t\tType\t\tSize\t\tUsed\t\tPriority\n/swap.img                               file\t\t2097148\t\t0\t\t-2\n';
  const unstage = await node.host.stage('/proc/swaps', swaps);
  node.host.writeFile('/etc/fstab', inFstab ? '/swap.img none swap sw 0 0\n' : '');
  await restartUntil(node.kubelet, /swap on is not supported/);
  return async () => {
    await unstage();
    node.host.writeFile('/etc/fstab', '');
    await recover(node);
  };
}

/** The right certificate stays in the folder, beside the one in use. */
async function swapCertificate(
  node: KubeNode,
  symptom: RegExp,
  request: Partial<CertificateRequest>,
  authority?: Authority,
): Promise<Undo> {
  const right = (await node.host.exec(['readlink', paths.clientCertificate])).stdout.trim();
  const wrong = node.addCertificate(request, authority);
  await node.useCertificate(wrong);
  await restartUntil(node.kubelet, symptom);
  return async () => {
    await node.useCertificate(right);
    await node.host.exec(['rm', wrong]);
    await recover(node);
  };
}

export const otherNodesCertificate = (node: KubeNode, otherName = 'cp-1'): Promise<Undo> =>
  swapCertificate(node, new RegExp(`is forbidden.*${otherName}`), { commonName: `system:node:${otherName}` });

export const expiredCertificate = (node: KubeNode): Promise<Undo> =>
  swapCertificate(node, /expired/, { notBefore: daysFromNow(-366), notAfter: daysFromNow(-1) });

export const foreignCertificate = (node: KubeNode, authority: Authority): Promise<Undo> =>
  swapCertificate(node, /Unauthorized|system:anonymous/, {}, authority);

export async function noCni(node: KubeNode): Promise<Undo> {
  const config = node.host.readFile(paths.cniConfig);
  await node.host.exec(['rm', paths.cniConfig]);
  await node.becomes('False');
  return async () => {
    node.host.writeFile(paths.cniConfig, config);
    await node.ready();
  };
}

/** Restarts containerd in a broken way, then the kubelet, which ends for want of a runtime. */
async function breakRuntime(
  node: KubeNode,
  symptom: RegExp,
  broken: { config?: string; wrapper?: string[] },
): Promise<Undo> {
  const { containerd, host } = node;
  const { argv } = containerd;
  host.writeFile(paths.containerdConfig, broken.config ?? containerdConfig);
  containerd.argv = [...(broken.wrapper ?? []), ...argv];
  await restartUntil(containerd, symptom);
  await restartUntil(node.kubelet, /validate service connection/);
  return async () => {
    host.writeFile(paths.containerdConfig, containerdConfig);
    containerd.argv = argv;
    await restartUntil(containerd, /successfully booted/);
    await recover(node);
  };
}

/** In a user namespace, whose `user.max_inotify_instances` is its own. The machine's limit is never touched. */
export function inotifyExhausted(node: KubeNode): Promise<Undo> {
  const script = `echo 16 >/proc/sys/user/max_inotify_instances
    touch /run/watched # On an overlay, tail would poll.
    for i in $(seq 16); do
      tail -f /run/watched >/dev/null &
      until ls -l /proc/$!/fd | grep -q inotify; do sleep 0.01; done
    done
    exec "$@"`;
  const wrapper = ['unshare', '--user', '--map-root-user', 'sh', '-ec', script, 'sh'];
  return breakRuntime(node, /too many open files[^]*successfully booted/, { wrapper });
}

export const brokenContainerdConfig = (node: KubeNode): Promise<Undo> =>
  breakRuntime(node, /failed to load TOML/, {
    config: `${containerdConfig}\n[plugins."io.containerd.grpc.v1.cri".cni]\n  bin_dir = "/opt/cni/bin"\n`,
  });

export const criDisabled = (node: KubeNode): Promise<Undo> =>
  breakRuntime(node, /successfully booted/, {
    config: containerdConfig.replace('disabled_plugins = [', '$&"io.containerd.grpc.v1.cri", '),
  });

export async function diskPressure(node: KubeNode): Promise<Undo> {
  const free = await fullDisk(node.host, 100, '/var/lib/kubelet');
  await node.becomes('True', 'DiskPressure');
  return async () => {
    await free();
    await node.becomes('False', 'DiskPressure');
  };
}
