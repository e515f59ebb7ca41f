import type { ClusterReport } from '../../diagnosis/report.ts';
import { isMeasured, path } from '../tables/network.ts';
import type { Path } from '../tables/network.ts';
import { notApplicable } from '../tables/table.ts';
import { html } from './html.ts';
import type { Html } from './html.ts';
import { cell, frame, note } from './parts.ts';
import type { Section } from './section.ts';

const measures: [keyof Path, string][] = [
  ['rtt', 'Round trip'],
  ['loss', 'Pings lost'],
  ['retransmits', 'Resent'],
  ['throughput', 'Throughput'],
];

/** A matrix, so that a pair that nobody tested stands out as much as a bad one. */
export function networkSection(cluster: ClusterReport): Section | undefined {
  if (!cluster.links.some(isMeasured)) return undefined;
  const hosts = [...new Set(cluster.links.flatMap(({ a, b }) => [a, b]))];
  const rows = hosts.map((from) => ({
    from,
    paths: hosts.map((to) => (to === from ? undefined : path(cluster, from, to))),
  }));
  const isKnown = (key: keyof Path): boolean => rows.some(({ paths }) => paths.some((it) => it?.[key]));
  const group = ({ from, paths }: (typeof rows)[number]): Html =>
    html`<tbody>
      <tr>
        <th scope="rowgroup" colspan="${hosts.length + 1}">From ${from}</th>
      </tr>
      ${measures
        .filter(([key]) => isKnown(key))
        .map(
          ([key, label]) =>
            html`<tr>
              <th scope="row">${label}</th>
              ${paths.map((it) => html`<td>${cell(it ? it[key] : notApplicable)}</td>`)}
            </tr>`,
        )}
    </tbody>`;
  const matrix = html`<table class="matrix">
    <thead>
      <tr>
        <td>To</td>
        ${hosts.map((to) => html`<th scope="col">${to}</th>`)}
      </tr>
    </thead>
    ${rows.map(group)}
  </table>`;
  const unmeasured = measures.filter(([key]) => !isKnown(key)).map(([, label]) => label);
  const body = [
    frame('Paths between the masters', matrix),
    note("Only throughput is by direction. “Resent” counts TCP segments on etcd's peer connections."),
    unmeasured.length > 0 && note(`Not measured on any path: ${unmeasured.join(' · ')}`),
  ];
  return { id: 'network', title: 'Peer network', body, wide: hosts.length > 3 };
}
