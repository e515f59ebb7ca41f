import type { ClusterReport, Status } from '../../../core/report.ts';
import { statusOrder } from '../../../core/report.ts';
import { plural } from '../../../core/format.ts';
import { worstFirst } from '../glance.ts';
import { timestamp, toneWords } from '../../../core/words.ts';
import { html } from './html.ts';
import type { Html } from './html.ts';
import { anchor } from './links.ts';
import { badge, note, prose } from './parts.ts';

export interface Listed {
  name: string;
  /** Null until its first round ends. */
  report: ClusterReport | null;
  stale: boolean;
  /** That a plan is ready or under way. */
  planHint?: string | null;
}

/** A stale cluster ranks by its last verdict if that was bad, but never counts as OK. */
function statusOf({ report, stale }: Listed): Status {
  return !report || (stale && report.status === 'ok') ? 'unknown' : report.status;
}

export function overviewTitle(clusters: readonly Listed[]): string {
  const statuses = clusters.map(statusOf);
  if (statuses.every((status) => status === 'ok')) return `All ${plural(clusters.length, 'cluster')} are OK`;
  const counts = statusOrder.map(
    (status) => [statuses.filter((it) => it === status).length, status] as const,
  );
  return counts
    .flatMap(([count, status]) => (count > 0 ? `${count} ${status === 'ok' ? toneWords.ok : status}` : []))
    .join(', ');
}

export function overview(clusters: readonly Listed[], link: (name: string) => string): Html {
  const ranked = worstFirst(clusters.map((cluster) => ({ ...cluster, status: statusOf(cluster) })));
  const item = ({ name, report, stale, status, planHint }: (typeof ranked)[number]): Html =>
    html`<li id="${anchor('listed', name)}" class="card verdict ${status}">
      <a href="${link(name)}">
        <p class="state">
          ${report ? badge(status) : badge(status, 'Starting')}<span class="name">${name}</span
          >${stale && badge('critical', 'Stale')}${planHint && badge('info', planHint)}
        </p>
        <p>${report ? prose(report.headline) : 'Waiting for the first round.'}</p>
        ${stale && report && note(`That was at ${timestamp(report.observedAt)}. No round has ended since.`)}
      </a>
    </li>`;
  return html`<h1>${overviewTitle(clusters)}</h1>
    <ul class="clusters">
      ${ranked.map(item)}
    </ul>`;
}
