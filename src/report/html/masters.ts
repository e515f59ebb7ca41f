import type { ClusterReport } from '../../diagnosis/report.ts';
import { bytes } from '../../text/format.ts';
import { mastersTable, memoryTable, problems, quorumSentence } from '../tables/masters.ts';
import { requestNotes, requestsTable } from '../tables/requests.ts';
import { restartsTable } from '../tables/restarts.ts';
import { html } from './html.ts';
import { bar, bullets, note, table } from './parts.ts';
import type { Section } from './section.ts';

export function mastersSection(cluster: ClusterReport): Section | undefined {
  const masters = mastersTable(cluster);
  if (masters.rows.length === 0) return undefined;
  const body = [
    html`<p>${quorumSentence(cluster)}</p>`,
    table('The masters side by side', masters),
    bullets(problems(cluster)),
    note(...masters.notes),
  ];
  return { id: 'masters', title: 'Masters', body, wide: masters.head.length > 4 };
}

export function memorySection(cluster: ClusterReport): Section | undefined {
  const memory = memoryTable(cluster);
  if (memory.rows.length === 0) return undefined;
  // One scale for all, so that a smaller master looks smaller.
  const largest = Math.max(...cluster.masters.map((master) => master.memory?.totalBytes ?? 0));
  const gauges = cluster.masters.map(({ name, memory: size }) => {
    if (!size?.totalBytes || size.availableBytes === null) return false;
    const used = size.totalBytes - size.availableBytes;
    return html`<div class="gauge">
      <p><strong>${name}</strong><span>${bytes(used)} of ${bytes(size.totalBytes)} in use</span></p>
      ${bar({ track: size.totalBytes / largest, solid: used / largest })}
    </div>`;
  });
  return {
    id: 'memory',
    title: 'Memory',
    body: [gauges, table('Memory by master', memory), note(...memory.notes)],
  };
}

export function requestsSection(cluster: ClusterReport): Section | undefined {
  const notes = requestNotes(cluster);
  if (notes.length === 0) return undefined;
  const body = [html`<p>${notes.join(' ')}</p>`, table('Slow requests by resource', requestsTable(cluster))];
  return { id: 'requests', title: 'Slow requests', body };
}

export function restartsSection(cluster: ClusterReport): Section | undefined {
  const restarts = restartsTable(cluster);
  if (restarts.rows.length === 0) return undefined;
  return {
    id: 'restarts',
    title: 'Restarts',
    body: [table('Restarts by master', restarts), note(...restarts.notes)],
  };
}
