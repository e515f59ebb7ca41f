import type { ClusterReport, Finding } from '../../../src/core/report.ts';
import type { Cause, Location, Place, Scenario } from './scenario.ts';

export const verdicts = ['found', 'found, then lost', 'cause not found', 'wrong cause', 'false OK'] as const;
export type Verdict = (typeof verdicts)[number] | 'quiet' | 'false alarm';

export type Answer = Pick<Scenario, 'places' | 'alsoTrue' | 'shows'> & { causes: Cause[] };

export interface Judged {
  verdict: Verdict;
  /** The right finding leads, from the first round in which it does to the last. */
  named: boolean;
  /** So does a finding with the right host, component and resource. */
  located: boolean;
  /** The report that decided it: the first right one, or the one that went wrong. */
  report?: ClusterReport;
}

const present = (report: ClusterReport) => report.findings.filter(({ cleanRounds }) => cleanRounds === 0);

/** The causes and suspected causes that a report puts forward now, likeliest first. */
export const claims = (report: ClusterReport) =>
  present(report).filter(({ role }) => role === 'cause' || role === 'suspected');

export const placeOf = ({ component, resource }: Finding): Place => `${component}/${resource}`;

/** Whether some finding could name these causes. */
export const nameable = (causes: Cause[]) => causes.every(({ ids, says }) => ids.length > 0 || says);

const partsOf = ({ members, masters, apiServers }: ClusterReport) => [...members, ...masters, ...apiServers];

/** Each access knows a host by other names. */
function addressOf(report: ClusterReport, name: string): string {
  return partsOf(report).find(({ subject }) => subject === name)?.address ?? name;
}

function onRightHost(report: ClusterReport, finding: Finding, cause: Cause, hosts = cause.hosts): boolean {
  const masters = new Set(partsOf(report).flatMap(({ address }) => address ?? []));
  const subject = addressOf(report, finding.subject);
  const concerned = [subject, ...finding.hosts.map((name) => addressOf(report, name))];
  const blamed = [...new Set(concerned)].filter((address) => masters.has(address));
  const guilty = hosts.filter((address) => masters.has(address));
  const aimed = subject === cause.subject || hosts.includes(subject);
  if (masters.size === 1) return aimed || cause.subject === undefined || !masters.has(subject);
  if (guilty.length > 0) {
    const noOther = blamed.every((address) => guilty.includes(address));
    return guilty.every((address) => blamed.includes(address)) && (aimed || noOther);
  }
  if (aimed || blamed.every((address) => cause.among?.includes(address))) return true;
  // A fault of the whole cluster may be seen from every API server, but no master may be singled out.
  const servers = report.apiServers.map(({ address }) => address);
  const everyServer = servers.length > 0 && servers.every((address) => blamed.includes(address!));
  const singledOut = masters.has(subject) && servers.length > 1;
  return (everyServer || blamed.length === masters.size) && !singledOut;
}

function isNaming(report: ClusterReport, finding: Finding, cause: Cause): boolean {
  const { ids, says = '', subject, hosts } = cause;
  const words = [finding.summary, ...finding.evidence].join('\n');
  const rightSubject = [finding.subject, undefined].includes(subject);
  return (
    nameable([cause]) &&
    (ids.length === 0 || ids.includes(finding.id)) &&
    new RegExp(says, 'i').test(words) &&
    (rightSubject || hosts.includes(addressOf(report, finding.subject))) &&
    onRightHost(report, finding, cause)
  );
}

function isLocating(report: ClusterReport, finding: Finding, cause: Cause, { places = [] }: Answer): boolean {
  const locations: Location[] = cause.locations ?? [{ hosts: cause.hosts, places }];
  // The right kind of finding on another webhook or user blames an innocent.
  const innocent = cause.subject && cause.ids.includes(finding.id) && !isNaming(report, finding, cause);
  const fits = (location: Location) =>
    location.places.includes(placeOf(finding)) && onRightHost(report, finding, cause, location.hosts);
  return !innocent && locations.some(fits);
}

/** The report leads with one injected cause, and lists the others. A symptom is never enough. */
function leadsWith(report: ClusterReport, causes: Cause[], fits: (it: Finding, cause: Cause) => boolean) {
  const early = causes.some((cause) => cause.early);
  const claimed = early ? present(report).filter(({ role }) => role !== 'symptom') : claims(report);
  const leads = claimed.length > 0 && causes.some((cause) => fits(claimed[0], cause));
  return leads && causes.every((cause) => claimed.some((finding) => fits(finding, cause)));
}

export function names(report: ClusterReport, { causes, shows = [] }: Answer): boolean {
  const shown = shows.every((symptom) => present(report).some(({ id }) => id === symptom));
  return shown && leadsWith(report, causes, (finding, cause) => isNaming(report, finding, cause));
}

export function locates(report: ClusterReport, answer: Answer): boolean {
  return leadsWith(report, answer.causes, (finding, cause) => isLocating(report, finding, cause, answer));
}

/** The report leads with a cause that is neither injected nor otherwise true of the faulty host. */
export function misleads(report: ClusterReport, answer: Answer): boolean {
  const [first] = claims(report);
  if (!first) return false;
  const { causes, alsoTrue = [] } = answer;
  // An API server can tell that the fault lies in etcd, but not which it is.
  const inEtcd = causes.some(({ ids }) => ids.some((id) => /^(?:etcd|peer|master|datastore)-/.test(id)));
  const excusable = alsoTrue.includes(first.id) || (inEtcd && first.id.startsWith('datastore-'));
  const isTrue = (cause: Cause) =>
    isNaming(report, first, cause) ||
    isLocating(report, first, cause, answer) ||
    (excusable && onRightHost(report, first, cause));
  return !causes.some(isTrue);
}

export function clearsTheGuilty(report: ClusterReport, { causes }: Answer): boolean {
  return causes.some(({ suspect }) =>
    report.suspects.some(({ id, state }) => id === suspect && state === 'ruled-out'),
  );
}

function fromFirst(reports: ClusterReport[], test: (report: ClusterReport) => boolean): ClusterReport[] {
  const first = reports.findIndex(test);
  return first < 0 ? [] : reports.slice(first);
}

function holds(reports: ClusterReport[], test: (report: ClusterReport) => boolean): boolean {
  const since = fromFirst(reports, test);
  return since.length > 0 && since.every(test);
}

/** Judges the reports of one view during a fault, oldest first. One wrong round outweighs all the right ones. */
export function judge(reports: ClusterReport[], answer: Answer): Judged {
  const missed = (verdict: Verdict, report?: ClusterReport) => ({
    verdict,
    report,
    named: false,
    located: false,
  });
  if (answer.causes.length === 0) {
    const alarm = reports.find(({ status }) => status !== 'ok');
    return missed(alarm || reports.length === 0 ? 'false alarm' : 'quiet', alarm);
  }
  const wrong = reports.find((report) => misleads(report, answer));
  if (wrong) return missed('wrong cause', wrong);

  const right = (report: ClusterReport) => names(report, answer) || locates(report, answer);
  const noticed = fromFirst(reports, (report) => report.status !== 'ok' || right(report));
  const allClear = [...noticed, ...reports.slice(-1)].find((it) => it.status === 'ok' && !right(it));
  if (allClear) return missed('false OK', allClear);

  const found = fromFirst(reports, right);
  const acquittal = [...found, ...reports.slice(-1)].find((report) => clearsTheGuilty(report, answer));
  if (acquittal) return missed('wrong cause', acquittal);
  if (found.length === 0) return missed('cause not found', reports.at(-1));

  const lapse = found.find((report) => !right(report));
  if (lapse) return missed('found, then lost', lapse);
  const named = holds(reports, (report) => names(report, answer));
  const located = holds(reports, (report) => locates(report, answer));
  return { verdict: 'found', named, located, report: found[0] };
}
