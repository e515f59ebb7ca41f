import { bytesOfBits, each, ratio, reported, seconds, type Metric } from '../../core/metric.ts';

const link = each((report) => report.links, { a: (l) => l.a, b: (l) => l.b });

export const networkMetrics: Metric[] = [
  link('peer_ping_packets', 'Pings sent between two masters in the window, both ways', (l) => l.ping?.sent),
  link('peer_loss_bound_ratio', 'The true loss is below this, with 95% confidence', (l) =>
    ratio(l.ping?.lossBoundPercent),
  ),
  link('peer_rtt_max_seconds', 'Longest round trip of pings in the window', (l) => seconds(l.ping?.maxMs)),
  link('peer_jitter_seconds', 'Jitter of pings in the window', (l) => seconds(l.ping?.jitterMs)),
  link(
    'peer_socket_segments',
    "Segments sent on etcd's peer sockets in the window",
    (l) => l.sockets?.segments,
  ),
  link(
    'peer_socket_retransmits',
    'Segments retransmitted on the peer sockets in the window',
    (l) => l.sockets?.retransmits,
  ),
  link('peer_socket_rtt_seconds', 'Round trip of the peer sockets', (l) => seconds(l.sockets?.rttMs)),
  link('peer_etcd_rtt_seconds', "Round trip by etcd's own peer probe", (l) => seconds(l.etcdRttMs)),
  reported('peer_throughput_bytes_per_second', 'The latest iperf3 result', ['from', 'to'], (r) =>
    r.links.flatMap(({ a, b, throughput }) => [
      [{ from: a, to: b }, bytesOfBits(throughput?.aToBBitsPerSecond)],
      [{ from: b, to: a }, bytesOfBits(throughput?.bToABitsPerSecond)],
    ]),
  ),
];
