import { millis, plural } from '../core/format.ts';
import { quoted, type Sign } from '../core/log-signs.ts';
import { sum } from '../core/numbers.ts';
import { labelOf } from '../core/phrases.ts';
import type { Detection, FindingId, Situation } from '../core/rule.ts';
import { timestamp } from '../core/words.ts';
import { logPatterns } from '../features/patterns.ts';
import type { LogPattern, Weight } from '../parse/log/pattern.ts';
import { standingOf, type Standing } from '../parse/log/standing.ts';

const nearMs = 10 * 60_000;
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

const patterns = new Map(logPatterns.map((pattern, place) => [pattern.name, { pattern, place }]));

/** A sign with all that its finding needs. */
interface Report {
  id: FindingId;
  weight: Weight;
  pattern: LogPattern;
  place: number;
  sign: Sign;
  /** The signs that it needs beside it. */
  alongside: Sign[];
  standing: Standing;
  /** What the lines name, if anything. */
  subject: string | undefined;
  /** The host or member, or else the file. */
  source: string;
  isFile: boolean;
  host: string | null;
}

function areNear({ periods: a = [] }: Sign, { periods: b = [] }: Sign): boolean {
  return !a[0] || !b[0] || a.some((x) => b.some((y) => x.from - y.to <= nearMs && y.from - x.to <= nearMs));
}

/** A member that a log has lost answers in another file. */
function isAnswered({ name, captures }: Sign, { window }: Situation): boolean {
  return (
    name === 'etcd-peer-lost' &&
    window.members.some(({ id, state }) => id === captures?.subject && state === 'up')
  );
}

/** A command's output is of a later moment than any log. */
function isCommand({ lastAt, log }: Sign): boolean {
  return lastAt === null || log === 'kubectl';
}

function reportsOf(situation: Situation): Report[] {
  const { evidence, topology } = situation;
  const logs = evidence.each('log').flatMap(({ subject, value }) => (value ? [{ subject, ...value }] : []));
  const anyHealthy = logs.some(({ healthy }) => healthy);
  return logs.flatMap((log) => {
    const source = labelOf(topology, log.subject);
    const isHost = topology.hosts.some(({ name, address }) => (name ?? address) === source);
    const host = log.host ?? (isHost ? source : null);
    const isFile =
      host === null && source === log.subject && !topology.members.some(({ id }) => id === source);
    return log.signs.flatMap((sign): Report[] => {
      const { pattern, place = 0 } = patterns.get(sign.name) ?? {};
      if (!pattern?.finding || !pattern.weight) return [];
      const alongside = (pattern.alongside ? logs : [])
        .flatMap(({ subject, signs }) => (subject === log.subject ? signs : []))
        .filter((other) => pattern.alongside?.includes(other.name) && areNear(sign, other));
      if (pattern.alongside && alongside.length === 0) return [];
      const subject = sign.captures?.subject && labelOf(topology, sign.captures.subject);
      if (isAnswered(sign, situation)) return [];
      const standing = standingOf(sign, pattern, log.healthy !== null || (anyHealthy && !isCommand(sign)));
      return [
        {
          id: pattern.finding,
          weight: pattern.weight,
          pattern,
          place,
          sign,
          alongside,
          standing,
          subject,
          source,
          isFile,
          host,
        },
      ];
    });
  });
}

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
    times: sign.count === 1 ? 'once' : plural(sign.count, 'time'),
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

function prefixOf({ standing, sign: { ended, firstAt, lastAt } }: Report): string {
  if (standing === 'restart') return 'Around a start or a stop: ';
  if (!ended) return '';
  if (firstAt === null || lastAt === null) return 'Over by the end of the log: ';
  const span = firstAt === lastAt ? timestamp(lastAt) : `${timestamp(firstAt)} to ${timestamp(lastAt)}`;
  return `Over by the end of the log (${span}): `;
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
    summary: prefixOf(first) + filled(pattern.summary ?? '', first),
    evidence: [
      ...signs.slice(0, quotedSigns).flatMap(quoted),
      signs.length > quotedSigns && `and ${plural(signs.length - quotedSigns, 'more message')}`,
    ],
    next: filled(pattern.next ?? '', first),
    size: sum(signs.map(({ count }) => count)),
    ended: sign.ended ? sign.lastAt : null,
  };
}

function isTrouble({ severity, proof, ended }: Detection): boolean {
  return severity !== 'info' && proof !== 'no-effect' && !ended;
}

/** What the log patterns report, beyond what the rules have `detected`. */
export function logDetections(situation: Situation, detected: Detection[]): Detection[] {
  const reports = reportsOf(situation).filter(({ standing }) => standing !== 'nothing');
  // The lines that count only together make one finding.
  const joint = reports.filter(({ alongside, standing }) => alongside.length > 0 && standing !== 'support');
  const quotedLines = new Set(
    joint.flatMap(({ sign, alongside }) => [sign, ...alongside]).map(({ cite }) => cite),
  );
  const found = grouped(
    reports.filter(({ sign, alongside }) => alongside.length > 0 || !quotedLines.has(sign.cite)),
  ).map((group) => ({
    isHint: group[0].weight === 'hint',
    isOpenError:
      group[0].sign.name === 'error' &&
      group[0].standing === 'slight' &&
      !group[0].sign.ended &&
      group[0].sign.count > 2 &&
      /^(?:etcd|kube-apiserver)$/.test(group[0].sign.log),
    detection: detectionOf(group),
  }));
  const saysMore = [...detected, ...found.flatMap((it) => (it.isHint ? [] : it.detection))].some(isTrouble);
  // An error that planeprobe does not know may be the cause of harm that nothing else explains.
  const troubles = [...detected, ...found.map(({ detection }) => detection)].filter(isTrouble);
  const lacksCause = troubles.length > 0 && troubles.every(({ proof }) => proof === 'indirect');
  const ofCluster = detected.filter(
    (it) => it.subject === situation.topology.cluster && it.severity !== 'info',
  );
  const raised = new Map<string, number>();
  return found.flatMap(({ isHint, isOpenError, detection }) => {
    const count = (raised.get(detection.id) ?? 0) + 1;
    raised.set(detection.id, count);
    if (count > maxSubjects || ofCluster.some(({ id }) => id === detection.id)) return [];
    if (isOpenError && lacksCause && count <= 2) return { ...detection, ...meanings.symptom };
    if (!isHint || !saysMore) return detection;
    return detection.severity === 'info' ? [] : { ...detection, ...meanings.note };
  });
}
