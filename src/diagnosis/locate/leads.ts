// A lead is one place in the graph where something is unusual.
import type { Clue } from '../../core/clue.ts';
import type { FigureFacts, FigureType, Unusual } from '../../core/figure.ts';
import { isSamePlace, shareHost } from '../../core/graph.ts';
import type { Place } from '../../core/graph.ts';
import type { Outcome } from '../../core/health.ts';
import type { Readings } from '../../core/rule.ts';
import { componentPhrase } from '../../core/words.ts';
import { figureTypes } from '../../features/features.ts';
import { isRoutine } from '../changes.ts';

export interface Sign extends FigureFacts {
  unusual: Unusual;
  type: FigureType;
  place: Place;
}

export interface Lead {
  place: Place;
  subject: string;
  /** The most unusual first. None for a lead that rests on settings or a clue alone. */
  signs: Sign[];
  clues: Clue[];
  degree: number;
  decisive: boolean;
}

/** A change that is older than this is not offered as a cause. */
const recentMs = 15 * 60_000;

export function signsOf({ figures }: Pick<Readings, 'figures'>): Sign[] {
  return figures
    .flatMap((figure): Sign[] => {
      const [type, { unusual, hosts = [figure.subject] }] = [figureTypes[figure.name], figure];
      if (!type || !unusual) return [];
      return [{ ...figure, unusual, type, place: { component: type.at[0], resource: type.at[1], hosts } }];
    })
    .sort((a, b) => b.unusual.degree - a.unusual.degree);
}

/** The figure in words, after whose it is. A service or a client is measured at the API server that it deals with. */
export function lineOf({ subject, unusual, place }: Sign): string {
  const isOutside = place.component === 'service' || place.component === 'client';
  const measuredAt = isOutside && place.hosts.length > 0 ? 'apiserver' : place.component;
  return `${componentPhrase(measuredAt, subject)}: ${unusual.text}`;
}

export function bearsOn(clue: Clue, place: Place): boolean {
  if (!shareHost(clue, place)) return false;
  // What takes a host's CPU also bears on a program that lacks it.
  if (clue.component === 'host' && clue.resource === place.resource) return true;
  return (
    clue.component === place.component && (clue.question !== 'unusual' || clue.resource === place.resource)
  );
}

export function isDecisive({ type, unusual }: Sign): boolean {
  return type.decisive === true && unusual.by.includes('limit');
}

export function fromFigures(readings: Readings, signs: Sign[]): Lead[] {
  const leads = new Map<string, Lead>();
  for (const sign of signs) {
    const { place, unusual } = sign;
    // Each service and each client is a component of its own.
    const isNamed = place.component === 'service' || place.component === 'client';
    const subject = (isNamed ? sign.part : undefined) ?? sign.subject;
    const key = [place.component, place.resource, subject, ...place.hosts].join();
    const clues = readings.clues.filter((clue) => clue.decisive && bearsOn(clue, place));
    const lead = leads.get(key) ?? {
      place,
      subject,
      signs: [],
      clues,
      degree: unusual.degree,
      decisive: false,
    };
    lead.signs.push(sign);
    const isProven = clues.some(({ component }) => component === place.component);
    lead.decisive ||= isProven || isDecisive(sign);
    leads.set(key, lead);
  }
  return [...leads.values()];
}

/** What differs on one master, and what was changed or taken away a moment ago. What was only added rarely breaks. */
function fromSettings({ clues, changes, now, topology }: Readings): Lead[] {
  const differences = clues.filter(
    ({ question, resource }) => question === 'changed' && resource === 'config',
  );
  const recent = changes
    .filter(({ at, what }) => now - Date.parse(at) < recentMs && what !== 'start')
    .filter(({ subject, before, after }) => subject !== topology.cluster || before !== null || after === null)
    .map(({ component, subject, what, text }): Clue => {
      const hosts = subject === topology.cluster ? [] : [subject];
      return { question: 'changed', component, resource: 'config', hosts, routine: isRoutine(what), text };
    });
  return [...differences, ...recent.toReversed()].map((clue) => ({
    place: { component: clue.component, resource: 'config', hosts: clue.hosts },
    subject: clue.hosts[0] ?? topology.cluster,
    signs: [],
    clues: [clue],
    degree: clue.hosts.length > 0 ? 2 : 1,
    decisive: false,
  }));
}

/** Such as errors whose words say what is lacking, where no figure is unusual already. */
function fromClues({ clues }: Readings, known: Lead[]): Lead[] {
  const leads: Lead[] = [];
  for (const clue of clues) {
    const { isLead, component, resource, hosts, decisive = false } = clue;
    if (!isLead || !resource) continue;
    const place = { component, resource, hosts };
    if ([...known, ...leads].some((it) => isSamePlace(it.place, place))) continue;
    leads.push({ place, subject: hosts[0] ?? '', signs: [], clues: [clue], degree: 2, decisive });
  }
  return leads;
}

export function isFromClue({ signs, clues }: Lead): boolean {
  return signs.length === 0 && clues[0]?.isLead === true;
}

/** The last resort for an outcome whose figure says by itself where it is decided. */
export function ownLeadOf(
  { topology, figures }: Readings,
  { figure = '', subject, detail }: Outcome,
): Lead[] {
  const { otherwise, at } = figureTypes[figure] ?? {};
  if (!otherwise || !at) return [];
  const isElsewhere = figures.some((it) => it.name === figure && it.mayHurt && it.subject !== subject);
  const hosts = otherwise.anywhere || isElsewhere ? [] : [subject];
  const place = { component: at[0], resource: otherwise.resource, hosts };
  const text = `${detail.replace(/^at /, 'At ')}. ${otherwise.says}`;
  const clues: Clue[] = [{ ...place, question: 'unusual', text }];
  return [{ place, subject: hosts[0] ?? topology.cluster, signs: [], clues, degree: 1, decisive: false }];
}

export function hasErrors({ signs }: Lead): boolean {
  return signs.some(({ type }) => type.kind === 'errors');
}

export function isAtLimit({ signs }: Lead): boolean {
  return signs.some(({ unusual }) => unusual.by.includes('limit'));
}

/** A host that was as busy while nobody suffered does not explain why they do now. */
function isAsBusyAsEver({ type, place, value, usual }: Sign): boolean {
  return place.component === 'host' && type.kind === 'saturation' && value < 1.25 * (usual ?? 0);
}

/** Under its limit, a figure that is barely unusual, or only for a moment, may be noise. */
export function isStrong(lead: Lead): boolean {
  if (lead.signs.length === 0) return true;
  const isPlain = lead.degree >= (lead.signs.some(({ unusual }) => unusual.lasting) ? 1.5 : 2.5);
  return (isPlain || isAtLimit(lead)) && !lead.signs.every(isAsBusyAsEver);
}

export function leadsOf(readings: Readings): Lead[] {
  const signs = signsOf(readings).filter(({ type }) => !type.harm && type.warns !== 'risk');
  const measured = fromFigures(readings, signs);
  return [...measured, ...fromClues(readings, measured), ...fromSettings(readings)];
}
