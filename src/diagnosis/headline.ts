import { list, millis, plural } from '../text/format.ts';
import { namesCause } from './findings.ts';
import { median } from './measure/numbers.ts';
import { provisioningSummaries } from './provisioning/facts.ts';
import { suspectWords } from './report.ts';
import type { ClusterReport, Finding } from './report.ts';

type Judged = Omit<ClusterReport, 'headline'>;

function condition(report: Judged, well: boolean): string {
  const { slow, slowThrough, members, quorum, masters, origin, findings } = report;
  const unserved = report.apiServers.length > 0 && report.apiServers.every(({ state }) => state === 'down');
  if (quorum.held === false || (unserved && origin === 'live')) return 'The control plane is down.';
  if (
    findings.some(
      ({ id, severity, cleanRounds }) => id === 'etcd-alarm' && severity === 'critical' && cleanRounds === 0,
    )
  )
    return 'The control plane is not taking writes.';
  if (slow) {
    const everywhere = slowThrough.length > 1 && slowThrough.length >= masters.length && origin === 'live';
    return `The control plane ${origin === 'live' ? 'is slow now,' : 'was slow'} through ${everywhere ? 'every master' : list(slowThrough)}.`;
  }
  if (slow === null)
    return origin === 'live' ? 'Whether the control plane is slow could not be measured.' : '';
  if (
    findings.some(
      ({ id, severity, cleanRounds }) =>
        id === 'apiserver-down' && severity === 'critical' && cleanRounds === 0,
    )
  ) {
    return 'etcd is not slow, but no API server is serving.';
  }
  const quick = members.filter(({ reads }) => reads?.p50Ms);
  const readMs = millis(median(quick.map(({ reads }) => reads?.p50Ms)) ?? 0);
  if (well && quick.length > 0) {
    const unseen = report.suspects
      .filter(({ state }) => state === 'not-measured')
      .map(({ id }) => suspectWords[id]);
    const reads = `is healthy: reads take ${readMs} on ${plural(quick.length, 'etcd member')}.`;
    return unseen.length === 0
      ? `The control plane ${reads}`
      : `What was measured ${reads} Not measured: ${list(unseen)}.`;
  }
  const out = [...members, ...report.apiServers].some(
    ({ state }) => state === 'down' || state === 'not-ready',
  );
  return out
    ? 'The control plane is degraded, but the rest of it is not slow.'
    : 'The control plane is not slow now.';
}

/** The first, and with it the same finding on other hosts. */
function told(first: Finding, all: Finding[]): string {
  const alike = all.filter(
    ({ id, role, subject }) => id === first.id && role === first.role && subject !== first.subject,
  );
  if (alike.length === 0) return first.summary;
  return `${first.summary} Likewise ${alike.length > 3 ? `${alike.length} more` : list(alike.map(({ subject }) => subject))}.`;
}

function explanation(report: Judged, troubles: Finding[]): string {
  const active = troubles.filter(({ cleanRounds }) => cleanRounds === 0);
  const [first] = active;
  if (!first) return troubles[0] ? `Seen a moment ago: ${troubles[0].summary}` : '';
  if (!namesCause(first)) {
    if (!report.slow) return told(first, active);
    const open = report.suspects
      .filter(({ state }) => state !== 'ruled-out')
      .map(({ id }) => suspectWords[id]);
    return `No cause has been found${open.length > 0 ? `; not ruled out: ${list(open)}` : ''}.`;
  }
  const lead =
    first.role === 'suspected' ? 'Leading suspect, unconfirmed: ' : report.slow ? 'Likeliest cause: ' : '';
  // Another suspect's cause is a second fault; a member down beside lost quorum is the same one.
  const second = active.find(
    ({ role, suspects }) =>
      role === 'cause' && suspects.length > 0 && !suspects.some((id) => first.suspects.includes(id)),
  );
  return `${lead}${told(first, active)}${second && second !== first ? ` Also: ${second.summary}` : ''}`;
}

/** Is it slow now, through which master, and why. The control plane leads while it is unwell. */
export function headlineOf(report: Judged): string {
  const troubles = report.findings.filter(({ severity }) => severity !== 'info');
  const own = troubles.filter(({ area }) => area === 'control-plane');
  const [elsewhere] = troubles.filter(({ area }) => area !== 'control-plane');
  const blind = report.findings.find(
    ({ id, severity, cleanRounds }) => id === 'etcd-unreachable' && severity === 'info' && cleanRounds === 0,
  );
  const state = blind && !report.slow ? blind.summary : condition(report, own.length === 0);
  const parts =
    own.length === 0 && elsewhere ? [told(elsewhere, troubles), state] : [state, explanation(report, own)];
  return (
    parts.filter(Boolean).join(' ') ||
    (report.findings[0]?.summary ??
      provisioningSummaries(report.provisioning)[0] ??
      'Nothing wrong was found in what these files cover.')
  );
}
