import type { Signal } from '../../../core/view.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { signals } from '../../history/signals.ts';
import type { HistoryView } from '../../history/types.ts';
import { bytes } from '../../../core/format.ts';
import type { Chart, Line } from './chart.ts';

export function chartsOf(view: HistoryView, cluster: ClusterReport): { first: Chart[]; further: Chart[] } {
  const drawn = ({ name, keep, chart }: Signal): Chart[] => {
    if (!chart) return [];
    const series = view.series.filter((item) => item.signal === name);
    // A master keeps its line's look from chart to chart, under its member's name or its own.
    const own = series.map(({ subject }) =>
      cluster.members.findIndex((it) => [it.name, it.subject].includes(subject)),
    );
    const lines = series.map(({ subject, values }, index) => ({
      label: subject,
      values,
      style: own.includes(-1) ? index : (own[index] ?? index),
    }));
    return [{ ...chart, lines, worst: keep === 'lowest' ? keep : 'highest' }];
  };
  const withLines = (charts: Chart[]): Chart[] => charts.filter(({ lines }) => lines.length > 0);
  return {
    first: withLines([...signals.filter(({ chart }) => !chart?.further).flatMap(drawn), databaseChart(view)]),
    further: withLines(signals.filter(({ chart }) => chart?.further).flatMap(drawn)),
  };
}

function databaseChart(view: HistoryView): Chart {
  const across = (signal: string, pick: (...values: number[]) => number): Line['values'] => {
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
