import type { LinkFacts } from '../../diagnosis/facts.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import { bitRate, millis, number } from '../../text/format.ts';
import { known } from '../words.ts';
import { flagged } from './table.ts';
import type { Cell, Table } from './table.ts';

export interface Path {
  rtt: Cell;
  loss: Cell;
  retransmits: Cell;
  /** Throughput from the first master to the second, and the other way. */
  out: string | null;
  back: string | null;
}

export function isMeasured(link: LinkFacts): boolean {
  return [link.ping, link.sockets, link.etcdRttMs, link.throughput].some((part) => part !== null);
}

/** What is known of the way from one master to another. A pair that nobody tested has only nulls. */
export function path(cluster: ClusterReport, from: string, to: string): Path {
  const link = cluster.links.find(({ a, b }) => (a === from && b === to) || (a === to && b === from));
  const { ping, sockets, throughput } = link ?? {};
  const { aToBBitsPerSecond: aToB, bToABitsPerSecond: bToA } = throughput ?? {};
  const mark = (text: string | null, id: string): Cell => flagged(text, cluster, [id], [from, to]);
  // A loss finding may rest on either count, and a count of zero is not its evidence.
  const share = (bad: number, all: number): Cell => {
    const text = `${number(bad)} of ${number(all)}`;
    return bad > 0 ? mark(text, 'peer-network-loss') : text;
  };
  return {
    rtt: mark(known(ping?.rttMs ?? sockets?.rttMs ?? link?.etcdRttMs, millis), 'peer-network-slow'),
    loss: ping ? share(ping.lost, ping.sent) : null,
    retransmits: sockets ? share(sockets.retransmits, sockets.segments) : null,
    out: known(link?.a === from ? aToB : bToA, bitRate),
    back: known(link?.a === from ? bToA : aToB, bitRate),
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
  const rates = Object.values(throughput).filter((rate) => rate !== null);
  return rates.length === 2 ? bitRate(Math.min(...rates)) : `${rates.map(bitRate).join('')} (one way)`;
}
