// Words the blame as a finding. Where a rule has named the same fault, it keeps the finding and gains the clues.
import type { Candidate, Declarations } from '../../core/causes.ts';
import type { Clue } from '../../core/clue.ts';
import { list } from '../../core/format.ts';
import { canCause, mayExplain, shareHost } from '../../core/graph.ts';
import type { Place } from '../../core/graph.ts';
import type { Outcome } from '../../core/health.ts';
import { accountsFor, exposureOf } from '../../core/places.ts';
import type { Detection, Situation } from '../../core/rule.ts';
import { resourceNames } from '../../core/words.ts';
import { suspicionsOf } from './blame.ts';
import type { Suspicion } from './blame.ts';
import { changesAt } from './clues.ts';
import { bearsOn, isAtLimit, lineOf, signsOf } from './leads.ts';
import type { Lead } from './leads.ts';

const mostLocated = 2;

const nextSteps: Record<Place['resource'], string> = {
  calls: 'Read its log, and check the path to it from the masters.',
  queue: 'Find what its requests wait for, and compare its limits with those of the other masters.',
  process:
    'See whether it runs, and whether something pauses it: a snapshot of its VM, a freezer, a debugger.',
  disk: 'Run `iostat -x 1` there, and see what else uses that disk.',
  network: 'Check the link, the firewall rules and conntrack there.',
  cpu: 'Run `top` there, and check the CPU limits of the pod, the unit and the VM.',
  memory: 'Check the memory limits there, and what else takes memory.',
  files: 'Find what holds the open files or connections, and raise the limit meanwhile.',
  data: 'Read its log for the object or the key that it cannot use.',
  certificate: 'Compare its certificates and CAs with those of the other masters.',
  config: 'Undo that change or difference, unless it is meant.',
  load: 'Find the client in the audit log, and slow it down or stop it.',
};

function placeOf({ leads }: Suspicion): Place {
  const hosts = [...new Set(leads.flatMap(({ place }) => place.hosts))];
  const { component = 'apiserver', resource = 'calls' } = leads[0]?.place ?? {};
  return { component, resource, hosts };
}

function cluesAt({ clues }: Situation, place: Place): Clue[] {
  return clues.filter((clue) => bearsOn(clue, place));
}

function summaryOf(situation: Situation, [first, ...others]: Lead[], place: Place): string {
  const [sign] = first?.signs ?? [];
  const alike =
    others.length > 0
      ? `, and likewise ${list(new Set(others.map((it) => it.signs[0]?.subject ?? it.subject)))}`
      : '';
  const clue = first?.clues[0]?.text;
  const what = sign ? [`${lineOf(sign)}${alike}`, clue] : [clue];
  const stage = signsOf(situation).find(({ part, type }) => part !== undefined && type.harm === 'slow');
  const waits = stage && place.component === 'service' ? `Requests wait in ${stage.part ?? ''}` : undefined;
  const sentences = [waits, ...what].filter((it) => it !== undefined);
  return sentences.map((it) => `${it.replace(/^the /, 'The ')}.`).join(' ');
}

function detectionOf(situation: Situation, suspicion: Suspicion): Detection {
  const { leads, covers, victims, score } = suspicion;
  const place = placeOf(suspicion);
  const subjects = new Set(leads.map(({ subject }) => subject));
  const decisive = leads.some((lead) => lead.decisive);
  const lines = [
    ...leads.flatMap(({ signs }) => signs.slice(0, 3).map(lineOf)),
    ...covers.slice(0, 3).map(({ detail }) => `users feel it: ${detail}`),
    ...victims.slice(0, 3).flatMap(({ signs }) => signs.slice(0, 1).map((it) => `an effect: ${lineOf(it)}`)),
    ...cluesAt(situation, place).map(({ text }) => text),
    ...changesAt(situation, place),
    `no rule knows this fault: the figures point to the ${resourceNames[place.resource]}, which is no proof`,
  ];
  return {
    id: 'fault-located',
    subject: (subjects.size === 1 ? leads[0]?.subject : undefined) ?? situation.topology.cluster,
    at: [place.component, place.resource],
    hosts: [...place.hosts],
    severity: 'warning',
    proof: decisive ? 'confirmed' : 'unconfirmed',
    summary: summaryOf(situation, leads, place),
    evidence: [...new Set(lines)],
    next: nextSteps[place.resource],
    standsAlone: decisive,
    size: score,
  };
}

function isSamePlace(a: Place, b: Place): boolean {
  return a.component === b.component && a.resource === b.resource && shareHost(a, b);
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
  const isHeldUp = isOwnFault && place.resource !== 'load' && shareHost(found.place, place);
  return isHeldUp && found.proof === 'confirmed' ? { ...found, proof: 'indirect' } : found;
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
    if (isNew && chosen.length < mostLocated) chosen.push(suspicion);
  }
  const all = detected.map((found) => unlessHeldUp(withClues(situation, found, chosen), chosen[0]));
  const located = chosen
    .filter((it) => !isSpokenOf(it, all) && !isKnown(situation, it, all.filter(mayBeCause), types))
    .map((it) => place(detectionOf(situation, it)));
  const distinct = located.filter((it) => located.find(({ subject }) => subject === it.subject) === it);
  return [...all, ...distinct];
}
