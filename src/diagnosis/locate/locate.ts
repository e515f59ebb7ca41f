// Joins the blame with the rules' findings. Where a rule has named the same fault, it keeps the finding and gains the clues.
import type { Candidate, Declarations } from '../../core/causes.ts';
import { canCause, isSamePlace, mayExplain, shareHost } from '../../core/graph.ts';
import type { Outcome } from '../../core/health.ts';
import { accountsFor, exposureOf } from '../../core/places.ts';
import type { Detection, Situation } from '../../core/rule.ts';
import { isSameKind, placeOf, suspicionsOf } from './blame.ts';
import type { Suspicion } from './blame.ts';
import { cluesAt, detectionOf, limitDetectionOf } from './detection.ts';
import { fromFigures, hasErrors, isAtLimit, isDecisive, signsOf } from './leads.ts';

const mostLocated = 2;

/** What is past its limit, and matters even if nobody is seen to suffer. Where there is a finding, that one speaks. */
function pastLimits(situation: Situation, found: Candidate[]): Detection[] {
  const signs = signsOf(situation).filter(
    ({ type, unusual }) =>
      unusual.by.includes('limit') && (type.warns ? unusual.lasting : type.kind === 'use'),
  );
  const leads = fromFigures(situation, signs);
  return leads.flatMap((lead) => {
    const alike = leads.filter((it) => isSameKind(it, lead));
    if (alike[0] !== lead) return [];
    const own = limitDetectionOf(situation, alike);
    const isBeside = ({ severity, proof, place }: Candidate): boolean =>
      own.severity !== 'info' && severity !== 'info' && proof !== 'no-effect' && shareHost(place, lead.place);
    return found.some((it) => isSamePlace(it.place, lead.place) || isBeside(it)) ? [] : own;
  });
}

/** Whether the rules have found this fault, or what lies behind it, or a sure cause of the same harm. */
function isKnown(
  situation: Situation,
  suspicion: Suspicion,
  named: Candidate[],
  types: Declarations,
): boolean {
  const place = placeOf(suspicion);
  const decisive = suspicion.leads.some((lead) => lead.decisive);
  const spreading = named.filter(({ id }) => types[id]?.spreads !== false);
  if (named.some((it) => isSamePlace(it.place, place))) return true;
  if (!decisive && spreading.some((it) => mayExplain(it.place, exposureOf(situation, place)))) return true;
  const sure = named.filter(
    ({ proof, exposed }) => proof === 'confirmed' && !(decisive && mayExplain(place, exposed)),
  );
  const isAccountedFor = (outcome: Outcome): boolean =>
    sure.some((it) => accountsFor(situation, types, { ...it, ...it.place, hosts: it.hosts }, outcome));
  return suspicion.covers.every(isAccountedFor);
}

/** A named finding gains the clues at its place. One that proves it also clears it of being the effect of a load. */
function withClues(situation: Situation, found: Candidate, blamed: Suspicion[]): Candidate {
  if (found.severity === 'info' || found.proof === 'no-effect' || found.place.resource === 'calls')
    return found;
  const clues = cluesAt(situation, found.place);
  const proving = clues.find(({ decisive, component }) => decisive && component === found.place.component);
  const evidence = [...found.evidence, ...clues.map(({ text }) => text)];
  if (!proving || !blamed.some((it) => isSamePlace(placeOf(it), found.place))) return { ...found, evidence };
  return {
    ...found,
    evidence,
    summary: `${found.summary} ${proving.text}.`,
    proof: 'confirmed',
    standsAlone: true,
  };
}

/** A client's requests also pile up when something else holds them. That is no load, unless load can cause it. */
function unlessHeldUp(found: Candidate, likeliest: Suspicion | undefined): Candidate {
  if (!likeliest || found.place.component !== 'client' || found.place.resource !== 'load') return found;
  const place = placeOf(likeliest);
  const isOwnFault = likeliest.leads.some(
    (lead) => lead.decisive || (isAtLimit(lead) && !canCause(found.place, place)),
  );
  // Load makes what lies below slow. A client that sends little does not make it fail.
  const fails = [...likeliest.leads, ...likeliest.victims].some((lead) => isAtLimit(lead) && hasErrors(lead));
  const isHeldUp = isOwnFault || (fails && found.proof === 'unconfirmed');
  const isVictim = isHeldUp && place.resource !== 'load' && shareHost(found.place, place);
  return isVictim && found.proof !== 'no-effect'
    ? { ...found, proof: 'indirect', accountsFor: () => false }
    : found;
}

/** A rule's finding says more than that a component looks slow from outside, or than any figure of one without hosts. */
function isSpokenOf({ leads }: Suspicion, all: Candidate[]): boolean {
  const raised = all.filter(({ severity }) => severity !== 'info');
  return leads.some(({ subject, place }) => {
    const onIt = raised.filter((it) => it.place.component === place.component);
    if (place.hosts.length === 0) return onIt.some((it) => it.subject === subject);
    return (
      place.component === 'etcd' &&
      place.resource === 'calls' &&
      onIt.some((it) => isSamePlace(it.place, place))
    );
  });
}

function mayBeCause({ severity, proof, place }: Candidate): boolean {
  const isSymptom = place.resource === 'calls' && place.component === 'apiserver';
  return severity !== 'info' && (proof === 'confirmed' || proof === 'unconfirmed') && !isSymptom;
}

/** The rules' detections, and a general one for each harm that they leave without a cause. */
export function withLocated(
  situation: Situation,
  detected: Candidate[],
  types: Declarations,
  place: (found: Detection) => Candidate,
): Candidate[] {
  const chosen: Suspicion[] = [];
  for (const suspicion of suspicionsOf(situation)) {
    const isNew = suspicion.covers.some((it) => !chosen.some(({ covers }) => covers.includes(it)));
    const isOwnFault = suspicion.leads.some(({ signs }) => signs.some(isDecisive));
    if ((isNew || isOwnFault) && chosen.length < mostLocated) chosen.push(suspicion);
  }
  const all = detected.map((found) => unlessHeldUp(withClues(situation, found, chosen), chosen[0]));
  const located = chosen
    .filter((it) => !isSpokenOf(it, all) && !isKnown(situation, it, all.filter(mayBeCause), types))
    .map((it) => place(detectionOf(situation, it)));
  const general = [...located, ...pastLimits(situation, [...all, ...located]).map(place)];
  return [...all, ...general.filter((it) => general.find(({ subject }) => subject === it.subject) === it)];
}
