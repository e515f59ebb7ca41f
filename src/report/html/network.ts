import type { ClusterReport } from '../../diagnosis/report.ts';
import { isMeasured, path } from '../tables/network.ts';
import type { Path } from '../tables/network.ts';
import { html } from './html.ts';
import type { Html } from './html.ts';
import { cell, columnHead, frame, note } from './parts.ts';
import type { Section } from './section.ts';

const measures: [keyof Path, string][] = [
  ['rtt', 'Round trip'],
  ['loss', 'Pings lost'],
  ['retransmits', 'Segments resent'],
  ['out', 'Throughput'],
  ['back', 'Throughput back'],
];

/** A matrix with each pair once, so that a pair that nobody tested stands out as much as a bad one. */
export function networkSection(cluster: ClusterReport): Section | undefined {
  if (!cluster.links.some(isMeasured)) return undefined;
  const hosts = [...new Set(cluster.links.flatMap(({ a, b }) => [a, b]))];
  const targets = hosts.slice(1);
  const rows = hosts.slice(0, -1).map((from, row) => ({
    from,
    paths: targets.map((to, column) => (column < row ? undefined : path(cluster, from, to))),
  }));
  const shown = measures.filter(([key]) => rows.some(({ paths }) => paths.some((it) => it?.[key])));
  const group = ({ from, paths }: (typeof rows)[number]): Html =>
    html`<tbody>
      <tr>
        <th scope="rowgroup" colspan="${hosts.length}">From ${from}</th>
      </tr>
      ${shown.map(
        ([key, label]) =>
          html`<tr>
            <th scope="row">${label}</th>
            ${paths.map((it) => html`<td>${it && cell(it[key])}</td>`)}
          </tr>`,
      )}
    </tbody>`;
  const matrix = html`<table class="matrix">
    <thead>
      <tr>
        <td>To</td>
        ${targets.map(columnHead)}
      </tr>
    </thead>
    ${rows.map(group)}
  </table>`;
  const unmeasured = measures
    .filter((it) => !shown.includes(it) && it[0] !== 'back')
    .map(([, label]) => label);
  const body = [
    frame('Paths between the masters', matrix),
    unmeasured.length > 0 && note(`Not measured on any path: ${unmeasured.join('; ')}.`),
  ];
  return { id: 'network', title: 'Peer network', body, wide: hosts.length > 5 };
}
