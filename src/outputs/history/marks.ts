import type { Change } from '../../core/change.ts';
import type { MemberFacts } from '../../core/facts.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Mark } from './types.ts';

type SeenMember = Pick<
  MemberFacts,
  'id' | 'startedAt' | 'defragsTotal' | 'defragSecondsTotal' | 'dbSizeBytes'
>;

/** The last known values. They outlast rounds in which a member or an API server could not be asked. */
export interface Seen {
  term: number | null;
  members: SeenMember[];
  apiServers: { id: string; startedAt: string | null }[];
  /** A report repeats each change for a day. These have their mark. */
  changes?: string[];
}

export const nothingSeen: Seen = { term: null, members: [], apiServers: [] };

/** A process's start time is derived from the host's boot time, and wanders by a second or so. */
function startedAgain(before: string | null, now: string): boolean {
  return before !== null && Date.parse(now) - Date.parse(before) > 2000;
}

function keyOf({ at, component, subject, what }: Change): string {
  return [at, component, subject, what].join(' ');
}

function changeMarks({ changes: marked = [] }: Seen, { changes }: ClusterReport): Mark[] {
  const isRestart = ({ what, component }: Change): boolean =>
    what === 'start' && (component === 'etcd' || component === 'apiserver');
  return changes
    .filter((change) => !isRestart(change) && !marked.includes(keyOf(change)))
    .map(({ at, subject, text }) => ({ kind: 'change', at: Date.parse(at), subject, text }));
}

/** The restarts, elections, defrags and changes since `seen`. */
export function findMarks(seen: Seen, report: ClusterReport, at: number): { seen: Seen; marks: Mark[] } {
  const marks: Mark[] = [];

  const members = report.members.map((member): SeenMember => {
    const before = seen.members.find(({ id }) => id === member.id);
    if (before) marks.push(...memberMarks(before, member, at));
    return {
      id: member.id,
      startedAt: member.startedAt ?? before?.startedAt ?? null,
      defragsTotal: member.defragsTotal ?? before?.defragsTotal ?? null,
      defragSecondsTotal: member.defragSecondsTotal ?? before?.defragSecondsTotal ?? null,
      dbSizeBytes: member.dbSizeBytes ?? before?.dbSizeBytes ?? null,
    };
  });

  const apiServers = report.apiServers.map(({ id, subject, startedAt, lastRestartAt, lastRestartReason }) => {
    const before = seen.apiServers.find((other) => other.id === id)?.startedAt ?? null;
    // A pod remembers its last restart, so even one from before the first round can be marked.
    const restarted = startedAt && (before === null ? lastRestartAt : startedAgain(before, startedAt));
    const how = { process: 'apiserver', reason: lastRestartReason } as const;
    if (restarted) marks.push({ kind: 'restart', at: Date.parse(startedAt), subject, ...how });
    return { id, startedAt: startedAt ?? before };
  });

  // A deposed leader that is cut off may still call itself one, in an older term.
  const [leader] = report.members
    .filter(({ role }) => role === 'leader')
    .sort((a, b) => (b.term ?? 0) - (a.term ?? 0));
  const term = leader?.term ?? seen.term;
  if (leader && term !== null && seen.term !== null && term > seen.term) {
    marks.push({ kind: 'election', at, subject: leader.subject });
  }

  marks.push(...changeMarks(seen, report));
  return { seen: { term, members, apiServers, changes: report.changes.map(keyOf) }, marks };
}

function memberMarks(before: SeenMember, member: MemberFacts, at: number): Mark[] {
  const { subject, startedAt, defragsTotal, defragSecondsTotal, dbSizeBytes } = member;
  if (startedAt && startedAgain(before.startedAt, startedAt)) {
    return [{ kind: 'restart', at: Date.parse(startedAt), subject, process: 'etcd', reason: null }];
  }
  if (defragsTotal === null || defragsTotal <= (before.defragsTotal ?? Infinity)) return [];
  const seconds =
    defragSecondsTotal === null || before.defragSecondsTotal === null
      ? null
      : defragSecondsTotal - before.defragSecondsTotal;
  return [{ kind: 'defrag', at, subject, seconds, beforeBytes: before.dbSizeBytes, afterBytes: dbSizeBytes }];
}
