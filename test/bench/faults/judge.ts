import type { ClusterReport, Finding } from '../../../src/core/report.ts';
import type { Cause } from './scenarios.ts';

export const verdicts = ['right', 'cause not found', 'wrong cause', 'false OK'] as const;
export type Verdict = (typeof verdicts)[number] | 'quiet' | 'false alarm';

export interface Judged {
  verdict: Verdict;
  /** The report that decided it. */
  report?: ClusterReport;
}

/** The causes and suspected causes that a report puts forward now, likeliest first. */
export const claims = (report: ClusterReport) =>
  report.findings.filter(
    ({ role, cleanRounds }) => (role === 'cause' || role === 'suspected') && cleanRounds === 0,
  );

/** Each access knows a host by other names. */
function namesOf({ members, masters, apiServers }: ClusterReport, host: string): string[] {
  const known = [...members, ...masters, ...apiServers].filter(({ address }) => address === host);
  return [host, ...known.map(({ subject }) => subject)];
}

function fits(report: ClusterReport, finding: Finding, { ids, says, hosts, subject }: Cause): boolean {
  const names = hosts.map((host) => namesOf(report, host));
  const placed =
    names.length === 0 ||
    ([...names.flat(), subject].includes(finding.subject) &&
      names.every((each) => each.some((name) => finding.hosts.includes(name))));
  const said = new RegExp(says ?? '', 'i').test([finding.summary, ...finding.evidence].join('\n'));
  return (ids.length === 0 || ids.includes(finding.id)) && said && placed;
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
  // An API server can tell that the fault lies in etcd, but not which it is.
  const inEtcd = causes.some(({ ids }) => ids.some((id) => /^(?:etcd|peer|master|datastore)-/.test(id)));
  return inEtcd && first.id.startsWith('datastore-') ? undefined : `${first.id} on ${first.subject}`;
}

export function clearsTheGuilty(report: ClusterReport, causes: Cause[]): boolean {
  return causes.some(({ suspect }) =>
    report.suspects.some(({ id, state }) => id === suspect && state === 'ruled-out'),
  );
}

/** Judges the reports of one access, oldest first. A wrong cause in any of them outweighs a right one later. */
export function judge(reports: ClusterReport[], causes: Cause[], alsoTrue?: string[]): Judged {
  if (causes.length === 0) {
    const report = reports.find(({ status }) => status !== 'ok');
    return { verdict: report || reports.length === 0 ? 'false alarm' : 'quiet', report };
  }
  const right = reports.find((report) => names(report, causes));
  const report = right ?? reports.at(-1);
  const wrong = reports.find((each) => misleads(each, causes, alsoTrue));
  if (wrong) return { verdict: 'wrong cause', report: wrong };
  if (!right && report?.status === 'ok') return { verdict: 'false OK', report };
  if (report && clearsTheGuilty(report, causes)) return { verdict: 'wrong cause', report };
  return { verdict: right ? 'right' : 'cause not found', report };
}
