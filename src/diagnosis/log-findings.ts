import { howOften, millis, plural } from '../core/format.ts';
import { quoted } from '../core/log-signs.ts';
import { lowest, sum } from '../core/numbers.ts';
import { inPastTense, overSentence } from '../core/past-tense.ts';
import type { Detection, Situation } from '../core/rule.ts';
import { findingTypes } from '../features/features.ts';
import type { Weight } from '../parse/log/pattern.ts';
import type { Standing } from '../parse/log/standing.ts';
import { reportsOf, type Report } from './log-reports.ts';

const notOurs =
  "These lines are not the control plane's own. To judge it, add etcd's and the API server's logs.";
const quotedSigns = 4;
/** Of one ID. A broken network makes every webhook and every peer fail. */
const maxSubjects = 10;

const meanings: Record<Weight, Pick<Detection, 'severity' | 'proof'>> = {
  critical: { severity: 'critical', proof: 'confirmed' },
  cause: { severity: 'warning', proof: 'confirmed' },
  suspect: { severity: 'warning', proof: 'unconfirmed' },
  symptom: { severity: 'warning', proof: 'indirect' },
  hint: { severity: 'warning', proof: 'indirect' },
  note: { severity: 'info', proof: 'no-effect' },
};

function filled(template: string, { sign, subject, host, source, standing }: Report): string {
  const program = sign.captures?.program ?? sign.writer;
  const values: Record<string, string | null | undefined> = {
    ...sign.captures,
    subject,
    program,
    who: host && program ? `${program} on ${host}` : program,
    host,
    source,
    goesOn: standing === 'trouble' ? 'yes' : null,
    times: howOften(sign.count),
    took: sign.maxMs ? millis(sign.maxMs) : null,
  };
  const fill = (part: string): string => {
    const keys = part.match(/(?<=\{)\w+/g) ?? [];
    if (!keys.every((key) => values[key])) return '';
    return part.replace(/^\[|\]$|\{\w+:\}/g, '').replace(/\{\w+\}/g, (key) => values[key.slice(1, -1)] ?? '');
  };
  return template
    .replace(/\[[^\]]*\]|\{\w+\}/g, fill)
    .replace(/^(?:a|the) /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

function summaryOf(report: Report): string {
  const { standing, sign, pattern } = report;
  const template = pattern.summary ?? '';
  const sentence = filled(sign.ended ? inPastTense(template) : template, report).replace(/[^.?!]$/, '$&.');
  if (standing === 'restart') return `Around a start or a stop: ${sentence}`;
  return sign.ended ? `${sentence} ${overSentence(sign.firstAt, sign.lastAt)}` : sentence;
}

function meaningOf({
  standing,
  weight,
  sign,
  pattern,
  alongside,
}: Report): Pick<Detection, 'severity' | 'proof'> {
  if (standing !== 'trouble' && standing !== 'over') return meanings.note;
  if (weight === 'critical' && standing === 'over') return meanings.cause;
  if (pattern.alongside?.every((name) => alongside.some((it) => it.name === name))) return meanings.cause;
  // One line of the many that a fault would write is only a sign of it.
  return weight === 'suspect' && sign.count * 2 < (pattern.atLeast ?? 1)
    ? meanings.symptom
    : meanings[weight];
}

const standings: Standing[] = ['trouble', 'over', 'slight', 'restart', 'support'];

/** One finding for each ID and subject, led by the report that says most. */
function grouped(reports: Report[]): [Report, ...Report[]][] {
  const rank = ({ standing }: Report): number => standings.indexOf(standing);
  const sorted = reports.toSorted(
    (a, b) => rank(a) - rank(b) || a.place - b.place || b.sign.count - a.sign.count,
  );
  const groups = new Map<string, [Report, ...Report[]]>();
  for (const report of sorted) {
    const key = `${report.id} ${report.subject ?? report.source}`;
    const group = groups.get(key);
    if (group) group.push(report);
    else if (report.standing !== 'support' || !sorted.some(({ standing }) => standing !== 'support'))
      groups.set(key, [report]);
    else [...groups.values()].find(([{ id }]) => id === report.id)?.push(report);
  }
  return [...groups.values()];
}

function detectionOf(group: [Report, ...Report[]]): Detection {
  const [first] = group;
  const { id, sign, pattern, source } = first;
  // A collector may have saved one log twice.
  const all = group.flatMap((it) => [it.sign, ...it.alongside]);
  const signs = [...new Map(all.toReversed().map((it) => [it.line, it])).values()].sort(
    (a, b) => all.indexOf(a) - all.indexOf(b),
  );
  return {
    id,
    subject: first.subject ?? source,
    hosts: [
      ...new Set(
        group.filter(({ standing, isFile }) => standing === first.standing && !isFile).map((it) => it.source),
      ),
    ],
    ...meaningOf(first),
    summary: summaryOf(first),
    evidence: [
      ...signs.slice(0, quotedSigns).flatMap(quoted),
      signs.length > quotedSigns && `and ${plural(signs.length - quotedSigns, 'more message')}`,
    ],
    next: first.standing === 'support' ? notOurs : filled(pattern.next ?? '', first),
    size: sum(signs.map(({ count }) => count)),
    ended: sign.ended ? sign.lastAt : null,
  };
}

function isTrouble({ severity, proof, ended }: Detection): boolean {
  return severity !== 'info' && proof !== 'no-effect' && !ended;
}

/** etcd or an API server repeats it up to the end of its log. */
function isOpenError({ sign, standing }: Report): boolean {
  const isServer = sign.log === 'etcd' || sign.log === 'kube-apiserver';
  return isServer && sign.name === 'error' && standing === 'slight' && !sign.ended && sign.count > 2;
}

function saysMore(trouble: Detection, hint: Detection): boolean {
  // Slowness must not hide an outage.
  if (hint.id === 'apiserver-down' && findingTypes[trouble.id]?.impact === 'latency') return false;
  // A failed call may follow from trouble anywhere, but a failed service only from trouble on its own host.
  const [own, others] = [hint.hosts ?? [], trouble.hosts ?? [trouble.subject]];
  if (hint.id !== 'service-failing' || own.length === 0 || others.length === 0) return true;
  return trouble.severity === 'critical' || own.some((host) => others.includes(host));
}

/** The lines that count only together make one finding. */
function withoutParts(reports: Report[]): Report[] {
  const joint = reports.filter(({ alongside, standing }) => alongside.length > 0 && standing !== 'support');
  const quotedLines = new Set(
    joint.flatMap(({ sign, alongside }) => [sign, ...alongside]).map(({ cite }) => cite),
  );
  return reports.filter(({ sign, alongside }) => alongside.length > 0 || !quotedLines.has(sign.cite));
}

/** What the log patterns report, beyond what the rules have `detected`. */
export function logDetections(situation: Situation, detected: Detection[]): Detection[] {
  const reports = reportsOf(situation).filter(({ standing }) => standing !== 'nothing');
  const found = grouped(withoutParts(reports)).map((group) => ({
    report: group[0],
    isHint: group[0].weight === 'hint',
    detection: detectionOf(group),
  }));
  const beyondHints = [...detected, ...found.flatMap((it) => (it.isHint ? [] : it.detection))].filter(
    isTrouble,
  );
  // An error that planeprobe does not know may be the cause of harm that nothing else explains.
  const troubles = [...detected, ...found.map(({ detection }) => detection)].filter(isTrouble);
  const lacksCause = troubles.length > 0 && troubles.every(({ proof }) => proof === 'indirect');
  const ofCluster = detected.filter(
    (it) => it.subject === situation.topology.cluster && it.severity !== 'info',
  );
  const raised = new Map<string, number>();
  return found.flatMap(({ report, isHint, detection }) => {
    const count = (raised.get(detection.id) ?? 0) + 1;
    raised.set(detection.id, count);
    if (count > maxSubjects || ofCluster.some(({ id }) => id === detection.id)) return [];
    if (isOpenError(report) && lacksCause && count <= 2) return { ...detection, ...meanings.symptom };
    if (!isHint || !beyondHints.some((trouble) => saysMore(trouble, detection))) return detection;
    return detection.severity === 'info' ? [] : { ...detection, ...meanings.note };
  });
}

/** A rule words its finding in the present. If the logs show that it has ended, they also show when it began. */
export function withEnding(situation: Situation, detection: Detection): Detection {
  const { id, subject, summary, ended, began, ifExplained } = detection;
  if (!ended || !situation.past) return detection;
  const own = reportsOf(situation).filter((it) => it.id === id && it.source === subject);
  const over = overSentence(began ?? lowest(own.map(({ sign }) => sign.firstAt)), ended);
  const reword = (text: string): string => `${inPastTense(text)} ${over}`;
  return {
    ...detection,
    summary: reword(summary),
    ...(ifExplained?.summary && { ifExplained: { ...ifExplained, summary: reword(ifExplained.summary) } }),
  };
}
