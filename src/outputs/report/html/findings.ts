import type { BlindSpot, ClusterReport, Finding, Gap, Suspect } from '../../../core/report.ts';
import { suspectTypes } from '../../../features/features.ts';
import { isClearing } from '../../../core/causes.ts';
import { list } from '../../../core/format.ts';
import { titleOf } from '../playbooks.ts';
import { roleWords, suspectsInOrder, suspectStates, toneWords, when } from '../../../core/words.ts';
import { html } from './html.ts';
import type { Html } from './html.ts';
import { anchor } from './links.ts';
import { badge, bullets, fold, icon, note, prose } from './parts.ts';
import type { Card, Context } from './section.ts';

export function findingAnchor(cluster: ClusterReport, { id, subject }: Finding['related'][number]): string {
  return anchor('finding', cluster.name, id, subject);
}

export function findingsSection(cluster: ClusterReport, context: Context): Card | undefined {
  if (cluster.findings.length === 0) return undefined;
  const [lead] = cluster.findings;
  const shown = (items: Finding[]): Html[] =>
    items.map((item) => finding(item, item === lead, cluster, context));
  // During an incident, housekeeping steps aside.
  const aside =
    lead?.severity === 'info' ? [] : cluster.findings.filter(({ severity }) => severity === 'info');
  const body = [
    shown(cluster.findings.filter((item) => !aside.includes(item))),
    aside.length > 0 &&
      fold(anchor('aside', cluster.name), `${aside.length} more, for information`, shown(aside)),
  ];
  return { id: 'findings', title: 'Findings', body, wide: true };
}

function finding(item: Finding, open: boolean, cluster: ClusterReport, context: Context): Html {
  const over = isClearing(item);
  const facts = [
    over ? `Was ${toneWords[item.severity].toLowerCase()}` : toneWords[item.severity],
    roleWords[item.role],
    cluster.origin === 'live' && item.since !== cluster.observedAt && `began ${when(item.since, cluster)}`,
    item.unmeasured && `not measured now: ${item.unmeasured}`,
  ];
  const related = item.related.map(
    (other, index) =>
      html`${index > 0 && ', '}<a href="#${findingAnchor(cluster, other)}"
          >${titleOf(other.id)} (${other.subject})</a
        >`,
  );
  return html`<details
    class="finding${over && ' clearing'}"
    id="${findingAnchor(cluster, item)}"
    ${open && !over && 'open'}
  >
    <summary>
      ${icon(over ? 'info' : item.severity)}
      <span
        ><span class="summary"
          >${over && html`<strong>No longer seen.</strong> It said: `}${prose(item.summary)}</span
        ><span class="note">${facts.filter(Boolean).join(' · ')}</span></span
      >
    </summary>
    <div class="more">
      ${bullets(item.evidence)}
      <p><strong>${over ? 'If it comes back:' : 'Next:'}</strong> ${prose(item.next)}</p>
      ${related.length > 0 && html`<p class="note">On the same hosts: ${related}</p>`}
      <p class="note">
        <a href="${context.playbookLink(item.id, cluster, item)}">Playbook: ${titleOf(item.id)}</a> ·
        <code>${item.id}</code> · ${item.subject}
      </p>
    </div>
  </details>`;
}

export function suspectsSection(cluster: ClusterReport): Card | undefined {
  if (cluster.suspects.length === 0) return undefined;
  const suspect = ({ id, state, because, gaps }: Suspect): Html => {
    const { word, tone } = suspectStates[state];
    return html`<div>
      <dt><span class="suspect">${suspectTypes[id].name}</span>${badge(tone, word)}</dt>
      <dd>${prose(because)}${gaps.map((gap) => note(`Gap: ${gap}`))}</dd>
    </div>`;
  };
  return {
    id: 'suspects',
    title: 'Suspects',
    wide: true,
    body: html`<dl class="entries">${suspectsInOrder(cluster).map(suspect)}</dl>`,
  };
}

export function blindSpotAnchor({ name }: ClusterReport, what: string): string {
  return anchor('unmeasured', name, what);
}

export function gapsSection(cluster: ClusterReport): Card | undefined {
  const { notMeasured, blindSpots } = cluster;
  if (notMeasured.length + blindSpots.length === 0) return undefined;
  const spot = ({ what, why, step }: BlindSpot): Html =>
    html`<div id="${blindSpotAnchor(cluster, what)}">
      <dt><span>${what}</span></dt>
      <dd>${prose(why)} <strong>Next:</strong> ${prose(step)}</dd>
    </div>`;
  const gap = ({ source, subjects, reason, detail }: Gap): Html =>
    html`<div>
      <dt><span>${source}</span>${badge('unknown', reason)}</dt>
      <dd>${prose(detail)}${subjects.length > 0 && note(list(subjects))}</dd>
    </div>`;
  return {
    id: 'gaps',
    title: 'Not measured',
    body: html`<dl class="entries">${blindSpots.map(spot)}${notMeasured.map(gap)}</dl>`,
    wide: true,
  };
}
