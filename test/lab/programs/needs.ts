import { spawnSync } from 'node:child_process';
import { isRoot, type Program } from './catalog.ts';
import { findProgram } from './find.ts';
import { noteSkip } from './skipped.ts';

const groups = {
  /** What `startLab()` takes by default. */
  lab: ['etcd', 'etcdctl', 'openssl', 'ps'],
  /** What `startHostLab()` and its faults take. */
  hosts: [
    'lab',
    'root',
    'ip',
    'nft',
    'ping',
    'ss',
    'curl',
    'sshd',
    'ssh-keygen',
    'mkfs.ext4',
    'vde_switch',
    'wirefilter',
  ],
  /** What `startNodeLab()` takes. */
  nodes: ['hosts', 'kube-apiserver', 'kubectl', 'kubelet', 'containerd', 'runc', 'cni-plugins', 'busybox'],
  /** What `startKubeadmLab()` takes. */
  cluster: [
    'hosts',
    'systemd',
    'dbus',
    'iptables',
    'haproxy',
    'containerd',
    'runc',
    'cni-plugins',
    'busybox',
    'etcd@3.5-late',
    'kubeadm',
    'kubectl',
    'helm',
  ],
} as const;

export type Need = Program | 'root' | keyof typeof groups;

const isGroup = (need: Need): need is keyof typeof groups => need in groups;

/** One line for each need that is not met, saying how to meet it. */
export function unmet(...wanted: Need[]): string[] {
  const lines = wanted.flatMap((need): string[] => {
    if (isGroup(need)) return unmet(...groups[need]);
    if (need === 'root') {
      // Root in an unprivileged container is not enough.
      const able = isRoot && spawnSync('unshare', ['--net', '--mount', 'true']).status === 0;
      return able ? [] : ['root is missing: run as root on Linux, with the right to make namespaces'];
    }
    const found = findProgram(need);
    return found instanceof Error ? [found.message] : [];
  });
  return [...new Set(lines)];
}

/** For `describe.runIf(needs(...))`. The run ends with why it skipped. With CI=true it throws, so that CI cannot pass by skipping. */
export function needs(...wanted: Need[]): boolean {
  const lines = unmet(...wanted);
  if (lines.length === 0) return true;
  const message = `tests that need ${wanted.join(', ')}\n${lines.map((line) => `  ${line}\n`).join('')}`;
  if (process.env.CI === 'true') throw new Error(`CI must not skip ${message}`);
  noteSkip(lines);
  return false;
}
