import type { FindingId } from '../../core/rule.ts';
import { signalsOf, type Block, type Section, type Signal } from '../../core/view.ts';
import type { LinkFacts } from '../../core/facts.ts';
import type { ClusterReport } from '../../core/report.ts';
import { thresholds } from './thresholds.ts';
import { bitRate, millis, number } from '../../core/format.ts';
import { known } from '../../core/words.ts';
import { flagged, type Cell, type Table } from '../../core/table.ts';
import { pairName } from './figures.ts';

interface Path {
  rtt: Cell;
  loss: Cell;
  retransmits: Cell;
  /** Throughput from the first master to the second, and the other way. */
  out: Cell;
  back: Cell;
}

function isMeasured(link: LinkFacts): boolean {
  return [link.ping, link.sockets, link.etcdRttMs, link.throughput].some((part) => part !== null);
}

function rttOf({ ping, sockets, etcdRttMs }: LinkFacts): number | null {
  return ping?.rttMs ?? sockets?.rttMs ?? etcdRttMs;
}

/** What is known of the path from one master to another. A pair that nobody tested has only nulls. */
function path(cluster: ClusterReport, from: string, to: string): Path {
  const link = cluster.links.find(({ a, b }) => (a === from && b === to) || (a === to && b === from));
  const { ping, sockets, throughput } = link ?? {};
  const { aToBBitsPerSecond: aToB, bToABitsPerSecond: bToA } = throughput ?? {};
  const rtt = link ? rttOf(link) : null;
  // A finding may rest on any one of a path's values, so only those that could be its evidence are marked.
  const mark = (text: string | null, id: FindingId, suspicious: boolean): Cell =>
    suspicious ? flagged(text, cluster, [id], [from, to]) : text;
  const share = (bad: number, all: number): Cell =>
    mark(`${number(bad)} of ${number(all)}`, 'peer-network-loss', bad > 0);
  const rate = (bits: number | null = null): Cell =>
    mark(known(bits, bitRate), 'peer-network-slow', (bits ?? 0) < thresholds.throughputMbits[0] * 1e6);
  return {
    rtt: mark(known(rtt, millis), 'peer-network-slow', (rtt ?? 0) >= thresholds.peerRttMs[0]),
    loss: ping ? share(ping.lost, ping.sent) : null,
    retransmits: sockets ? share(sockets.retransmits, sockets.segments) : null,
    out: rate(link?.a === from ? aToB : bToA),
    back: rate(link?.a === from ? bToA : aToB),
  };
}

function networkTable(cluster: ClusterReport): Table {
  return {
    head: ['Path', 'RTT', 'Pings lost', 'Resent', 'Throughput'],
    rows: cluster.links.map(({ a, b, throughput }) => {
      const { rtt, loss, retransmits } = path(cluster, a, b);
      return [pairName({ a, b }), rtt, loss, retransmits, known(throughput, slowerWay)];
    }),
  };
}

function slowerWay(throughput: NonNullable<LinkFacts['throughput']>): string {
  const rates = [throughput.aToBBitsPerSecond, throughput.bToABitsPerSecond].filter((rate) => rate !== null);
  return rates.length === 2 ? bitRate(Math.min(...rates)) : `${rates.map(bitRate).join('')} (one way)`;
}

const measures: [keyof Path, string][] = [
  ['rtt', 'Round trip'],
  ['loss', 'Pings lost'],
  ['retransmits', 'Segments resent'],
  ['out', 'Throughput'],
  ['back', 'Throughput back'],
];

/** Each pair once, so that a pair that nobody tested stands out as much as a bad one. */
function matrix(cluster: ClusterReport): Table {
  const hosts = [...new Set(cluster.links.flatMap(({ a, b }) => [a, b]))];
  const groups = hosts.slice(0, -1).map((from, row) => ({
    from,
    paths: hosts.slice(1).map((to, column) => (column < row ? undefined : path(cluster, from, to))),
  }));
  const shown = measures.filter(([key]) => groups.some(({ paths }) => paths.some((it) => it?.[key])));
  const unmeasured = measures.flatMap((it) => (shown.includes(it) || it[0] === 'back' ? [] : it[1]));
  return {
    head: ['To', ...hosts.slice(1)],
    rows: groups.flatMap(({ from, paths }) => [
      [`From ${from}`],
      ...shown.map(([key, label]) => [label, ...paths.map((it) => (it ? it[key] : ''))]),
    ]),
    notes: unmeasured.length > 0 ? [`Not measured on any path: ${unmeasured.join('; ')}.`] : [],
  };
}

export function networkSection(cluster: ClusterReport): Section {
  const label = 'Paths between the masters';
  const blocks: Block[] = [
    { only: 'page', label, table: matrix(cluster) },
    { only: 'terminal', label, table: networkTable(cluster) },
  ];
  return {
    id: 'network',
    title: 'Peer network',
    blocks: cluster.links.some(isMeasured) ? blocks : [],
    wide: cluster.links.length > 10,
  };
}

const link = signalsOf((report) => report.links, pairName);

export const networkSignals: Signal[] = [link('rttMs', rttOf, 'Peer round trip', millis, 2)];
