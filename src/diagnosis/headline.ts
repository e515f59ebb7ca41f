import { effectsOf, isActive, keyOf, namesCause } from '../core/causes.ts';
import { duration, list, millis, plural } from '../core/format.ts';
import { isBad } from '../core/health.ts';
import { highest, median } from '../core/numbers.ts';
import type { ClusterReport, Finding, Suspect } from '../core/report.ts';
import type { FindingId, Situation } from '../core/rule.ts';
import { findingTypes, suspectTypes } from '../features/features.ts';

type Judged = Omit<ClusterReport, 'name' | 'observedAt' | 'status' | 'headline'>;

function suspectsIn({ suspects }: Judged, ...states: Suspect['state'][]): string {
  return list(suspects.filter(({ state }) => states.includes(state)).map(({ id }) => suspectTypes[id].name));
}

/** Is it well? */
function condition(report: Judged, { past }: Situation, well: boolean): string {
  const { slow, slowThrough, outcomes, quorum, masters, apiServers, findings } = report;
  const critical = (id: FindingId): boolean =>
    findings.some((it) => it.id === id && it.severity === 'critical' && isActive(it));
  const blind = outcomes.find(({ state, part }) => state === 'unknown' && part !== 'provisioning');
  const unserved = apiServers.length > 0 && apiServers.every(({ state }) => state === 'down');
  if (blind && !slow) return `${blind.detail}.`;
  if (quorum.held === false || (unserved && !past)) return 'The control plane is down.';
  if (critical('etcd-alarm')) return 'The control plane is not taking writes.';
  if (slow) {
    const everywhere = slowThrough.length > 1 && slowThrough.length >= masters.length && !past;
    return `The control plane ${past ? 'was slow' : 'is slow now,'} through ${everywhere ? 'every master' : list(slowThrough)}.`;
  }
  if (slow === null) return past ? '' : 'Whether the control plane is slow could not be measured.';
  if (critical('apiserver-down')) return 'etcd is not slow, but no API server is serving.';
  if (outcomes.some(isBad)) return 'The control plane is degraded, but the rest of it is not slow.';
  if (!well) return 'The control plane is not slow now.';

  const timed = outcomes.filter(({ ms }) => ms !== null);
  const members = timed.filter(({ part }) => part === 'etcd');
  const [quick, noun] = members.length > 0 ? [members, 'etcd member'] : [timed, 'API server'];
  const reads = `is healthy: reads take ${millis(median(quick.map(({ ms }) => ms)) ?? 0)} on ${plural(quick.length, noun)}.`;
  const unseen = suspectsIn(report, 'not-measured');
  return unseen ? `What was measured ${reads} Not measured: ${unseen}.` : `The control plane ${reads}`;
}

/** The first, and with it the same finding on other hosts. */
function told(first: Finding, all: Finding[]): string {
  const alike = all.filter(
    ({ id, role, subject }) => id === first.id && role === first.role && subject !== first.subject,
  );
  if (alike.length === 0) return first.summary;
  return `${first.summary} Likewise ${alike.length > 3 ? `${alike.length} more` : list(alike.map(({ subject }) => subject))}.`;
}

/** Why not? */
function explanation(report: Judged, troubles: Finding[]): string {
  const seen = troubles.filter(({ cleanRounds }) => cleanRounds === 0);
  const [first] = seen;
  if (!first) return troubles[0] ? `Seen a moment ago: ${troubles[0].summary}` : '';

  const open = suspectsIn(report, 'inconclusive', 'not-measured');
  const notFound = `Cause not found${open ? `; not ruled out: ${open}` : ''}.`;
  const bad = report.outcomes.filter(isBad).sort((a, b) => (b.ms ?? 0) - (a.ms ?? 0));
  const where = report.slow && bad[0] ? `Worst: ${bad[0].detail}. ` : '';
  if (!namesCause(first)) {
    return where ? where + notFound : `${told(first, seen)}${bad.length > 0 ? ` ${notFound}` : ''}`;
  }
  // A fault that explains none of the slowness, as when it began later, is not its cause.
  const effects = effectsOf(report.findings).get(keyOf(first))?.size;
  const slowness = seen.filter(
    ({ id, role }) => role === 'symptom' && findingTypes[id]?.impact === 'latency',
  );
  if (where && !effects && slowness.length > 0 && slowness.every(({ since }) => since < first.since))
    return `${where}${notFound} Also: ${told(first, seen)}`;

  const lead =
    first.role === 'suspected' ? 'Leading suspect, unconfirmed: ' : report.slow ? 'Likeliest cause: ' : '';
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
  const [outcome] = report.outcomes;
  const state = condition(report, situation, own.length === 0);
  const parts =
    first && first.area !== 'control-plane'
      ? [told(first, troubles), state]
      : [state, explanation(report, own)];
  return (
    [...parts, ending(report, situation.now)].filter(Boolean).join(' ') ||
    (report.findings[0]?.summary ??
      (outcome ? `${outcome.detail}.` : 'Nothing wrong was found in what these files cover.'))
  );
}
