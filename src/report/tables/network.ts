import type { LinkFacts } from '../../diagnosis/facts.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import { defaultThresholds } from '../../diagnosis/thresholds.ts';
import { bitRate, millis, number } from '../../text/format.ts';
import { known } from '../words.ts';
import { flagged } from './table.ts';
import type { Cell, Table } from './table.ts';

export interface Path {
  rtt: Cell;
  loss: Cell;
  retransmits: Cell;
  /** Throughput from the first master to the second, and the other way. */
  out: Cell;
  back: Cell;
}

export function isMeasured(link: LinkFacts): boolean {
  return [link.ping, link.sockets, link.etcdRttMs, link.throughput].some((part) => part !== null);
}

/** What is known of the way from one master to another. A pair that nobody tested has only nulls. */
export function path(cluster: ClusterReport, from: string, to: string): Path {
  const link = cluster.links.find(({ a, b }) => (a === from && b === to) || (a === to && b === from));
  const { ping, sockets, throughput } = link ?? {};
  const { aToBBitsPerSecond: aToB, bToABitsPerSecond: bToA } = throughput ?? {};
  const rtt = ping?.rttMs ?? sockets?.rttMs ?? link?.etcdRttMs ?? null;
  // A finding may rest on any one of a path's values, so only those that could be its evidence are marked.
  const mark = (text: string | null, id: string, suspicious: boolean): Cell =>
    suspicious ? flagged(text, cluster, [id], [from, to]) : text;
  const share = (bad: number, all: number): Cell =>
    mark(`${number(bad)} of ${number(all)}`, 'peer-network-loss', bad > 0);
  const rate = (bits: number | null = null): Cell =>
    mark(known(bits, bitRate), 'peer-network-slow', (bits ?? 0) < defaultThresholds.throughputMbits * 1e6);
  return {
    rtt: mark(known(rtt, millis), 'peer-network-slow', (rtt ?? 0) >= defaultThresholds.peerRttMs),
    loss: ping ? share(ping.lost, ping.sent) : null,
    retransmits: sockets ? share(sockets.retransmits, sockets.segments) : null,
    out: rate(link?.a === from ? aToB : bToA),
    back: rate(link?.a === from ? bToA : aToB),
  };
}

export function networkTable(cluster: ClusterReport): Table {
  const links = cluster.links.some(isMeasured) ? cluster.links : [];
  return {
    head: ['Path', 'RTT', 'Pings lost', 'Resent', 'Throughput'],
    rows: links.map(({ a, b, throughput }) => {
      const { rtt, loss, retransmits } = path(cluster, a, b);
      return [`${a} – ${b}`, rtt, loss, retransmits, known(throughput, slowerWay)];
    }),
  };
}

function slowerWay(throughput: NonNullable<LinkFacts['throughput']>): string {
  const rates = [throughput.aToBBitsPerSecond, throughput.bToABitsPerSecond].filter((rate) => rate !== null);
  return rates.length === 2 ? bitRate(Math.min(...rates)) : `${rates.map(bitRate).join('')} (one way)`;
}
