import type { ApiServerFacts, LinkFacts, MasterFacts, MemberFacts } from '../diagnosis/facts.ts';
import type { ClusterReport } from '../diagnosis/report.ts';
import type { Signal } from './types.ts';

export type Reading = [signal: Signal, subject: string, value: number];
type Read<T> = (item: T) => number | null | undefined;

function of<T>(
  items: T[],
  subject: (item: T) => string,
  signals: Partial<Record<Signal, Read<T>>>,
): Reading[] {
  return (Object.entries(signals) as [Signal, Read<T>][]).flatMap(([signal, read]) =>
    items.flatMap((item): Reading[] => {
      const value = read(item) ?? NaN;
      return Number.isFinite(value) ? [[signal, subject(item), value]] : [];
    }),
  );
}

/** What one round adds to the charts. */
export function readingsOf(report: ClusterReport, writesPerSecond: number | null): Reading[] {
  return [
    ...of<MemberFacts>(report.members, (member) => member.name, {
      readMs: (member) => member.reads?.maxMs,
      slowRequestsPerMinute: (member) => member.slowRequestsPerMinute,
      fsyncMs: (member) => member.fsync?.meanMs,
      commitMs: (member) => member.commit?.meanMs,
      dbSizeBytes: (member) => member.dbSizeBytes,
      dbSizeInUseBytes: (member) => member.dbSizeInUseBytes,
      quotaBytes: (member) => member.quotaBytes,
    }),
    ...of<ApiServerFacts>(report.apiServers, (server) => server.subject, {
      apiReadMs: (server) => server.reads?.maxMs,
    }),
    ...of<MasterFacts>(report.masters, (master) => master.name, {
      memoryAvailableBytes: (master) => master.memory?.availableBytes,
      etcdResidentBytes: (master) => master.etcd?.residentBytes,
      apiServerResidentBytes: (master) => master.apiServer?.residentBytes,
      etcdCpuWaitPercent: (master) => master.etcd?.cpuWaitPercent,
    }),
    ...of<LinkFacts>(report.links, ({ a, b }) => `${a} – ${b}`, {
      rttMs: (link) => link.ping?.rttMs ?? link.sockets?.rttMs ?? link.etcdRttMs,
      lossPercent: (link) => link.ping?.lossPercent,
      retransmitPercent: ({ sockets }) => sockets && (100 * sockets.retransmits) / sockets.segments,
    }),
    ...of([report], ({ name }) => name, { writesPerSecond: () => writesPerSecond }),
  ];
}

/** A point of one series: its value, and how many readings went into it. */
export type Point = [signal: Signal, subject: string, value: number, readings: number];

export function merge(points: Point[], readings: Reading[]): Point[] {
  const merged = new Map(points.map((point) => [`${point[0]} ${point[1]}`, point]));
  for (const [signal, subject, value] of readings) {
    const key = `${signal} ${subject}`;
    const [, , old, count] = merged.get(key) ?? [signal, subject, value, 0];
    // Six digits are more than a chart shows, and make a row half the size.
    merged.set(key, [signal, subject, Number(combine(signal, old, count, value).toPrecision(6)), count + 1]);
  }
  return [...merged.values()];
}

function combine(signal: Signal, old: number, count: number, value: number): number {
  if (signal === 'writesPerSecond') return old + (value - old) / (count + 1);
  return signal === 'memoryAvailableBytes' ? Math.min(old, value) : Math.max(old, value);
}
