import { isClearing } from '../../../core/causes.ts';
import { knownDistributions } from '../../../core/config/distributions.ts';
import type { KnownDistribution } from '../../../core/config/distributions.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { timestamp } from '../../../core/words.ts';
import { ways } from '../../playbooks/distributions.ts';
import { playbookGroups } from '../../playbooks/groups.ts';
import { settingOf } from '../../playbooks/placeholders.ts';
import type { About } from '../../playbooks/placeholders.ts';
import { gistOf, maxQueryLength, searchPlaybooks } from '../../playbooks/search.ts';
import type { Hit } from '../../playbooks/search.ts';
import { playbook, titleOf } from '../playbooks.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { layout } from './layout.ts';
import { queryOf, reportLink } from './links.ts';
import { headingAnchor, playbookBody } from './markdown.ts';
import { badge, bullets, note, notice, prose } from './parts.ts';

/** What a playbook's address holds beside its ID. Links between playbooks keep it. */
export interface Asked extends About {
  cluster?: string | undefined;
  /** The past round whose report fills it in. */
  at?: string | undefined;
  distribution?: KnownDistribution | undefined;
}

function page(title: string, { cluster, distribution }: Asked, body: Part): string {
  return layout({
    title,
    nav: [
      { text: 'Report', href: `../${cluster === undefined ? 'report' : reportLink(cluster)}` },
      { text: 'Playbooks', href: `./${queryOf({ cluster, distribution })}` },
    ],
    content: html`<article class="card narrow">
      <h1>${title}</h1>
      ${body}
    </article>`,
  });
}

/** What the report says of the finding from which the playbook was opened. */
function findingNotice(id: string, { subject }: Asked, report: ClusterReport | undefined): Part {
  const finding = report?.findings.find((it) => it.id === id && it.subject === subject);
  if (!report || !finding) return false;
  return html`<div id="finding">
    ${notice(isClearing(finding) ? 'info' : finding.severity, [
      html`<p>${isClearing(finding) && 'No longer seen. '}<strong>${prose(finding.summary)}</strong></p>`,
      bullets(finding.evidence),
      html`<p><strong>Next:</strong> ${prose(finding.next)}</p>`,
      note(`From the report of ${timestamp(report.observedAt)}.`),
    ])}
  </div>`;
}

/** `/playbooks/ID`. Undefined if there is no such playbook. */
export function playbookPage(id: string, asked: Asked = {}, report?: ClusterReport): string | undefined {
  const book = playbook(id);
  if (!book) return undefined;
  const setting = settingOf(report, asked, asked.distribution);
  const link = (other: string, heading?: string): string =>
    `${other}${queryOf({ ...asked })}${heading ? `#${heading}` : ''}`;
  const tab = (distribution: KnownDistribution): Html =>
    html`<a
      href="${id}${queryOf({ ...asked, distribution })}"
      aria-current="${String(distribution === setting.distribution)}"
      >${ways[distribution].title}</a
    >`;
  return page(book.title, asked, [
    findingNotice(id, asked, report),
    html`<nav class="tabs" aria-label="Distribution">${knownDistributions.map(tab)}</nav>`,
    playbookBody(book, { link, prefix: '', setting }),
  ]);
}

/** `/playbooks/`: what a search for `query` finds, and then all of them by what people see. */
export function playbookListPage(query = '', { cluster, distribution }: Asked = {}): string {
  const kept = { cluster, distribution };
  const link = (id: string): Html => html`<a href="${id}${queryOf(kept)}">${titleOf(id)}</a>`;
  const sectionLink = (id: string, section: string): Html =>
    html`<a href="${id}${queryOf(kept)}#${headingAnchor(section)}">${titleOf(id)}: ${section}</a>`;
  const hit = ({ book, section, known }: Hit): Html =>
    html`<li>
      ${section ? sectionLink(book.id, section) : link(book.id)}${known && badge('info', 'Known message')}
      <p class="note">${prose(gistOf(book))}</p>
    </li>`;
  const hits = query === '' ? [] : searchPlaybooks(query);
  return page('Playbooks', kept, [
    html`<form class="search" role="search" action="./">
      <label for="q">What do you see? Describe it, or paste the error.</label>
      <input
        id="q"
        name="q"
        type="search"
        value="${query}"
        maxlength="${maxQueryLength}"
        autocapitalize="none"
        spellcheck="false"
      />
      ${Object.entries(kept).map(([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}" />`)}
      <button>Search</button>
    </form>`,
    query !== '' &&
      html`<section id="found">
        <h2>${hits.length > 0 ? 'Best matches' : 'No playbook matches'}</h2>
        ${hits.length === 0 && note('Try fewer words, or give the whole log to `planeprobe analyze`.')}
        ${
          hits.length > 0 &&
          html`<ol class="index">
            ${hits.map(hit)}
          </ol>`
        }
      </section>`,
    playbookGroups().map(
      ({ title, ids }) =>
        html`<details class="fold">
          <summary>${title} <span class="note">${ids.length}</span></summary>
          <ul class="index">
            ${ids.map((id) => html`<li>${link(id)}<code class="note">${id}</code></li>`)}
          </ul>
        </details>`,
    ),
  ]);
}
