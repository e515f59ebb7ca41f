import { readFileSync } from 'node:fs';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import type { Undo } from './undo.ts';

/** Limits writes to the disk under /var/lib/etcd, in operations or bytes a second. */
export async function throttleDisk(host: NamespaceHost, unit: 'iops' | 'bps', limit: number): Promise<Undo> {
  const device = (await host.exec(['mountpoint', '--fs-devno', '/var/lib/etcd'])).stdout.trim();
  const rate = Math.round(limit);
  const lift = host.cgroups.limit(
    { file: `blkio.throttle.write_${unit}_device`, value: `${device} ${rate}`, lifted: `${device} 0` },
    { file: 'io.max', value: `${device} w${unit}=${rate}`, lifted: `${device} w${unit}=max` },
  );
  return async () => lift();
}

/** Shows only while etcd writes, so add `steadyWrites` or an API server. */
export const slowDisk = (host: NamespaceHost, iops = 10): Promise<Undo> => throttleDisk(host, 'iops', iops);

/** Leaves that much room on one of the host's own disks. */
export async function fullDisk(
  host: NamespaceHost,
  freeMegabytes = 50,
  disk: '/var/lib/etcd' | '/var/lib/kubelet' = '/var/lib/etcd',
): Promise<Undo> {
  const ballast = `${disk}/ballast`;
  await host.exec(`mountpoint ${disk}
    free=$(df --output=avail -B1 ${disk} | tail -1)
    fallocate -l $((free - ${Math.round(freeMegabytes * 1e6)})) ${ballast}`);
  return async () => void (await host.exec(['rm', ballast]));
}

/** Gives a host that share of one core, and busy processes to compete for it. The quota spares the other hosts. */
export async function starveCpu(host: NamespaceHost, percent = 25, hogs = 8): Promise<Undo> {
  const script = `for i in $(seq ${hogs}); do timeout 900 sh -c 'while :; do :; done' & done; echo busy; sleep 900`;
  const busy = host.spawn(['sh', '-c', script], { name: `hogs-${Date.now()}` });
  const quota = String(Math.round(percent * 1000));
  await busy.until(() => busy.log().includes('busy'), { intervalMs: 10 });
  const lift = host.cgroups.limit(
    { file: 'cpu.cfs_quota_us', value: quota, lifted: '-1' },
    { file: 'cpu.max', value: quota, lifted: 'max' },
  );
  return async () => {
    lift();
    await busy.kill();
  };
}

/** Staged: only the text of /proc/meminfo changes, and the host is no shorter of memory than before. */
export function stageMemory(
  host: NamespaceHost,
  { totalMiB = 7680, availableMiB = 300 } = {},
): Promise<Undo> {
  const mebibytes: Record<string, number> = {
    MemTotal: totalMiB,
    MemAvailable: availableMiB,
    MemFree: availableMiB * 0.4,
    Cached: availableMiB * 0.6,
    Buffers: 0,
    Shmem: 0,
    SReclaimable: 0,
  };
  const text = readFileSync('/proc/meminfo', 'utf8').replace(/^(\w+):.*/gm, (line, name: string) => {
    const value = mebibytes[name];
    return value === undefined
      ? line
      : `${`${name}:`.padEnd(16)}${String(Math.round(value * 1024)).padStart(8)} kB`;
  });
  return host.stage('/proc/meminfo', text);
}
