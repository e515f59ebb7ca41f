// Faults that take time away from a host or from one of its processes.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import type { Undo } from './undo.ts';

/** Freezes every process of a host again and again, as a hypervisor might, for ten minutes at most. */
export async function pausingHost(host: NamespaceHost, pauseMs = 2000, everyMs = 9000): Promise<Undo> {
  let end = Date.now() + 600_000;
  let thaw = () => {};
  void (async () => {
    while (Date.now() < end && !host.scope.stopped) {
      thaw = host.cgroups.limit(
        { file: 'freezer.state', value: 'FROZEN', lifted: 'THAWED' },
        { file: 'cgroup.freeze', value: '1', lifted: '0' },
      );
      await sleep(pauseMs);
      thaw();
      await sleep(everyMs - pauseMs, undefined, { ref: false });
    }
  })();
  return async () => {
    end = 0;
    thaw();
  };
}

/** Holds one process to that share of a core, as a container's limit does. Needs the cpu controller of cgroup v1. */
export async function throttledProcess(host: NamespaceHost, pid: number, percent: number): Promise<Undo> {
  const parent = host.cgroups.hierarchies.find(({ dir }) => existsSync(join(dir, 'cpu.cfs_quota_us')));
  if (!parent) throw new Error("This machine's cgroups have no cpu.cfs_quota_us");
  const group = `limited-${pid}`;
  mkdirSync(join(parent.dir, group));
  writeFileSync(join(parent.dir, group, 'cgroup.procs'), String(pid));
  const value = String(Math.round(percent * 1000));
  const lift = host.cgroups.limit({ file: join(group, 'cpu.cfs_quota_us'), value, lifted: '-1' });
  return async () => lift();
}

/** One process of that name, whose threads all compute, for ten minutes at most. */
export async function strayProcess(host: NamespaceHost, name: string, threads: number): Promise<Undo> {
  const script = `process.title = '${name}';
    const { Worker } = require('node:worker_threads');
    for (let n = 0; n < ${threads}; n++) new Worker('for (;;);', { eval: true }).on('online', () => console.log('busy'));
    setTimeout(() => process.exit(), 600000);`;
  const stray = host.spawn([process.execPath, '-e', script], { name });
  await stray.until(() => stray.log().split('busy').length > threads);
  return () => stray.kill();
}
