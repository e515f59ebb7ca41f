import { millis, plural } from '../core/format.ts';
import { quoted, type LogSummary, type Sign } from '../core/log-signs.ts';
import { highest, sum } from '../core/numbers.ts';
import { labelOf } from '../core/phrases.ts';
import type { Detection, Situation } from '../core/rule.ts';
import { logPatterns } from '../features/patterns.ts';
import type { LogPattern } from '../parse/log/pattern.ts';

type Report = LogPattern;

const proofs = {
  critical: 'confirmed',
  cause: 'confirmed',
  suspect: 'unconfirmed',
  symptom: 'indirect',
  hint: 'indirect',
  note: 'no-effect',
} as const;

const nearMs = 10 * 60_000;
/** A program that starts waits for the others, and says so in errors. */
const startUpMs = 5 * 60_000;
const quotedSigns = 4;
/** Of one ID. A broken network makes every webhook and every peer fail. */
const maxSubjects = 10;

const reports = new Map(logPatterns.map((it) => [it.name, it.weight && it]));

function areNear({ periods: a = [] }: Sign, { periods: b = [] }: Sign): boolean {
  return !a[0] || !b[0] || a.some((x) => b.some((y) => x.from - y.to <= nearMs && y.from - x.to <= nearMs));
}

function filled(template: string, values: Record<string, string | null | undefined>): string {
  const fill = (text: string): string =>
    text.replace(/\{\w+:?\}/g, (key) => {
      const value = values[key.replace(/\W/g, '')];
      return value ? (key.includes(':') ? '' : value) : '\0';
    });
  return template.replace(/\[[^\]]*\]|\{\w+\}/g, (part) => {
    const text = fill(part.replace(/^\[|\]$/g, ''));
    return text.includes('\0') ? '' : text;
  });
}

/** Whether it is worth no more than a note. */
function isSlight(sign: Sign, { atLeast = 1, routine }: Report, looksWell: boolean): boolean {
  const { count, periods = [], firstAt, lastAt, ended, recovered, captures } = sign;
  if (captures?.fatal) return false;
  if (recovered && (lastAt ?? Infinity) - (firstAt ?? 0) < startUpMs) return true;
  const peak = highest(periods.map((period) => period.count)) ?? count;
  // With nothing else in it, a short paste is what its sender thought to be the trouble.
  return routine && count < atLeast ? true : peak < atLeast && (ended || (looksWell && !routine));
}

interface Reported extends Detection {
  report: Report;
  signs: Sign[];
}

function reportedBy(log: LogSummary, source: string, host: string | null): Reported[] {
  const told = new Set<Sign>();
  const looksWell =
    log.healthy !== null &&
    log.signs.every((sign) => {
      const report = reports.get(sign.name);
      return sign.ended || !report || report.weight === 'hint' || isSlight(sign, report, true);
    });
  return logPatterns.flatMap((report) =>
    log.signs.flatMap((sign): Reported[] => {
      const { name, finding: id, weight, alongside, atLeast = 1 } = report;
      if (sign.name !== name || !id || !weight || told.has(sign)) return [];
      const severity =
        ({ critical: 'critical', note: 'info' } as Record<string, Detection['severity']>)[weight] ??
        'warning';
      const others = log.signs.filter((other) => alongside?.includes(other.name) && areNear(sign, other));
      if (alongside && others.length === 0) return [];
      for (const other of others) told.add(other);
      const values = {
        program: report.from.length > 8 ? 'a program' : 'a client',
        ...sign.captures,
        host,
        source,
        times: sign.count === 1 ? 'once' : plural(sign.count, 'time'),
        took: sign.maxMs ? millis(sign.maxMs) : null,
      };
      const slight = isSlight(sign, report, looksWell);
      // One election or one start is not even worth a note.
      if (severity === 'info' && sign.ended) return [];
      if (slight && sign.count < atLeast && (sign.ended || (report.routine && !sign.captures?.message)))
        return [];
      const proof =
        others.length === alongside?.length
          ? 'confirmed'
          : name === 'list-slow' && sign.count < atLeast
            ? 'indirect'
            : proofs[weight];
      return [
        {
          id,
          subject: sign.captures?.subject ?? source,
          hosts: [source],
          severity: slight ? 'info' : sign.ended && severity === 'critical' ? 'warning' : severity,
          proof: slight ? 'no-effect' : proof,
          summary:
            (sign.ended ? 'Over by the end of the log: ' : '') +
            filled((report.summary ?? '').replace('{who}', '{program}[ on {host}]'), values).replace(
              /^a /,
              'A ',
            ),
          evidence: [],
          next: filled(report.next ?? '', values),
          ended: sign.ended ? sign.lastAt : null,
          report,
          signs: [sign, ...others],
        },
      ];
    }),
  );
}

const isTrouble = ({ severity, proof, ended }: Detection): boolean =>
  severity !== 'info' && proof !== 'no-effect' && !ended;

/** What the log patterns report, beyond what the rules have `detected`. */
export function logDetections({ evidence, topology }: Situation, detected: Detection[]): Detection[] {
  const all = evidence.each('log').flatMap(({ subject, value }) => {
    const source = labelOf(topology, subject);
    const isHost = topology.hosts.some(({ name, address }) => (name ?? address) === source);
    return value ? reportedBy(value, source, value.host ?? (isHost ? source : null)) : [];
  });
  const saysMore = [...detected, ...all.filter(({ report }) => report.weight !== 'hint')].some(isTrouble);
  const groups = new Map<string, Reported[]>();
  const weight = (it: Reported): number => Number(isTrouble(it)) + Number(it.severity !== 'info');
  const lines = (it: Reported): number => it.signs[0]?.count ?? 0;
  // Among equals the table's order stands, except between the lines of one pattern.
  const order = new Map(logPatterns.map((report, index) => [report, index]));
  all.sort(
    (a, b) =>
      weight(b) - weight(a) || (order.get(a.report) ?? 0) - (order.get(b.report) ?? 0) || lines(b) - lines(a),
  );
  const keys = new Map<string, string>();
  for (const item of all) {
    // A panic has no head that would tie it to the member whose log it ends.
    const said = `${item.summary} ${item.signs[0]?.cite.replace(/:\d+$/, '') ?? ''}`;
    const key = keys.get(said) ?? `${item.id} ${item.subject}`;
    keys.set(said, key);
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  const raised = new Map<string, number>();
  return [...groups.values()].flatMap(([first, ...others]): Detection[] => {
    if (!first) return [];
    const { report, signs, ...lead } = first;
    const isTold = detected.some(
      (it) => it.id === lead.id && it.subject === topology.cluster && it.severity !== 'info',
    );
    raised.set(lead.id, (raised.get(lead.id) ?? 0) + 1);
    if (isTold || (raised.get(lead.id) ?? 0) > maxSubjects) return [];
    if (report.weight === 'hint' && saysMore && lead.severity === 'info') return [];
    const every = [...signs, ...others.flatMap((it) => it.signs)];
    return [
      {
        ...lead,
        ...(report.weight === 'hint' && saysMore && { severity: 'info', proof: 'no-effect' }),
        hosts: [...new Set([first, ...others].flatMap(({ hosts }) => hosts ?? []))],
        evidence: [
          ...every.slice(0, quotedSigns).flatMap(quoted),
          every.length > quotedSigns && `and ${plural(every.length - quotedSigns, 'more message')}`,
        ],
        size: sum(every.map(({ count }) => count)),
      },
    ];
  });
}
