import { posix } from 'node:path';
import type { Value } from '../core/observation.ts';
import type { HostReport } from './host-report.ts';

type NodeHost = Value<'node-host'>;

/** Reads the `node-state` verb. */
export function readHostState(report: HostReport): NodeHost {
  const words = (word: string): string[] | null => report.last(word)?.split(' ').filter(Boolean) ?? null;
  const root = report.last('uid') === '0';
  const processes = report.all('process');
  const cniDir = report.last('cni');
  const inotify = Number(report.last('inotify'));
  const [active, enabled] = words('kubelet-unit') ?? [];
  return {
    ...(active && enabled && { kubeletUnit: { active, enabled } }),
    // With hidepid, an ordinary account sees none of them.
    processes: root || processes.length > 0 ? processes : null,
    swaps: words('swaps'),
    // Masking a swap unit is a lasting way to overrule fstab.
    bootSwaps: report.has('swap-masked') ? [] : words('fstab'),
    kubelet: report.has('kubelet-config')
      ? {
          failSwapOn: !report.all('failSwapOn').includes('false'),
          cgroupDriver: report.last('cgroupDriver') ?? null,
        }
      : null,
    sysctls: sysctlsOf(report),
    inotifyInstances: root && Number.isFinite(inotify) ? inotify : null,
    cni: cniDir === undefined ? null : { dir: cniDir, configs: report.all('cni-config').slice(0, 20) },
    runtimeConfig: runtimeConfigOf(report),
    disks: report.all('disk').flatMap((line) => {
      const { path, total, free } = /^(?<path>\S+) (?<total>\d+) (?<free>\d+)$/.exec(line)?.groups ?? {};
      return path ? [{ path, totalBytes: Number(total) * 1024, freeBytes: Number(free) * 1024 }] : [];
    }),
  };
}

function runtimeConfigOf(report: HostReport): NodeHost['runtimeConfig'] {
  const error = report.last('containerd-error') ?? null;
  if (error === null && !report.has('containerd-config')) return null;
  const drivers = report.all('systemd-cgroup');
  const systemdCgroup = drivers.length > 0 ? drivers.includes('true') : null;
  return { error, criDisabled: report.has('cri-disabled'), systemdCgroup };
}

/** On a host, the two names of an inotify limit are one value. */
const sameAs: Record<string, string> = {
  'user.max_inotify_instances': 'fs.inotify.max_user_instances',
  'user.max_inotify_watches': 'fs.inotify.max_user_watches',
};

/** As at boot: files apply by name whatever their folder, /etc hides a vendor's of the same name, and the last wins. */
function sysctlsOf(report: HostReport): NodeHost['sysctls'] {
  const rank = (file: string): string => (file === '/etc/sysctl.conf' ? '\uffff' : posix.basename(file));
  const files = new Map(report.all('sysctl-file').map((file) => [rank(file), file]));
  const settings = report.under('sysctl-file', 'sysctl-boot');
  const boot = new Map<string, { value: number; file: string }>();
  for (const name of [...files.keys()].sort()) {
    for (const { heading: file, rest } of settings.filter(({ heading }) => heading === files.get(name))) {
      const [key = '', value] = rest.split(' ');
      boot.set(sameAs[key] ?? key, { value: Number(value), file });
    }
  }

  const sysctls = new Map<string, NodeHost['sysctls'][number]>();
  for (const line of report.all('sysctl')) {
    const { key, value } = /^(?<key>\S+) (?<value>\d+)$/.exec(line)?.groups ?? {};
    if (!key) continue;
    const name = sameAs[key] ?? key;
    // In a user namespace they differ, and the lower one binds.
    if (Number(value) >= (sysctls.get(name)?.running ?? Infinity)) continue;
    sysctls.set(name, { key, running: Number(value), boot: boot.get(name) ?? null });
  }
  return [...sysctls.values()];
}
