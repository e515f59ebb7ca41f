import type { Mapping, Sample } from '../../../core/mapping.ts';
import type { Value } from '../../../core/observation.ts';
import { Metrics } from '../../../parse/prometheus.ts';

const nodeExporterFamilies = [
  'node_memory_MemTotal_bytes',
  'node_memory_MemAvailable_bytes',
  'node_pressure_memory_waiting_seconds_total',
  'node_pressure_cpu_waiting_seconds_total',
  'node_vmstat_oom_kill',
  'node_vmstat_pgmajfault',
  'node_cpu_seconds_total',
  'node_filesystem_avail_bytes',
  'node_filesystem_size_bytes',
  'node_time_seconds',
  'node_uname_info',
] as const;

type Page = Metrics<(typeof nodeExporterFamilies)[number]>;

export interface HostPage {
  hostname: string | null;
  clockMs: number | null;
  memory: Value<'host-memory'> | null;
  cpu: Value<'host-cpu'>;
  /** Undefined if no folder was asked for. */
  disk: Value<'host-disk'> | null | undefined;
  samples: readonly Sample[];
}

/** The file system with the longest mount point that holds `path`. */
function diskUnder(page: Page, path: string): Value<'host-disk'> | null {
  const [size] = page
    .series('node_filesystem_size_bytes')
    .filter(({ labels }) => `${path}/`.startsWith(`${labels.mountpoint ?? '?'}/`.replace('//', '/')))
    .sort((a, b) => (b.labels.mountpoint?.length ?? 0) - (a.labels.mountpoint?.length ?? 0));
  const freeBytes = page.sum('node_filesystem_avail_bytes', size?.labels);
  return size?.value && freeBytes !== null ? { path, freeBytes, totalBytes: size.value } : null;
}

/** One host's samples, all or some of them. */
export function mapNodeExporter(samples: readonly Sample[], dataDir?: string): HostPage {
  const page: Page = new Metrics(samples);
  const totalBytes = page.sum('node_memory_MemTotal_bytes');
  return {
    hostname: page.series('node_uname_info')[0]?.labels.nodename ?? null,
    clockMs: page.time('node_time_seconds'),
    memory: totalBytes
      ? {
          totalBytes,
          availableBytes: page.sum('node_memory_MemAvailable_bytes'),
          pressureSeconds: page.sum('node_pressure_memory_waiting_seconds_total'),
          oomKills: page.sum('node_vmstat_oom_kill'),
          majorFaults: page.sum('node_vmstat_pgmajfault'),
        }
      : null,
    cpu: {
      cores: page.series('node_cpu_seconds_total', { mode: 'steal' }).length || null,
      pressureSeconds: page.sum('node_pressure_cpu_waiting_seconds_total'),
      stealSeconds: page.sum('node_cpu_seconds_total', { mode: 'steal' }),
      totalSeconds: page.sum('node_cpu_seconds_total'),
    },
    disk: dataDir === undefined ? undefined : diskUnder(page, dataDir),
    samples,
  };
}

export const nodeMapping: Mapping = {
  server: 'node',
  families: nodeExporterFamilies,
  map: (samples) => {
    const { memory, cpu } = mapNodeExporter(samples);
    return { 'host-memory': memory, 'host-cpu': cpu.totalSeconds ? cpu : null };
  },
};
