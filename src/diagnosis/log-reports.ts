import type { LogSummary, Sign } from '../core/log-signs.ts';
import { labelOf } from '../core/phrases.ts';
import type { FindingId, Situation } from '../core/rule.ts';
import { logPatterns } from '../features/patterns.ts';
import type { LogPattern, Weight } from '../parse/log/pattern.ts';
import { standingOf, type Standing } from '../parse/log/standing.ts';

const nearMs = 10 * 60_000;

const patterns = new Map(logPatterns.map((pattern, place) => [pattern.name, { pattern, place }]));

/** Where a log was written. */
interface Writer {
  /** The host or member, or else the file. */
  source: string;
  isFile: boolean;
  host: string | null;
}

/** A sign with all that its finding needs. */
export interface Report extends Writer {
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
}

type Log = LogSummary & { subject: string };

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

function writerOf({ topology }: Situation, log: Log): Writer {
  const source = labelOf(topology, log.subject);
  const isHost = topology.hosts.some(({ name, address }) => (name ?? address) === source);
  const host = log.host ?? (isHost ? source : null);
  const isFile = host === null && source === log.subject && !topology.members.some(({ id }) => id === source);
  return { source, isFile, host };
}

function signsAlongside(sign: Sign, names: readonly string[], subject: string, logs: Log[]): Sign[] {
  return logs
    .flatMap((log) => (log.subject === subject ? log.signs : []))
    .filter((other) => names.includes(other.name) && areNear(sign, other));
}

/** Every sign whose pattern raises a finding. */
export function reportsOf(situation: Situation): Report[] {
  const { evidence, topology } = situation;
  const logs = evidence.each('log').flatMap(({ subject, value }) => (value ? [{ subject, ...value }] : []));
  const anyHealthy = logs.some(({ healthy }) => healthy);
  return logs.flatMap((log) => {
    const writer = writerOf(situation, log);
    return log.signs.flatMap((sign): Report[] => {
      const { pattern, place = 0 } = patterns.get(sign.name) ?? {};
      if (!pattern?.finding || !pattern.weight || isAnswered(sign, situation)) return [];
      const alongside = pattern.alongside ? signsAlongside(sign, pattern.alongside, log.subject, logs) : [];
      if (pattern.alongside && alongside.length === 0) return [];
      const subject = sign.captures?.subject && labelOf(topology, sign.captures.subject);
      const standing = standingOf(sign, pattern, log.healthy !== null || (anyHealthy && !isCommand(sign)));
      const { finding: id, weight } = pattern;
      return [{ ...writer, id, weight, pattern, place, sign, alongside, standing, subject }];
    });
  });
}
