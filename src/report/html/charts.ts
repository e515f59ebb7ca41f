import type { ClusterReport } from '../../diagnosis/report.ts';
import type { HistoryView, Signal } from '../../history/types.ts';
import { bytes, millis, number, percent } from '../../text/format.ts';
import type { Chart, Line } from './chart.ts';

type Spec = [signal: Signal, title: string, format: Chart['format'], floor: number];

/** What a slow control plane is first asked about. The database's chart joins them. */
const first: Spec[] = [
  ['readMs', 'etcd read', millis, 20],
  ['apiReadMs', 'API read', millis, 50],
  ['slowRequestsPerMinute', 'Slow requests a minute', number, 10],
  ['fsyncMs', 'WAL fsync', millis, 10],
  ['memoryAvailableBytes', 'Memory available', bytes, 1e9],
  ['rttMs', 'Peer round trip', millis, 2],
  ['lossPercent', 'Pings lost', percent, 2],
];

const further: Spec[] = [
  ['commitMs', 'Backend commit', millis, 20],
  ['retransmitPercent', 'Peer segments resent', percent, 2],
  ['etcdResidentBytes', 'etcd resident memory', bytes, 1e8],
  ['apiServerResidentBytes', 'API server resident memory', bytes, 1e8],
  ['etcdCpuWaitPercent', 'etcd CPU wait', percent, 20],
  ['writesPerSecond', 'Writes a second', number, 10],
];

export function chartsOf(view: HistoryView, cluster: ClusterReport): { first: Chart[]; further: Chart[] } {
  const drawn = ([signal, title, format, floor]: Spec): Chart => {
    const series = view.series.filter((item) => item.signal === signal);
    // A master keeps its line's look from chart to chart, under its member's name or its own.
    const own = series.map(({ subject }) =>
      cluster.members.findIndex((it) => [it.name, it.subject].includes(subject)),
    );
    const lines = series.map(({ subject, values }, index) => ({
      label: subject,
      values,
      style: own.includes(-1) ? index : (own[index] ?? index),
    }));
    return { title, lines, format, floor, worst: signal === 'memoryAvailableBytes' ? 'lowest' : 'highest' };
  };
  const withLines = (charts: Chart[]): Chart[] => charts.filter(({ lines }) => lines.length > 0);
  return {
    first: withLines([...first.map(drawn), databaseChart(view)]),
    further: withLines(further.map(drawn)),
  };
}

function databaseChart(view: HistoryView): Chart {
  const across = (signal: Signal, pick: (...values: number[]) => number): Line['values'] => {
    const series = view.series.filter((item) => item.signal === signal);
    return (series[0]?.values ?? []).map((_, index) => {
      const values = series.map((item) => item.values[index] ?? null).filter((value) => value !== null);
      return values.length > 0 ? pick(...values) : null;
    });
  };
  const top = (values: Line['values']): number => Math.max(0, ...values.map((value) => value ?? 0));
  const file = across('dbSizeBytes', Math.max);
  const quota = across('quotaBytes', Math.min);
  // A distant quota would press the other two lines flat.
  const near = top(file) > top(quota) / 3;
  const lines = [
    { label: 'file', values: file, style: 0 },
    { label: 'in use', values: across('dbSizeInUseBytes', Math.max), style: 1 },
    { label: 'quota', values: near ? quota : [], style: 2 },
  ].filter(({ values }) => values.length > 0);
  return { title: 'Database, largest member', lines, format: bytes, floor: 1e7, worst: 'highest' };
}
