// Gives lines of /proc the names of node_exporter's series, so that one declaration serves SSH and a Prometheus.
import type { Sample } from '../../../core/mapping.ts';

const single = [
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

export function kernelSamples(text: string): Sample[] {
  const samples = [
    ...single.map(([name, pattern, scale]) => ({
      name,
      labels: {},
      value: Number(pattern.exec(text)?.groups?.value) * scale,
    })),
    ...tableSamples(text, 'Tcp'),
    ...tableSamples(text, 'TcpExt'),
  ];
  return samples.filter(({ value }) => Number.isFinite(value));
}
