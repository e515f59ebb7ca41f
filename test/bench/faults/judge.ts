import type { ClusterReport, Finding } from '../../../src/core/report.ts';
import type { Cause } from './scenarios.ts';

/** The causes and suspected causes that a report puts forward now, likeliest first. */
export const claims = (report: ClusterReport) =>
  report.findings.filter(
    ({ role, cleanRounds }) => (role === 'cause' || role === 'suspected') && cleanRounds === 0,
  );

function fits(report: ClusterReport, finding: Finding, { ids, hosts, subject }: Cause): boolean {
  const names = hosts.map((host) => report.members.find(({ address }) => address === host)?.subject ?? host);
  const placed =
    names.length === 0 ||
    ([...names, subject].includes(finding.subject) && names.every((name) => finding.hosts.includes(name)));
  return ids.includes(finding.id) && placed;
}

/** The report leads with one injected cause, and lists the others. */
export function names(report: ClusterReport, causes: Cause[]): boolean {
  const seen = report.findings.filter(({ cleanRounds }) => cleanRounds === 0);
  if (causes[0]?.symptom)
    return causes.every((cause) => seen.some((finding) => fits(report, finding, cause)));
  const claimed = causes.some((cause) => cause.early) ? seen : claims(report);
  const leads = claimed.length > 0 && causes.some((cause) => fits(report, claimed[0], cause));
  return leads && causes.every((cause) => claimed.some((finding) => fits(report, finding, cause)));
}

/** The finding with which the report leads, if that is neither injected nor otherwise true. */
export function misleads(
  report: ClusterReport,
  causes: Cause[],
  alsoTrue: string[] = [],
): string | undefined {
  const [first] = claims(report);
  if (!first || alsoTrue.includes(first.id) || causes.some((cause) => fits(report, first, cause)))
    return undefined;
  return `${first.id} on ${first.subject}`;
}

export function clearsTheGuilty(report: ClusterReport, causes: Cause[]): boolean {
  return causes.some(({ suspect }) =>
    report.suspects.some(({ id, state }) => id === suspect && state === 'ruled-out'),
  );
}
