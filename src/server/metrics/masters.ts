import type { ApiServerFacts } from '../../diagnosis/facts.ts';
import { bytesOfBits, each, oneOf, ratio, reported, seconds, timestamp } from './metric.ts';
import type { Metric } from './metric.ts';

const apiServerStates: ApiServerFacts['state'][] = ['up', 'not-ready', 'down', 'unknown'];

const master = each((report) => report.masters, { host: (h) => h.name });
const link = each((report) => report.links, { a: (l) => l.a, b: (l) => l.b });
const api = each((report) => report.apiServers, { apiserver: (s) => s.subject });
const certificate = each((report) => report.certificates, { subject: (c) => c.subject, name: (c) => c.name });
const program = each(
  (report) =>
    report.masters.flatMap(({ name, etcd, apiServer }) => [
      { host: name, name: 'etcd', facts: etcd },
      { host: name, name: 'apiserver', facts: apiServer },
    ]),
  { host: (p) => p.host, process: (p) => p.name },
);

// prettier-ignore
export const masterMetrics: Metric[] = [
  master('master_memory_total_bytes', 'Installed memory', (h) => h.memory?.totalBytes),
  master('master_memory_available_bytes', 'Available memory', (h) => h.memory?.availableBytes),
  master('master_memory_pressure_ratio', 'Share of the window stalled on memory', (h) => ratio(h.memory?.pressurePercent)),
  master('master_major_faults_per_second', 'Major page faults in the window', (h) => h.memory?.majorFaultsPerSecond),
  master('master_oom_kills_total', 'OOM kills since boot', (h) => h.memory?.oomKillsTotal),
  master('master_cpu_cores', 'CPU cores', (h) => h.cpu?.cores),
  master('master_cpu_pressure_ratio', 'Share of the window stalled on CPU', (h) => ratio(h.cpu?.pressurePercent)),
  master('master_cpu_steal_ratio', 'Share of CPU time that the hypervisor took', (h) => ratio(h.cpu?.stealPercent)),
  master('master_disk_free_bytes', "Free space under etcd's data folder", (h) => h.disk?.freeBytes),
  master('master_disk_size_bytes', "Size of the file system under etcd's data folder", (h) => h.disk?.totalBytes),
  master('master_clock_offset_seconds', "Its clock minus planeprobe's", (h) => seconds(h.clock?.offsetMs)),
  master('master_clock_uncertainty_seconds', 'How far off the clock offset may be', (h) => seconds(h.clock?.uncertaintyMs)),

  program('process_resident_bytes', 'Resident memory of etcd or the API server', (p) => p.facts?.residentBytes),
  program('process_anonymous_bytes', 'Anonymous part of the resident memory', (p) => p.facts?.anonymousBytes),
  program('process_file_bytes', 'File-backed part of the resident memory', (p) => p.facts?.fileBytes),
  program('process_major_faults_per_second', 'Its major page faults in the window', (p) => p.facts?.majorFaultsPerSecond),
  program('process_cpu_ratio', 'Its CPU time, as a share of the window', (p) => ratio(p.facts?.cpuPercent)),
  program('process_cpu_wait_ratio', 'Time its threads waited for a CPU, as a share of the window', (p) => ratio(p.facts?.cpuWaitPercent)),

  link('peer_ping_packets', 'Pings sent between two masters in the window, both ways', (l) => l.ping?.sent),
  link('peer_loss_ratio', 'Share of pings lost in the window', (l) => ratio(l.ping?.lossPercent)),
  link('peer_loss_bound_ratio', 'The true loss is below this, with 95% confidence', (l) => ratio(l.ping?.lossBoundPercent)),
  link('peer_rtt_seconds', 'Mean round trip of pings in the window', (l) => seconds(l.ping?.rttMs)),
  link('peer_rtt_max_seconds', 'Longest round trip of pings in the window', (l) => seconds(l.ping?.maxMs)),
  link('peer_jitter_seconds', 'Jitter of pings in the window', (l) => seconds(l.ping?.jitterMs)),
  link('peer_socket_segments', "Segments sent on etcd's peer sockets in the window", (l) => l.sockets?.segments),
  link('peer_socket_retransmits', 'Segments retransmitted on the peer sockets in the window', (l) => l.sockets?.retransmits),
  link('peer_socket_rtt_seconds', 'Round trip of the peer sockets', (l) => seconds(l.sockets?.rttMs)),
  link('peer_etcd_rtt_seconds', "Round trip by etcd's own peer probe", (l) => seconds(l.etcdRttMs)),
  reported('peer_throughput_bytes_per_second', 'The latest iperf3 result', ['from', 'to'], (r) =>
    r.links.flatMap(({ a, b, throughput }) => [
      [{ from: a, to: b }, bytesOfBits(throughput?.aToBBitsPerSecond)],
      [{ from: b, to: a }, bytesOfBits(throughput?.bToABitsPerSecond)],
    ]),
  ),

  api('apiserver_up', '1 if it is ready, 0 if not ready or down; absent if it could not be asked', (s) => (s.state === 'unknown' ? null : s.state === 'up')),
  reported('apiserver_state', "1 for the API server's state: up, not-ready, down or unknown", ['apiserver', 'state'], (r) =>
    r.apiServers.flatMap((s) => oneOf('state', apiServerStates, s.state, { apiserver: s.subject })),
  ),
  api('apiserver_reads', 'Small reads tried in the window', (s) => s.reads?.count),
  api('apiserver_reads_failed', 'Reads in the window that failed', (s) => s.reads?.failed),
  api('apiserver_reads_slow', 'Reads in the window that failed or were slow', (s) => s.reads?.slow),
  api('apiserver_read_p50_seconds', 'Median of the answered reads in the window', (s) => seconds(s.reads?.p50Ms)),
  api('apiserver_read_max_seconds', 'Longest answered read in the window', (s) => seconds(s.reads?.maxMs)),
  api('apiserver_restarts_total', 'Restarts of its pod, as kubectl shows them', (s) => s.restartsTotal),
  api('apiserver_start_timestamp_seconds', 'When it started', (s) => timestamp(s.startedAt)),
  reported('apiserver_last_restart_timestamp_seconds', 'When it last restarted, and why', ['apiserver', 'reason'], (r) =>
    r.apiServers.map((s) => [{ apiserver: s.subject, reason: s.lastRestartReason ?? '' }, timestamp(s.lastRestartAt)]),
  ),

  certificate('certificate_expiry_timestamp_seconds', 'When each certificate expires', (c) => timestamp(c.expiresAt)),
];
