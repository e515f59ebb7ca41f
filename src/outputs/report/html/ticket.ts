import type { Report } from '../../../core/report.ts';
import { worstFirst } from '../glance.ts';
import { playbook } from '../playbooks.ts';
import type { Playbook } from '../playbooks.ts';
import { toneWords } from '../../../core/words.ts';
import { clusterReport } from './cluster.ts';
import { html } from './html.ts';
import type { Html } from './html.ts';
import { layout } from './layout.ts';
import { anchor } from './links.ts';
import { linkedPlaybooks, playbookBody } from './markdown.ts';
import { overview, overviewTitle } from './overview.ts';
import { fold } from './parts.ts';

function playbookLink(id: string, heading?: string): string {
  return `#playbook-${id}${heading ? `-${heading}` : ''}`;
}

/** `-o html`: one file that needs nothing else, with the playbooks that its findings lead to. */
export function renderTicket(report: Report): string {
  const clusters = worstFirst(report.clusters);
  const only = clusters.length === 1 ? clusters[0] : undefined;
  const prefix = (name: string): string => (only ? '' : `${anchor('cluster', name)}-`);
  const listed = clusters.map((cluster) => ({ name: cluster.name, report: cluster, stale: false }));
  const needed = reachable(clusters.flatMap(({ findings }) => findings.map(({ id }) => id)));
  return `${layout({
    title: only ? `${toneWords[only.status]}: ${only.name}` : overviewTitle(listed),
    content: [
      html`<p class="note saved">A saved report. It does not refresh.</p>`,
      !only && overview(listed, (name) => `#${prefix(name)}verdict`),
      clusters.map((cluster) => clusterReport(cluster, { playbookLink }, prefix(cluster.name))),
      needed.length > 0 &&
        html`<section class="card appendix">
          <h2>Playbooks</h2>
          ${needed.map(embedded)}
        </section>`,
    ],
  })}\n`;
}

function reachable(ids: string[]): Playbook[] {
  const wanted = new Set(ids);
  const found: Playbook[] = [];
  // A set's loop also visits what is added during it.
  for (const id of wanted) {
    const book = playbook(id);
    if (!book) continue;
    found.push(book);
    for (const linked of linkedPlaybooks(book)) wanted.add(linked);
  }
  return found;
}

function embedded(book: Playbook): Html {
  const id = `playbook-${book.id}`;
  return fold(id, book.title, playbookBody(book, { link: playbookLink, prefix: `${id}-` }));
}
