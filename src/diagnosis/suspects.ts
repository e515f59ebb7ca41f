import { isClearing, namesCause } from '../core/causes.ts';
import type { Situation, SuspectId, SuspectType, Verdict } from '../core/rule.ts';
import { suspectTypes } from '../features/features.ts';
import type { Place } from '../core/graph.ts';
import { lineOf, signsOf } from './locate/leads.ts';
import { list } from '../core/format.ts';
import { fromPhrase, sourcesOf } from '../core/phrases.ts';
import type { BlindSpot, Finding, Suspect } from '../core/report.ts';

function verdictOf(situation: Situation, { assess, needs, restsOn = [] }: SuspectType): Verdict {
  const verdict = assess(situation);
  if (verdict.state === 'not-measured') {
    const needed = situation.past ? needs.paste : needs.access;
    const advice = `${needed.replace(/^(?!etcd)./, (first) => first.toUpperCase())} would measure it.`;
    return { ...verdict, because: `${advice} ${verdict.because}`.trim() };
  }
  const from = fromPhrase(sourcesOf(situation, restsOn));
  return from ? { ...verdict, because: `${verdict.because} From ${from}.` } : verdict;
}

export function isCovered({ covers }: SuspectType, { component, resource }: Omit<Place, 'hosts'>): boolean {
  return (covers.component ?? component) === component && (covers.resource ?? resource) === resource;
}

/** A suspect is ruled out only if no figure that it covers is unusual, on any component. */
function unlessUnusual(situation: Situation, type: SuspectType, verdict: Verdict): Verdict {
  const signs = verdict.state === 'ruled-out' ? signsOf(situation) : [];
  const unusual = signs.filter((it) => !it.type.harm && !it.type.mirrors && isCovered(type, it.place));
  if (unusual.length === 0) return verdict;
  return { ...verdict, state: 'inconclusive', gaps: [...unusual.slice(0, 3).map(lineOf), ...verdict.gaps] };
}

export function suspectsOf(situation: Situation, findings: Finding[]): Suspect[] {
  const { members, hosts, apiServers } = situation.topology;
  if (situation.partial && members.length + hosts.length + apiServers.length === 0) return [];
  const ids = (Object.keys(suspectTypes) as SuspectId[]).filter(
    (id) => suspectTypes[id].applies?.(situation) ?? true,
  );
  return ids.map((id) => {
    const verdict = unlessUnusual(situation, suspectTypes[id], verdictOf(situation, suspectTypes[id]));
    const about = findings.filter(({ suspects, severity }) => suspects.includes(id) && severity !== 'info');
    const accusing = about.filter(namesCause);
    if (accusing.length === 0) {
      const state = about.length > 0 && verdict.state === 'ruled-out' ? 'inconclusive' : verdict.state;
      return { id, ...verdict, state };
    }
    if (accusing.every(isClearing)) {
      const because = `No longer seen, and about to clear: ${accusing[0]?.summary ?? ''}`;
      return { id, state: 'inconclusive', because, gaps: verdict.gaps };
    }
    const doubt = accusing.every(({ role }) => role === 'suspected') ? ['Unconfirmed.'] : [];
    const because = [
      ...doubt,
      ...accusing
        .filter((it) => !isClearing(it))
        .slice(0, 3)
        .map(({ summary }) => summary),
    ].join(' ');
    return { id, state: 'implicated', because, gaps: verdict.gaps };
  });
}

/** Where a partial input shows slowness and no cause, the next step is to add to it. */
export function withWhatToAdd({ partial }: Situation, findings: Finding[], suspects: Suspect[]): Finding[] {
  const wanted = suspects
    .filter(({ id, state }) => state !== 'ruled-out' && ['disk', 'memory', 'network'].includes(id))
    .map(({ id }) => suspectTypes[id].needs.paste);
  if (!partial || wanted.length === 0 || findings.some(namesCause)) return findings;
  const advice = `These files cannot tell why. Add ${list(wanted)}, or run \`planeprobe check\`.`;
  return findings.map((it) =>
    it.id === 'etcd-slow-requests' && it.severity !== 'info' ? { ...it, next: `${advice} ${it.next}` } : it,
  );
}

export function unmeasuredSuspects({ past }: Situation, suspects: Suspect[]): BlindSpot[] {
  return suspects
    .filter(({ state }) => state === 'not-measured')
    .map(({ id, because }) => {
      const { name, needs } = suspectTypes[id];
      return {
        what: name,
        why: because,
        step: past ? `It needs ${needs.paste}.` : `Give planeprobe ${needs.access}.`,
      };
    });
}
