import type { ClusterReport } from '../../../core/report.ts';
import { answers, clueAnswers, isRecovering, nextStep } from '../glance.ts';
import type { Answer } from '../glance.ts';
import { titleOf } from '../playbooks.ts';
import { figureSections } from '../sections.ts';
import { inputsSection } from '../inputs.ts';
import { hopsOf } from '../way.ts';
import type { HopView } from '../way.ts';
import { basis, suspectStates } from '../../../core/words.ts';
import { cardsOf } from './blocks.ts';
import { blindSpotAnchor, findingAnchor, findingsSection, gapsSection, suspectsSection } from './findings.ts';
import { historySection, incidentsSection, recoveryNotice } from './history.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { badge, icon, prose } from './parts.ts';
import { planSection } from './plan.ts';
import type { Card, Context } from './section.ts';

/** `prefix` keeps anchors apart where one file holds several clusters. */
export function clusterReport(cluster: ClusterReport, context: Context, prefix = ''): Html {
  const shown = [
    findingsSection(cluster, context),
    suspectsSection(cluster),
    ...cardsOf(figureSections(cluster)),
    ...[incidentsSection, historySection, planSection].map((card) => card(cluster, context)),
    gapsSection(cluster),
    ...cardsOf([inputsSection(cluster)]),
  ].filter((card) => card !== undefined);
  const jumps = shown.map(({ id, title }) => html`<a href="#${prefix}${id}">${title}</a>`);
  return html`${verdict(cluster, context, prefix)}
  ${shown.length > 2 && html`<nav class="jumps" aria-label="Sections on ${cluster.name}">${jumps}</nav>`}
  ${cardSections(shown, prefix)}`;
}

export function cardSections(cards: Card[], prefix = ''): Html {
  return html`<div class="sections">
    ${cards.map(
      ({ id, title, body, wide }) =>
        html`<section id="${prefix}${id}" class="card ${wide && 'wide'}">
          <h2>${title}</h2>
          ${body}
        </section>`,
    )}
  </div>`;
}

function way(cluster: ClusterReport): Html | false {
  const hop = ({ name, tone, state, time, where, finding }: HopView): Html =>
    html`<li class="${tone}">
      <span class="hop">${name}</span>
      <strong
        >${tone !== 'info' && icon(tone)}${finding ? html`<a href="#${findingAnchor(cluster, finding)}">${state}</a>` : state}</strong
      >
      <span class="time">${time}</span>
      <span class="where">${where}</span>
    </li>`;
  const hops = hopsOf(cluster);
  return (
    hops.length > 0 &&
    html`<ol class="way" aria-label="The way of a request">
      ${hops.map(hop)}
    </ol>`
  );
}

/** Links each name of what was not measured to the reason. */
function withReasons(cluster: ClusterReport, names: string): Part {
  const spot = cluster.blindSpots.find(({ what }) => names.includes(what));
  if (!spot) return prose(names);
  const [before = '', ...after] = names.split(spot.what);
  const link = html`<a href="#${blindSpotAnchor(cluster, spot.what)}">${spot.what}</a>`;
  return [withReasons(cluster, before), link, withReasons(cluster, after.join(spot.what))];
}

function restOfHeadline(cluster: ClusterReport, text: string): Part {
  const [before = '', label, names = ''] = text.split(/(?<label>Not measured: )/);
  return [prose(before), label, withReasons(cluster, names)];
}

export function answerList(cluster: ClusterReport, lines: Answer[], kind = ''): Part {
  const answer = ({ label, text, tone, finding }: Answer): Html => {
    const plain = label === suspectStates['not-measured'].word ? withReasons(cluster, text) : text;
    const words = finding ? html`<a href="#${findingAnchor(cluster, finding)}">${text}</a>` : plain;
    return html`<div>
      <dt>${label}</dt>
      <dd>${icon(tone)}<span>${words}</span></dd>
    </div>`;
  };
  return lines.length > 0 && html`<dl class="answers ${kind}">${lines.map(answer)}</dl>`;
}

function verdict(cluster: ClusterReport, context: Context, prefix: string): Html {
  const [lead] = cluster.findings;
  const [tone, word] = isRecovering(cluster)
    ? (['info', 'Recovered, confirming'] as const)
    : [cluster.status];
  const [opening = '', ...rest] = cluster.headline.split(/(?<=\.) (?=[A-Z])/);
  return html`<section id="${prefix}verdict" class="card verdict ${tone}">
    <div class="headline">
      <p class="state">${badge(tone, word)}<span class="name">${cluster.name}</span></p>
      <h1>${prose(opening)} <span class="rest">${restOfHeadline(cluster, rest.join(' '))}</span></h1>
    </div>
    ${recoveryNotice(cluster, context)} ${way(cluster)} ${answerList(cluster, answers(cluster))}
    <div class="next">
      <h2>Next step</h2>
      <p>${prose(nextStep(cluster))}</p>
      ${lead && html`<a href="${context.playbookLink(lead.id, cluster, lead)}">Playbook: ${titleOf(lead.id)}</a>`}
    </div>
    ${answerList(cluster, clueAnswers(cluster), 'clues')}
    <p class="basis">${basis(cluster)}</p>
  </section>`;
}
