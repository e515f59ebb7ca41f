// Gives lines of /proc the names of node_exporter's series, so that one declaration serves SSH and a Prometheus.
import type { Sample } from '../../../core/mapping.ts';

/** USER_HZ is 100 on every architecture that Kubernetes runs on. */
export const ticksPerSecond = 100;

const single = [
  ['node_time_seconds', /^clock:(?<value>\d+\.\d+)$/m, 1],
  ['node_memory_MemTotal_bytes', /^meminfo:MemTotal:\s+(?<value>\d+)/m, 1024],
  ['node_memory_MemAvailable_bytes', /^meminfo:MemAvailable:\s+(?<value>\d+)/m, 1024],
  ['node_vmstat_oom_kill', /^vmstat:oom_kill (?<value>\d+)/m, 1],
  ['node_vmstat_pgmajfault', /^vmstat:pgmajfault (?<value>\d+)/m, 1],
  ['node_pressure_memory_waiting_seconds_total', /^pressure\/memory:some .* total=(?<value>\d+)/m, 1e-6],
  ['node_pressure_cpu_waiting_seconds_total', /^pressure\/cpu:some .* total=(?<value>\d+)/m, 1e-6],
  ['node_pressure_io_waiting_seconds_total', /^pressure\/io:some .* total=(?<value>\d+)/m, 1e-6],
  ['node_nf_conntrack_entries', /nf_conntrack_count:(?<value>\d+)/, 1],
  ['node_nf_conntrack_entries_limit', /nf_conntrack_max:(?<value>\d+)/, 1],
] as const;

/** net/snmp and net/netstat have a line of names, and then one of values. */
function tableSamples(text: string, protocol: string): Sample[] {
  const lines = text.match(new RegExp(`(?<=^net/\\w+:${protocol}: ).*`, 'gm')) ?? [];
  const [names = [], values = []] = lines.map((line) => line.split(' '));
  return names.map((name, index) => ({
    name: `node_netstat_${protocol}_${name}`,
    labels: {},
    value: Number(values[index]),
  }));
}

/** Of all cores together. The columns for guests, which follow, are part of `user`. */
function cpuSamples(text: string): Sample[] {
  const ticks = /^stat:cpu +(?<ticks>.*)/m.exec(text)?.groups?.ticks?.split(' ') ?? [];
  return ['user', 'nice', 'system', 'idle', 'iowait', 'irq', 'softirq', 'steal'].map((mode, index) => ({
    name: 'node_cpu_seconds_total',
    labels: { mode },
    value: Number(ticks[index]) / ticksPerSecond,
  }));
}

export function kernelSamples(text: string): Sample[] {
  const samples = [
    ...single.map(([name, pattern, scale]) => ({
      name,
      labels: {},
      value: Number(pattern.exec(text)?.groups?.value) * scale,
    })),
    ...cpuSamples(text),
    ...tableSamples(text, 'Tcp'),
    ...tableSamples(text, 'TcpExt'),
  ];
  return samples.filter(({ value }) => Number.isFinite(value));
}
