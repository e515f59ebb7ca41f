import type { Report } from '../../../core/report.ts';
import { worstFirst } from '../glance.ts';
import { toneWords } from '../../../core/words.ts';
import { playbookAppendix } from './appendix.ts';
import { clusterReport } from './cluster.ts';
import { html } from './html.ts';
import { layout } from './layout.ts';
import { anchor } from './links.ts';
import { overview, overviewTitle } from './overview.ts';

/** `-o html`: one file that needs nothing else, with the playbooks that its findings lead to. */
export function renderTicket(report: Report): string {
  const clusters = worstFirst(report.clusters);
  const only = clusters.length === 1 ? clusters[0] : undefined;
  const prefix = (name: string): string => (only ? '' : `${anchor('cluster', name)}-`);
  const listed = clusters.map((cluster) => ({ name: cluster.name, report: cluster, stale: false }));
  const { link: playbookLink, section: playbooks } = playbookAppendix();
  return `${layout({
    title: only ? `${toneWords[only.status]}: ${only.name}` : overviewTitle(listed),
    content: [
      html`<p class="note saved">A saved report. It does not refresh.</p>`,
      !only && overview(listed, (name) => `#${prefix(name)}verdict`),
      clusters.map((cluster) => clusterReport(cluster, { playbookLink }, prefix(cluster.name))),
      playbooks(),
    ],
  })}\n`;
}
