// The headline words the first finding, which is also the first screen's cause and next step.
import { effectsOf, isActive, isClearing, keyOf, namesCause } from '../core/causes.ts';
import { duration, list } from '../core/format.ts';
import { componentAt } from '../core/graph.ts';
import { way } from '../core/health.ts';
import type { Outcome } from '../core/health.ts';
import { highest } from '../core/numbers.ts';
import { accountsFor } from '../core/places.ts';
import type { Finding } from '../core/report.ts';
import type { Situation } from '../core/rule.ts';
import { componentPhrase, resourceNames } from '../core/words.ts';
import { findingTypes } from '../features/features.ts';
import { conditionOf, suspectsIn, waitingFirst, worstFirst } from './condition.ts';
import type { Judged } from './condition.ts';

/** The last hop that takes much of the time, since the earlier ones wait for it. */
function whereTheTimeGoes(outcomes: Outcome[], worst: Outcome): string {
  const [last] = outcomes
    .filter(({ state, ms }) => state === 'slow' && ms !== null && ms * 2 >= (worst.ms ?? Infinity))
    .sort((a, b) => waitingFirst(b, a));
  if (worst.state !== 'slow' || !last || !way.some((hop) => hop === last.part)) return '';
  const etcdWasTimed = outcomes.some(({ part, ms }) => part === 'etcd' && ms !== null);
  if (last.part === 'apiserver' && !etcdWasTimed) return '';
  return ` The time goes to ${componentPhrase(componentAt(last.part), null)}.`;
}

/** It names the place alone: the summary of a member that is back would still call it down. */
function recovered({ component, resource, subject }: Finding, cluster: string): string {
  const where = componentPhrase(component, subject === cluster ? null : subject);
  const ofWhole = ['calls', 'process', component].includes(resource);
  return `Recovered, confirming: ${ofWhole ? where : `the ${resourceNames[resource]} of ${where}`}.`;
}

/** The finding, and with it the same one on other hosts. */
function sentenceOf(first: Finding, all: Finding[], { topology }: Situation): string {
  if (first.unmeasured) return `Seen last, and not measured since: ${first.summary}`;
  const alike = all.filter(
    ({ id, role, subject, state }) =>
      id === first.id && role === first.role && state === first.state && subject !== first.subject,
  );
  const sentence = isClearing(first) ? recovered(first, topology.cluster) : first.summary;
  if (alike.length === 0) return sentence;
  const others = alike.length > 3 ? `${alike.length} more` : list(alike.map(({ subject }) => subject));
  // One ID can have several reasons, such as a bad image here and a bad flag there.
  const shapeOf = ({ summary, subject }: Finding): string =>
    summary.replaceAll(subject, '').replace(/[\d.,]+/g, '');
  const isQuoted = first.summary.includes('"') || first.resource === 'config';
  const differs = isQuoted && !isClearing(first) && alike.some((it) => shapeOf(it) !== shapeOf(first));
  return differs ? `${sentence} For other reasons, also ${others}.` : `${sentence} Likewise ${others}.`;
}

function causes({ slow }: Judged, situation: Situation, first: Finding, seen: Finding[]): string {
  const sentence = sentenceOf(first, seen, situation);
  if (!namesCause(first)) return sentence;
  // Another suspect's cause is a second fault; a member down beside lost quorum is the same one.
  const second = seen.find(
    ({ role, suspects }) =>
      role === 'cause' && suspects.length > 0 && !suspects.some((id) => first.suspects.includes(id)),
  );
  const also = second && second !== first ? ` Also: ${second.summary}` : '';
  if (first.role === 'suspected') return `Leading suspect, unconfirmed: ${sentence}${also}`;
  return `${slow ? 'Likeliest cause: ' : ''}${sentence}${also}`;
}

function isSlowness({ id, resource }: Finding): boolean {
  return resource === 'calls' && findingTypes[id]?.impact === 'latency';
}

/** A fault that began after the slowness, and explains none of it, is not its cause. */
function cameLater({ slow, findings }: Judged, first: Finding, seen: Finding[]): boolean {
  const slowness = seen.filter((it) => it.role === 'symptom' && isSlowness(it));
  if (!slow || !namesCause(first) || slowness.length === 0) return false;
  return !effectsOf(findings).get(keyOf(first))?.size && slowness.every(({ since }) => since < first.since);
}

function causeNotFound(report: Judged): string {
  const open = suspectsIn(report, 'inconclusive', 'not-measured');
  return open ? `Cause not found; not ruled out: ${open}.` : 'Cause not found.';
}

/** Why the control plane is not healthy. `condition` is what the headline holds already. */
function explanation(report: Judged, situation: Situation, troubles: Finding[], condition: string): string {
  const seen = troubles.filter(({ cleanRounds, id }) => cleanRounds === 0 && id !== 'cause-not-found');
  const bad = worstFirst(report.outcomes.filter(({ part }) => part !== 'nodes' && part !== 'provisioning'));
  const [lead, first, worst] = [troubles[0], seen[0], bad[0]];
  if (lead && lead.cleanRounds > 0 && (isClearing(lead) || !worst))
    return sentenceOf(lead, troubles, situation);
  if (!worst) return first ? causes(report, situation, first, seen) : '';

  const notFound = causeNotFound(report);
  const worstPart = `Worst: ${worst.detail}.${whereTheTimeGoes(report.outcomes, worst)} `;
  const unexplained = (condition.includes(worst.detail) ? '' : worstPart) + notFound;
  if (!first) return unexplained;

  const explains = (finding: Finding, outcome: Outcome): boolean =>
    accountsFor(situation, findingTypes, finding, outcome);
  if (cameLater(report, first, seen) || !bad.some((outcome) => explains(first, outcome)))
    return `${unexplained} Also: ${sentenceOf(first, seen, situation)}`;
  if (!namesCause(first)) {
    const unrelated = seen.find(namesCause);
    const lost = worst.state === 'slow' ? unexplained : `${sentenceOf(first, seen, situation)} ${notFound}`;
    return unrelated ? `${lost} Also: ${sentenceOf(unrelated, seen, situation)}` : lost;
  }

  const other = bad.find((outcome) => !seen.some((finding) => explains(finding, outcome)));
  return (
    causes(report, situation, first, seen) + (other ? ` Cause not found for this: ${other.detail}.` : '')
  );
}

function ending({ findings, slow }: Judged, now: number): string {
  const harms = findings.filter(
    (it) => it.severity !== 'info' && (it.id === 'cause-not-found' || (slow && isSlowness(it))),
  );
  const endedAt = highest(harms.map(({ ended }) => (ended ? Date.parse(ended) : Infinity))) ?? Infinity;
  if (endedAt >= now) return '';
  return `The ${slow ? 'slowness' : 'failures'} had ended ${duration(now - endedAt)} before the last line.`;
}

/** In files, an outage has no outcome, and slowness may be long over. Then "was slow" must not come first. */
function outweighsSlowness(report: Judged, { past }: Situation, first: Finding): boolean {
  if (!past || !report.slow || !isActive(first) || first.id === 'cause-not-found') return false;
  const slowness = report.findings.filter((it) => isSlowness(it) && it.severity !== 'info');
  return findingTypes[first.id]?.impact === 'outage' || (slowness.length > 0 && !slowness.some(isActive));
}

function sentencesOf(report: Judged, situation: Situation): string[] {
  const troubles = report.findings.filter(({ severity }) => severity !== 'info');
  const own = troubles.filter(({ area }) => area === 'control-plane');
  const [first] = troubles;
  const condition = conditionOf(report, situation, own);
  if (first && first.area !== 'control-plane') return [sentenceOf(first, troubles, situation), condition];
  if (first && outweighsSlowness(report, situation, first))
    return [causes({ ...report, slow: false }, situation, first, own.filter(isActive)), condition];
  return [condition, explanation(report, situation, own, condition)];
}

/** Is it slow now, through which master, and why. The worst fault of the present leads. */
export function headlineOf(report: Judged, situation: Situation): string {
  const headline = [...sentencesOf(report, situation), ending(report, situation.now)]
    .filter(Boolean)
    .join(' ');
  if (headline) return headline;
  const provisioning = report.outcomes.find(({ part }) => part === 'provisioning');
  const fallback = provisioning
    ? `${provisioning.detail}.`
    : 'Nothing wrong was found in what these files cover.';
  return report.findings[0]?.summary ?? fallback;
}
