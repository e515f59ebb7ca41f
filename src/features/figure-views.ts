// What follows from the figures that the features declare: their mappings, metrics, charts and table.
import { units } from '../core/figure.ts';
import type { FigureFacts, FigureType, FigureTypes, Reading } from '../core/figure.ts';
import { reported } from '../core/metric.ts';
import type { Metric, MetricSample } from '../core/metric.ts';
import type { ClusterReport } from '../core/report.ts';
import { seriesKinds, seriesMapping } from '../core/series.ts';
import type { SeriesSource } from '../core/series.ts';
import type { Cell } from '../core/table.ts';
import type { Section, Signal } from '../core/view.ts';
import type { Feature } from './feature.ts';

type Entry = [name: string, type: FigureType];

/** In one chart. Seven masters have 21 paths. */
const mostLines = 21;

const subjectLabels = { apiserver: 'apiserver', etcd: 'member', node: 'host' } as const;

function labelsOf({ from }: FigureType): string[] {
  if (!('server' in from)) return from.labels;
  return [subjectLabels[from.server], ...(from.of.by ? ['part'] : [])];
}

function seriesReadings(report: ClusterReport, name: string, { server }: SeriesSource): Reading[] {
  return report.figures
    .filter((figure) => figure.name === name)
    .map(({ subject, part, value }) => {
      const member = server === 'etcd' ? report.members.find((it) => it.subject === subject) : undefined;
      const labels = {
        [subjectLabels[server]]: member?.name ?? subject,
        ...(part !== undefined && { part }),
      };
      return { subject, part, value, labels };
    });
}

function readingsIn(report: ClusterReport, [name, { from }]: Entry): Reading[] {
  return 'server' in from ? seriesReadings(report, name, from) : from.read(report);
}

function metricsOf(entries: Entry[]): Metric[] {
  const nameOf = ([name, { metric }]: Entry): string => metric ?? name;
  return [...new Set(entries.map(nameOf))].map((metric) => {
    const sharing = entries.filter((entry) => nameOf(entry) === metric);
    const help = sharing.map(([, { title }]) => title).join('; ');
    const samplesOf = (report: ClusterReport, entry: Entry): MetricSample[] =>
      readingsIn(report, entry).map(({ labels, value }) => [
        labels,
        typeof value === 'number' ? value / units[entry[1].unit].perBaseUnit : null,
      ]);
    const labels = [...new Set(sharing.flatMap(([, type]) => labelsOf(type)))];
    return reported(metric, help, labels, (report) => sharing.flatMap((entry) => samplesOf(report, entry)));
  });
}

function signalOf(entry: Entry): Signal {
  const [name, { title, unit, floor, signal, prominent, at }] = entry;
  const lineOf = ({ subject, part, labels }: Reading): string =>
    [labels.member ?? subject, part].filter(Boolean).join(' ');
  return {
    name: signal ?? name,
    read: (report) =>
      readingsIn(report, entry)
        .filter(({ value }) => typeof value === 'number')
        .slice(0, mostLines)
        .map((reading) => [lineOf(reading), reading.value]),
    ...(at[0] === 'etcd' && prominent && { down: 'etcdDown' }),
    chart: { title, format: units[unit].format, floor, ...(!prominent && { further: true }) },
  };
}

function rowsOf(figures: FigureFacts[], [, { title, unit }]: Entry, hosts: string[]): Cell[][] {
  const cellOf = (figure: FigureFacts | undefined): Cell => {
    if (!figure) return null;
    const text = units[unit].format(figure.value);
    return figure.unusual ? { text, tone: 'warning' } : text;
  };
  return [...new Set(figures.map(({ part }) => part))].map((part) => [
    part === undefined ? title : `${title}: ${part}`,
    ...hosts.map((host) => cellOf(figures.find((it) => it.part === part && it.subject === host))),
  ]);
}

/** The terminal shows what is unusual, and the page all of it. */
function sectionOf(entries: Entry[], report: ClusterReport): Section {
  const { masters, apiServers, members } = report;
  const hosts = [
    ...new Set([...masters.map(({ name }) => name), ...[...members, ...apiServers].map((it) => it.subject)]),
  ];
  const onHosts = report.figures.filter(({ subject }) => hosts.includes(subject));
  const rows = entries.flatMap((entry) =>
    rowsOf(
      onHosts.filter(({ name }) => name === entry[0]),
      entry,
      hosts,
    ),
  );
  const unusual = rows.filter((cells) => cells.some((cell) => typeof cell === 'object' && cell !== null));
  const table = { head: ['', ...hosts], byMaster: true as const };
  return {
    id: 'figures',
    title: 'Figures',
    wide: true,
    blocks: [
      { label: 'Unusual figures', table: { ...table, rows: unusual } },
      { only: 'page', folded: true, label: 'All figures', table: { ...table, rows } },
    ],
  };
}

export function figureViews(types: FigureTypes): Feature {
  const shown = Object.entries(types).filter(([, { unit, internal }]) => unit !== 'flag' && !internal);
  return {
    kinds: seriesKinds,
    mappings: (['apiserver', 'etcd', 'node'] as const).map((server) => seriesMapping(server, types)),
    metrics: metricsOf(shown),
    signals: shown.map(signalOf),
    sections: [(report) => sectionOf(shown, report)],
  };
}
