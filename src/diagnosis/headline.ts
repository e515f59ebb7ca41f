import { effectsOf, isActive, keyOf, namesCause } from '../core/causes.ts';
import { duration, list, millis, plural } from '../core/format.ts';
import { isBad, way } from '../core/health.ts';
import type { Hop, Outcome } from '../core/health.ts';
import { highest, median } from '../core/numbers.ts';
import type { ClusterReport, Finding, Suspect } from '../core/report.ts';
import type { FindingId, Situation } from '../core/rule.ts';
import { hopNames } from '../core/words.ts';
import { findingTypes, hopOf, suspectTypes } from '../features/features.ts';

type Judged = Omit<ClusterReport, 'name' | 'observedAt' | 'status' | 'headline'>;

function suspectsIn({ suspects }: Judged, ...states: Suspect['state'][]): string {
  return list(suspects.filter(({ state }) => states.includes(state)).map(({ id }) => suspectTypes[id].name));
}

/** Failing before slow, then the slowest, then the earliest on the way. */
function worstFirst(outcomes: Outcome[]): Outcome[] {
  const failing = ({ state }: Outcome): number => Number(state === 'failing');
  return outcomes
    .filter(isBad)
    .sort((a, b) => failing(b) - failing(a) || (b.ms ?? 0) - (a.ms ?? 0) || depth(a.part) - depth(b.part));
}

/** What is not on the way of a request, such as a controller, is a client of all of it. */
function depth(hop: Hop): number {
  return (way as readonly Hop[]).indexOf(hop);
}

/** A mere risk spoils nothing yet, and no hop waits for one before it. */
function mayAccountFor({ id, subject, severity }: Finding, outcome: Outcome): boolean {
  if (id === 'cause-not-found') return false;
  const hop = hopOf(id);
  const harmful = findingTypes[id]?.impact !== 'risk' || severity === 'critical';
  if (!harmful) return subject === outcome.subject;
  return hop === undefined || hop === outcome.part || depth(hop) > depth(outcome.part);
}

function slowWhere({ slowThrough, masters, outcomes }: Judged, { past, topology }: Situation): string {
  const everywhere = !past && masters.length > 1 && masters.every(({ name }) => slowThrough.includes(name));
  const placeOf = ({ part, subject }: Outcome): string[] => {
    if (part === 'balancer') return [`the balancer ${subject}`];
    if (part === 'client' || subject === topology.cluster) return [];
    return [everywhere && masters.some(({ name }) => name === subject) ? 'every master' : subject];
  };
  const places = new Set(outcomes.filter(({ state }) => state === 'slow').flatMap(placeOf));
  return places.size === 0 ? '' : `${past ? '' : ','} through ${list(places)}`;
}

function healthy(report: Judged): string {
  const timed = (hop: Hop): Outcome[] =>
    report.outcomes.filter(({ part, ms }) => part === hop && ms !== null);
  const [quick, noun] =
    timed('etcd').length > 0 && report.members.length > 0
      ? [timed('etcd'), 'etcd member']
      : [timed('apiserver'), 'API server'];
  const ms = median(quick.map((outcome) => outcome.ms));
  const count = new Set(quick.map(({ subject }) => subject)).size;
  const reads = ms === null ? '' : `: reads take ${millis(ms)} on ${plural(count, noun)}`;
  const failure = report.outcomes.find(({ part }) => part === 'probes');
  const whole = !failure && suspectsIn(report, 'not-measured') === '';
  const unseen = report.notCovered.length > 0 ? ` Not measured: ${list(report.notCovered)}.` : '';
  return `${failure ? `${failure.detail}. ` : ''}${whole ? 'The control plane' : 'What was measured'} is healthy${reads}.${unseen}`;
}

/** Is it well? */
function condition(report: Judged, situation: Situation, troubles: Finding[]): string {
  const { slow, outcomes, quorum, apiServers, findings } = report;
  const { past } = situation;
  const critical = (id: FindingId): boolean =>
    findings.some((it) => it.id === id && it.severity === 'critical' && isActive(it));
  const failing = worstFirst(outcomes).filter(({ state }) => state === 'failing');
  const blind = outcomes.find(
    ({ state, part }) => state === 'unknown' && part !== 'provisioning' && part !== 'probes',
  );
  // With no answer from anywhere, it is as likely that planeprobe is the one cut off.
  const cutOff = blind?.part === 'etcd' && !outcomes.some(({ state, ms }) => state === 'ok' && ms !== null);
  const unserved = apiServers.length > 0 && apiServers.every(({ state }) => state === 'down');
  const readOnly = critical('etcd-alarm') || critical('datastore-refuses-writes');
  const stopped = failing.length > 0 || quorum.held === false || readOnly;
  if (blind && !slow && (cutOff || !stopped)) return `${blind.detail}.`;
  if (quorum.held === false || critical('datastore-unavailable') || (unserved && !past))
    return 'The control plane is down.';
  if (readOnly) return 'The control plane is not taking writes.';
  // The others stand in for one server that is down. Nothing does so before the servers, or for the whole cluster.
  const felt = failing.find(
    (outcome) =>
      outcome.part === 'client' ||
      outcome.part === 'balancer' ||
      (!slow &&
        !troubles.some(
          (it) => isActive(it) && it.id !== 'cause-not-found' && it.hosts.includes(outcome.subject),
        )),
  );
  if (felt && !critical('apiserver-down'))
    return `The control plane ${past ? 'was' : 'is'} failing: ${felt.detail}.`;
  if (slow) return `The control plane ${past ? 'was slow' : 'is slow now'}${slowWhere(report, situation)}.`;
  const well = troubles.length === 0 && outcomes.some(({ part, state }) => part === 'etcd' && state === 'ok');
  if (slow === null && (past || !well))
    return past ? '' : 'Whether the control plane is slow could not be measured.';
  if (critical('apiserver-down'))
    return `${blind ? 'No' : 'etcd is not slow, but no'} API server is serving.`;
  if (failing.length > 0) return 'The control plane is degraded, but the rest of it is not slow.';
  if (troubles.length === 0) return healthy(report);
  // A slow webhook or disk holds up some requests before it shows in the figures of all.
  const some = troubles.some((it) => isActive(it) && findingTypes[it.id]?.impact === 'latency');
  return `The control plane ${some ? 'as a whole ' : ''}is not slow now.`;
}

/** The last hop that takes much of the time, since the earlier ones wait for it. */
function whereTheTimeGoes(outcomes: Outcome[], worst: Outcome): string {
  const [last] = outcomes
    .filter(({ state, ms }) => state === 'slow' && ms !== null && ms * 2 >= (worst.ms ?? Infinity))
    .sort((a, b) => depth(b.part) - depth(a.part));
  const measured = (hop: Hop): boolean => outcomes.some(({ part, ms }) => part === hop && ms !== null);
  if (!last || depth(last.part) < 0 || (last.part === 'apiserver' && !measured('etcd'))) return '';
  const name = hopNames[last.part].replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
  return ` The time goes to ${last.part === 'etcd' ? '' : 'the '}${name}.`;
}

function lastSeen({ summary, unmeasured }: Finding): string {
  return `${unmeasured ? 'Seen last, and not measured since' : 'Seen a moment ago'}: ${summary}`;
}

/** The first, and with it the same finding on other hosts. */
function told(first: Finding, all: Finding[]): string {
  if (first.unmeasured) return lastSeen(first);
  const alike = all.filter(
    ({ id, role, subject }) => id === first.id && role === first.role && subject !== first.subject,
  );
  if (alike.length === 0) return first.summary;
  return `${first.summary} Likewise ${alike.length > 3 ? `${alike.length} more` : list(alike.map(({ subject }) => subject))}.`;
}

/** Why not? `said` is what the headline holds already. */
function explanation(report: Judged, troubles: Finding[], said: string): string {
  const seen = troubles.filter(({ cleanRounds, id }) => cleanRounds === 0 && id !== 'cause-not-found');
  const bad = worstFirst(report.outcomes.filter(({ part }) => part !== 'nodes' && part !== 'provisioning'));
  const first = seen.find((it) => bad.some((outcome) => mayAccountFor(it, outcome))) ?? seen[0];
  const [worst] = bad;
  if (!worst) return first ? causes(report, first, seen) : troubles[0] ? lastSeen(troubles[0]) : '';

  const open = suspectsIn(report, 'inconclusive', 'not-measured');
  const notFound = `Cause not found${open ? `; not ruled out: ${open}` : ''}.`;
  const where = (outcome: Outcome, label: string): string => {
    const time = outcome.state === 'slow' ? whereTheTimeGoes(report.outcomes, outcome) : '';
    return said.includes(outcome.detail) ? '' : `${label}: ${outcome.detail}.${time} `;
  };
  const unexplained = where(worst, 'Worst') + notFound;
  if (!first) return unexplained;
  // A fault that explains none of the slowness, as when it began later, is not its cause.
  const slowness = seen.filter(
    ({ id, role }) => role === 'symptom' && findingTypes[id]?.impact === 'latency',
  );
  const late =
    report.slow &&
    namesCause(first) &&
    !effectsOf(report.findings).get(keyOf(first))?.size &&
    slowness.length > 0 &&
    slowness.every(({ since }) => since < first.since);
  if (late || !bad.some((outcome) => mayAccountFor(first, outcome)))
    return `${unexplained} Also: ${told(first, seen)}`;
  if (!namesCause(first)) return worst.state === 'slow' ? unexplained : `${told(first, seen)} ${notFound}`;

  const other = bad.find((outcome) => !seen.some((it) => mayAccountFor(it, outcome)));
  const rest = other ? ` Cause not found for this: ${other.detail}.` : '';
  return causes(report, first, seen) + rest;
}

function causes({ slow }: Judged, first: Finding, seen: Finding[]): string {
  if (!namesCause(first)) return told(first, seen);
  const lead =
    first.role === 'suspected' ? 'Leading suspect, unconfirmed: ' : slow ? 'Likeliest cause: ' : '';
  // Another suspect's cause is a second fault; a member down beside lost quorum is the same one.
  const second = seen.find(
    ({ role, suspects }) =>
      role === 'cause' && suspects.length > 0 && !suspects.some((id) => first.suspects.includes(id)),
  );
  return `${lead}${told(first, seen)}${second && second !== first ? ` Also: ${second.summary}` : ''}`;
}

function ending({ findings, slow }: Judged, now: number): string {
  const slowness = findings.filter(({ id, severity }) => id === 'etcd-slow-requests' && severity !== 'info');
  const endedAt = highest(slowness.map(({ ended }) => (ended ? Date.parse(ended) : Infinity))) ?? Infinity;
  return slow && endedAt < now
    ? `The slowness had ended ${duration(now - endedAt)} before the last line.`
    : '';
}

/** Is it slow now, through which master, and why. The control plane leads while it has a fault. */
export function headlineOf(report: Judged, situation: Situation): string {
  const troubles = report.findings.filter(({ severity }) => severity !== 'info');
  const own = troubles.filter(({ area }) => area === 'control-plane');
  const [first] = troubles;
  const outcome = report.outcomes.find(({ part }) => part === 'provisioning');
  const state = condition(report, situation, own);
  const parts =
    first && first.area !== 'control-plane'
      ? [told(first, troubles), state]
      : [state, explanation(report, own, state)];
  return (
    [...parts, ending(report, situation.now)].filter(Boolean).join(' ') ||
    (report.findings[0]?.summary ??
      (outcome ? `${outcome.detail}.` : 'Nothing wrong was found in what these files cover.'))
  );
}
