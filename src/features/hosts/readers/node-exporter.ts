import { MetricsPage } from '../../../parse/prometheus.ts';
import type { Value } from '../../../core/observation.ts';
import type { Vitals } from './vitals.ts';

const prefixes = [
  'node_(?:memory_Mem|pressure_|vmstat_|cpu_seconds|filesystem_(?:avail|size)|time_seconds|uname)',
];

/** The file system with the longest mount point that holds `path`. */
function diskUnder(page: MetricsPage, path: string): Value<'host-disk'> | null {
  const nearest = (name: string): number | undefined =>
    page
      .all(name)
      .map(({ labels, value }) => ({ mount: `${labels.mountpoint ?? '?'}/`.replace('//', '/'), value }))
      .filter(({ mount }) => `${path}/`.startsWith(mount))
      .sort((a, b) => b.mount.length - a.mount.length)[0]?.value;
  const [freeBytes, totalBytes] = [
    nearest('node_filesystem_avail_bytes'),
    nearest('node_filesystem_size_bytes'),
  ];
  return freeBytes === undefined || !totalBytes ? null : { path, freeBytes, totalBytes };
}

export function readNodeExporter(
  text: string,
  dataDir: string | undefined,
): Vitals & { disk: Value<'host-disk'> | null } {
  const page = new MetricsPage(text, prefixes);
  const totalBytes = page.value('node_memory_MemTotal_bytes');
  const steal = page.all('node_cpu_seconds_total').filter(({ labels }) => labels.mode === 'steal');
  const clock = page.value('node_time_seconds');
  return {
    hostname: page.all('node_uname_info')[0]?.labels.nodename ?? null,
    clockMs: clock === null ? null : clock * 1000,
    memory: totalBytes
      ? {
          totalBytes,
          availableBytes: page.value('node_memory_MemAvailable_bytes'),
          pressureSeconds: page.value('node_pressure_memory_waiting_seconds_total'),
          oomKills: page.value('node_vmstat_oom_kill'),
          majorFaults: page.value('node_vmstat_pgmajfault'),
        }
      : null,
    cpu: {
      cores: steal.length || null,
      pressureSeconds: page.value('node_pressure_cpu_waiting_seconds_total'),
      stealSeconds: steal.length > 0 ? steal.reduce((sum, { value }) => sum + value, 0) : null,
      totalSeconds: page.value('node_cpu_seconds_total'),
    },
    processes: [],
    disk: dataDir === undefined ? null : diskUnder(page, dataDir),
  };
}
