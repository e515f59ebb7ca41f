// Words the blame as a finding.
import type { Clue } from '../../core/clue.ts';
import { list } from '../../core/format.ts';
import type { Place } from '../../core/graph.ts';
import { isBad } from '../../core/health.ts';
import type { Detection, Situation } from '../../core/rule.ts';
import { componentPhrase, resourceNames } from '../../core/words.ts';
import { placeOf } from './blame.ts';
import type { Suspicion } from './blame.ts';
import { changesAt } from './clues.ts';
import { bearsOn, lineOf, signsOf } from './leads.ts';
import type { Lead } from './leads.ts';

const nextSteps: Record<Place['resource'], string> = {
  calls: 'Read the log of {part}, and check the path to it from the masters.',
  queue: 'Find what requests wait for in {part}, and compare its limits with those of the other masters.',
  process:
    'See whether {part} runs, and whether something pauses it: a snapshot of its VM, a freezer, a debugger.',
  disk: 'Run `iostat -x 1` there, and see what else uses that disk.',
  network: 'Check the link, the firewall rules and conntrack there.',
  cpu: 'Run `top` there, and check the CPU limits of the pod, the unit and the VM.',
  memory: 'Check the memory limits there, and what else takes memory.',
  files: 'Find what holds the open files or connections, and raise the limit meanwhile.',
  data: 'Read the log of {part} for the object or the key that it cannot use.',
  certificate: 'Compare the certificates and CAs of {part} with those of the other masters.',
  config: 'Undo that change or difference, unless it is meant.',
  load: 'Find the client in the audit log, and slow it down or stop it.',
};

function nextStep({ component, resource }: Place, subject: string | undefined): string {
  const part =
    component === 'service' ? (subject ?? 'the service') : componentPhrase(component, subject ?? null);
  return nextSteps[resource].replace('{part}', part);
}

export function cluesAt({ clues }: Situation, place: Place): Clue[] {
  return clues.filter((clue) => bearsOn(clue, place));
}

function sentenceOf(clause: string): string {
  return `${clause.replace(/^the /, 'The ')}.`;
}

function summaryOf(situation: Situation, [first, ...others]: Lead[], place: Place): string {
  const [sign] = first?.signs ?? [];
  const elsewhere = new Set(others.map((it) => it.signs[0]?.subject ?? it.subject));
  elsewhere.delete(sign?.subject ?? first?.subject ?? '');
  const alike = elsewhere.size > 0 ? `, and likewise ${list(elsewhere)}` : '';
  const clue = first?.clues[0]?.text;
  const what = sign ? [`${lineOf(sign)}${alike}`, clue] : [clue];
  const stage = signsOf(situation).find(({ part, type }) => part !== undefined && type.harm === 'slow');
  const waits = stage && place.component === 'service' ? `Requests wait in ${stage.part ?? ''}` : undefined;
  const sentences = [waits, ...what].filter((it) => it !== undefined);
  return sentences.map(sentenceOf).join(' ');
}

function subjectOf(suspicion: Pick<Suspicion, 'leads'>): string | undefined {
  const subjects = new Set(suspicion.leads.map(({ subject }) => subject));
  if (subjects.size === 1) return suspicion.leads[0]?.subject;
  const { component, hosts } = placeOf(suspicion);
  return component === 'network' && hosts.length === 1 ? hosts[0] : undefined;
}

export function detectionOf(situation: Situation, suspicion: Suspicion): Detection {
  const { leads, covers, victims, score } = suspicion;
  const place = placeOf(suspicion);
  const subject = subjectOf(suspicion);
  const decisive = leads.some((lead) => lead.decisive);
  const lines = [
    ...leads.flatMap(({ signs }) => signs.slice(0, 3).map(lineOf)),
    ...covers.slice(0, 3).map(({ detail }) => `users feel it: ${detail}`),
    ...victims.slice(0, 3).flatMap(({ signs }) => signs.slice(0, 1).map((it) => `an effect: ${lineOf(it)}`)),
    ...cluesAt(situation, place).map(({ text }) => text),
    ...changesAt(situation, place),
    `no rule knows this fault: the signs point to the ${resourceNames[place.resource]}, which is no proof`,
  ];
  return {
    id: 'fault-located',
    subject: subject ?? situation.topology.cluster,
    at: [place.component, place.resource],
    hosts: [...place.hosts],
    severity: 'warning',
    proof: decisive ? 'confirmed' : 'unconfirmed',
    summary: summaryOf(situation, leads, place),
    evidence: [...new Set(lines)],
    next: nextStep(place, subject),
    standsAlone: decisive,
    size: score,
  };
}

/** For figures of one kind that are at their limit, and explain no harm. */
export function limitDetectionOf(situation: Situation, leads: Lead[]): Detection {
  const signs = leads.flatMap((lead) => lead.signs);
  const [place, subject] = [placeOf({ leads }), subjectOf({ leads })];
  const isFault = signs.some(({ type }) => type.warns === 'fault' && type.kind !== 'use');
  const isNearlyFull = signs[0]?.type.kind === 'use';
  return {
    id: 'fault-located',
    subject: subject ?? situation.topology.cluster,
    at: [place.component, place.resource],
    hosts: [...place.hosts],
    severity: signs.some(({ type }) => type.warns) ? 'warning' : 'info',
    // Beside harm that it does not explain, it is not the cause.
    proof: isFault && !situation.health.outcomes.some(isBad) ? 'confirmed' : 'no-effect',
    summary: summaryOf(situation, leads, place) + (isNearlyFull ? ' That is near its limit.' : ''),
    evidence: [...signs.map(lineOf), ...cluesAt(situation, place).map(({ text }) => text)],
    next: nextStep(place, subject),
  };
}
