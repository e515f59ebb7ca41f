import type { PlanView } from '../../plans/types.ts';
import { titleOf } from '../../plans/words.ts';
import type { ClusterReport } from '../../../core/report.ts';
import type { HistoryView, Recall } from '../../history/types.ts';
import { duration } from '../../../core/format.ts';
import { timestamp, toneWords } from '../../../core/words.ts';
import { clusterReport } from './cluster.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { layout, refreshMs } from './layout.ts';
import type { Layout, Link } from './layout.ts';
import { pastPlaybookLink, planLink, playbookLink, reportLink } from './links.ts';
import { overview, overviewTitle } from './overview.ts';
import type { Listed } from './overview.ts';
import { badge, notice } from './parts.ts';
import { isUnderWay, otherPlans, planBody } from './plan.ts';

// Every page that the service sends, each a whole document. They link to `report?cluster=&range=&at=`,
// `incident?cluster=&id=`, `plan?cluster=`, `playbooks/` and `playbooks/ID`, and need no other route.

export { contentSecurityPolicy } from './layout.ts';
export { playbookListPage, playbookPage } from './playbook-pages.ts';

/** How the service stands with the page's cluster. */
export interface Live {
  now: number;
  /** The latest round is overdue. */
  stale: boolean;
  /** The time between rounds. */
  intervalMs: number;
  /** Whether the service has other clusters too. */
  fleet: boolean;
  /** Why rounds are not being stored. */
  historyProblem: string | null;
}

/** `/report` for one cluster. */
export function reportPage(
  report: ClusterReport,
  history: HistoryView | null,
  plan: PlanView | null,
  live: Live,
): string {
  return layout({
    title: `${live.stale ? 'Stale' : toneWords[report.status]}: ${report.name}`,
    ...freshness(report.observedAt, live),
    nav: nav(live, { text: 'Plan', href: planLink(report.name) }),
    charts: true,
    content: [
      clusterReport(report, { playbookLink, history, plan }),
      live.historyProblem !== null && notice('warning', ['History is not being kept. ', live.historyProblem]),
    ],
  });
}

/** `/report?at=`. It offers no plan: commands belong to the present. */
export function recallPage(
  cluster: string,
  at: number,
  recall: Recall,
  history: HistoryView | null,
  live: Live,
): string {
  return layout({
    title: `${cluster} at ${timestamp(at)}`,
    nav: nav(live),
    banner: html`<p class="banner info">
      <strong>The past:</strong> ${cluster} at ${timestamp(at)}.
      <a href="${reportLink(cluster)}">Back to now</a>
    </p>`,
    charts: recall.found,
    content: recall.found
      ? clusterReport(recall.report, { playbookLink: pastPlaybookLink, history, at })
      : unrecorded(cluster, recall),
  });
}

function unrecorded(cluster: string, { reason, before, after }: Recall & { found: false }): Html {
  const nearest = (label: string, at: number | null): Part =>
    at !== null && html`<p>${label}: <a href="${reportLink(cluster, { at })}">${timestamp(at)}</a></p>`;
  const why = reason === 'not-running' ? 'planeprobe was not running then.' : 'That round is no longer kept.';
  return message(cluster, 'No record', 'Nothing is known about that moment', [
    html`<p>${why}</p>`,
    nearest('The round before', before),
    nearest('The round after', after),
  ]);
}

/** `/report` with several clusters and none named. */
export function overviewPage(clusters: readonly Listed[], intervalMs: number): string {
  return layout({
    title: overviewTitle(clusters),
    nav: nav({ fleet: false }),
    refresh: { everyMs: refreshMs(intervalMs), ageMs: null, stale: false },
    content: overview(clusters, (name) => reportLink(name)),
  });
}

/** `/report` and `/plan` until the cluster's first round ends. It turns into the page that was asked for. */
export function startingPage(cluster: string, live: Live): string {
  const text =
    'Nothing is known yet. The first round usually takes a few seconds, and its result appears here.';
  return layout({
    title: `Starting: ${cluster}`,
    nav: nav(live),
    refresh: { everyMs: 1000, ageMs: null, stale: false },
    charts: true,
    content: message(cluster, 'Starting', 'planeprobe has just started', html`<p>${text}</p>`),
  });
}

export function planPage(plan: PlanView, live: Live, report?: ClusterReport): string {
  const { cluster, observedAt } = plan.current;
  // A script moves on between rounds.
  const intervalMs = Math.min(live.intervalMs, isUnderWay(plan) ? 2000 : Infinity);
  return layout({
    title: `${titleOf(plan.current)}: ${cluster}`,
    ...freshness(observedAt, { ...live, intervalMs }),
    nav: nav(live, { text: 'Report', href: reportLink(cluster) }),
    content: html`<section id="plan" class="card narrow">
      <h1>${titleOf(plan.current)} for ${cluster}</h1>
      ${planBody(plan, true)} ${report && otherPlans(report)}
    </section>`,
  });
}

/** `/plan` with several clusters and none named. */
export function planListPage(clusters: readonly Listed[], intervalMs: number): string {
  return layout({
    title: 'Plans',
    nav: nav({ fleet: true }),
    refresh: { everyMs: refreshMs(intervalMs), ageMs: null, stale: false },
    content: overview(clusters, planLink),
  });
}

export function errorPage(status: number, text: string): string {
  return layout({
    title: `Error ${status}`,
    // It may be sent for any path, so its link cannot be relative.
    nav: [{ text: 'Report', href: '/report' }],
    content: html`<section class="card narrow">
      <h1>Error ${status}</h1>
      <p>${text}</p>
    </section>`,
  });
}

function message(cluster: string, state: string, title: string, body: Part): Html {
  return html`<section class="card verdict unknown">
    <div class="headline">
      <p class="state">${badge('unknown', state)}<span class="name">${cluster}</span></p>
      <h1>${title}</h1>
      ${body}
    </div>
  </section>`;
}

/** Three links would not fit beside the name on a phone. */
function nav({ fleet }: Pick<Live, 'fleet'>, ...own: Link[]): Link[] {
  return fleet
    ? [{ text: 'Clusters', href: 'report' }, ...own]
    : [...own, { text: 'Playbooks', href: 'playbooks/' }];
}

function freshness(observedAt: string, { now, stale, intervalMs }: Live): Pick<Layout, 'banner' | 'refresh'> {
  const ageMs = Math.max(0, now - Date.parse(observedAt));
  const banner = html`<p class="banner critical" id="overdue" role="alert">
    <strong>Stale data.</strong> The last round ended ${duration(ageMs)} ago, so the cluster may have changed.
  </p>`;
  return { banner: stale && banner, refresh: { everyMs: refreshMs(intervalMs), ageMs, stale } };
}
