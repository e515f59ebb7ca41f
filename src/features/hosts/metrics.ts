import { each, ratio, seconds, type Metric } from '../../core/metric.ts';

const master = each((report) => report.masters, { host: (h) => h.name });
const program = each(
  (report) =>
    report.masters.flatMap(({ name, etcd, apiServer }) => [
      { host: name, name: 'etcd', facts: etcd },
      { host: name, name: 'apiserver', facts: apiServer },
    ]),
  { host: (p) => p.host, process: (p) => p.name },
);

export const masterMetrics: Metric[] = [
  master('master_memory_total_bytes', 'Installed memory', (h) => h.memory?.totalBytes),
  master('master_memory_available_bytes', 'Available memory', (h) => h.memory?.availableBytes),
  master(
    'master_major_faults_per_second',
    'Major page faults in the window',
    (h) => h.memory?.majorFaultsPerSecond,
  ),
  master('master_oom_kills_total', 'OOM kills since boot', (h) => h.memory?.oomKillsTotal),
  master('master_cpu_cores', 'CPU cores', (h) => h.cpu?.cores),
  master('master_disk_free_bytes', "Free space under etcd's data folder", (h) => h.disk?.freeBytes),
  master(
    'master_disk_size_bytes',
    "Size of the file system under etcd's data folder",
    (h) => h.disk?.totalBytes,
  ),
  master('master_clock_offset_seconds', "Its clock minus planeprobe's", (h) => seconds(h.clock?.offsetMs)),
  master('master_clock_uncertainty_seconds', 'How far off the clock offset may be', (h) =>
    seconds(h.clock?.uncertaintyMs),
  ),

  program(
    'process_resident_bytes',
    'Resident memory of etcd or the API server',
    (p) => p.facts?.residentBytes,
  ),
  program('process_anonymous_bytes', 'Anonymous part of the resident memory', (p) => p.facts?.anonymousBytes),
  program('process_file_bytes', 'File-backed part of the resident memory', (p) => p.facts?.fileBytes),
  program('process_cpu_ratio', 'Its CPU time, as a share of the window', (p) => ratio(p.facts?.cpuPercent)),
  program(
    'process_cpu_quota_cores',
    'The tightest CPU quota on its cgroup or one above',
    (p) => p.facts?.cpuQuota?.cores,
  ),
];
