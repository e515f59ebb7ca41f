import { isClearing, stateOf } from '../core/causes.ts';
import type { Candidate, Declarations } from '../core/causes.ts';
import { howOften } from '../core/format.ts';
import type { Observation } from '../core/observation.ts';
import { labelOf } from '../core/phrases.ts';
import type { Finding } from '../core/report.ts';
import type { Situation } from '../core/rule.ts';

/** Why its end cannot have been seen: a kind of observation that showed it has since failed wherever it could tell. */
function blindness(
  { evidence, topology }: Situation,
  finding: Finding,
  types: Declarations,
): string | undefined {
  const { id, subject, hosts, sources } = finding;
  const failed = ({ missing }: Observation): boolean => missing !== undefined && missing.reason !== 'absent';
  const lost = (types[id]?.restsOn ?? []).flatMap((kind) => {
    const all = (evidence.each(kind) as Observation[]).filter(({ source }) => sources.includes(source));
    const own = all.filter((it) => [subject, ...hosts].includes(labelOf(topology, it.subject)));
    const telling = own.length > 0 ? own : all;
    return telling.every(failed) ? telling : [];
  });
  // A probe that breaks down as a whole leaves its earlier observations to expire.
  const broken = evidence.each('probe').filter((it) => failed(it) && sources.includes(it.peer ?? ''));
  return [...lost, ...broken][0]?.missing?.detail;
}

/** Why it cannot show now: a worse fault of the whole cluster stands in its place. */
function overtakenBy(finding: Finding, outages: Candidate[], types: Declarations): string | undefined {
  const worse = types[finding.id]?.explainedBy?.anywhere ?? [];
  return outages.find(({ id, place }) => place.hosts.length === 0 && worse.includes(id))?.summary;
}

/** What is down now is no longer slow, and the finding that says so takes over. */
function givesWay(finding: Finding, outages: Candidate[], types: Declarations): boolean {
  // What a host lacks may be why its programs are down, so only a new reading of that host ends it.
  if (finding.component === 'host') return false;
  const wasOutage = types[finding.id]?.impact === 'outage';
  return outages.some(
    ({ subject, place }) =>
      subject === finding.subject && (!wasOutage || place.component === finding.component),
  );
}

/** It takes this many to show that a fault comes and goes. */
const fewestRelapses = 2;
const longestHold = 4;

/** A finding that is seen again, with how often it has come back. Restarts in turn make it come back by design. */
export function withRelapses({ changes }: Situation, finding: Finding, before: Finding | undefined): Finding {
  if (!before || finding.severity === 'info') return finding;
  const restarts = changes.some(({ what, at }) => what === 'start' && at >= before.since);
  const relapses = (before.relapses ?? 0) + Number(isClearing(before) && !restarts);
  if (relapses === 0) return finding;
  const line = `it comes and goes: it has come back ${howOften(relapses)}`;
  return { ...finding, relapses, evidence: [...finding.evidence, line] };
}

/** A few clean rounds do not show the end of what comes and goes. */
function roundsToClear({ limits }: Situation, { relapses = 0 }: Finding): number {
  return limits.cleanRounds * (relapses < fewestRelapses ? 1 : longestHold);
}

/** Earlier findings that no rule raised this time. Only a round that could have shown one counts towards its end. */
export function clearing(
  situation: Situation,
  absent: readonly Finding[],
  detected: readonly Candidate[],
  types: Declarations,
): Finding[] {
  const outages = detected.filter(
    ({ id, severity }) => types[id]?.impact === 'outage' && severity !== 'info' && id !== 'cause-not-found',
  );
  const whyUnmeasured = (finding: Finding): string | undefined => {
    if (finding.severity === 'info') return undefined;
    const worse = overtakenBy(finding, outages, types);
    if (worse !== undefined || givesWay(finding, outages, types)) return worse;
    return blindness(situation, finding, types);
  };
  return absent.flatMap((finding): Finding[] => {
    const unmeasured = whyUnmeasured(finding);
    const cleanRounds = unmeasured ? Math.max(1, finding.cleanRounds) : finding.cleanRounds + 1;
    if (!unmeasured && cleanRounds >= roundsToClear(situation, finding)) return [];
    const kept = { ...finding, unmeasured, cleanRounds };
    return [{ ...kept, state: stateOf(kept) }];
  });
}
