import type { ClusterReport } from '../../core/report.ts';
import { addPoints } from './charts.ts';
import { identityOf, saveCluster } from './clusters.ts';
import type { Carried } from './clusters.ts';
import type { Database } from './database.ts';
import { Documents } from './documents.ts';
import type { Entry } from './entry.ts';
import { advance, interrupt } from './incidents.ts';
import type { Ledger } from './incidents.ts';
import { findMarks, nothingSeen } from './marks.ts';
import type { Seen } from './marks.ts';
import type { Reading } from './points.ts';
import { memoryMs } from './types.ts';
import type { Incident, Mark } from './types.ts';
import { upgradedOpenIncident } from './upgrade.ts';

/** After a longer pause, or a step of the clock far back, nothing ties an incident to those before it. */
const longestPauseMs = 86_400_000;

/** What lies between a round and the one that was stored before it. */
interface Break {
  /** Rounds are missing. */
  paused: boolean;
  /** The last round before them. Null if that is too long ago to bound anything. */
  resumedAfter: Carried['resumedAfter'];
}

function breakOf({ at, follows, intervalMs }: Entry, carried: Carried | undefined): Break {
  const sinceMs = at - (carried?.at ?? -Infinity);
  if (sinceMs > longestPauseMs + intervalMs || sinceMs < -memoryMs(intervalMs))
    return { paused: true, resumedAfter: null };
  const paused = !follows && sinceMs > 1.5 * intervalMs;
  return { paused, resumedAfter: paused ? carried?.at : undefined };
}

/** Stores one round in the history with the key `cluster`. The caller wraps it in a transaction. */
export function record(
  database: Database,
  entry: Entry,
  cluster: string,
  carried: Carried | undefined,
  retentionMs: number,
): void {
  const { at, report } = entry;
  const before = entry.follows ? carried : undefined;
  const spanFirst = recordSpan(database, cluster, entry, before);
  recordDocuments(new Documents(database, cluster), entry);

  const raftIndex = raftIndexOf(report);
  const rate = writeRate(before, raftIndex, at);
  const writes: Reading[] = rate === null ? [] : [['writesPerSecond', report.name, rate, 'mean']];
  addPoints(database, cluster, before?.at ?? at, at, [...entry.readings, ...writes]);

  const gap = breakOf(entry, carried);
  const { seen, marks } = recordMarks(database, cluster, entry, carried, gap);
  const ledger = recordIncidents(database, cluster, { ...entry, marks }, carried, gap);

  const current = identityOf(report);
  const identity = current.revision === null && carried?.identity?.clusterId ? carried.identity : current;
  const { target } = entry.added;
  const { resumedAfter } = gap;
  saveCluster(database, cluster, {
    at,
    spanFirst,
    raftIndex,
    seen,
    ledger,
    resumedAfter,
    identity,
    target,
    retentionMs,
  });
}

/** A span lasts until the round that replaces it; the last one, until its next round was due. Gives its first round. */
function recordSpan(database: Database, cluster: string, entry: Entry, before: Carried | undefined): number {
  const { at, intervalMs, changed } = entry;
  const first = before && !changed ? before.spanFirst : at;
  if (before)
    database.run('UPDATE spans SET until = ? WHERE cluster = ? AND first = ?', at, cluster, before.spanFirst);
  database.run('INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?)', cluster, first, at, at + intervalMs);
  return first;
}

function recordDocuments(documents: Documents, { at, report, added, input, changed }: Entry): void {
  documents.put(input ? ['report', 'summary'] : ['report'], at, report);
  documents.put(['added'], at, added);
  if (!input) return;
  documents.remove('window', 0, Number.MAX_SAFE_INTEGER);
  documents.put(changed ? ['window', 'evidence'] : ['window'], at, input);
}

function recordMarks(
  database: Database,
  cluster: string,
  { at, report, intervalMs }: Entry,
  carried: Carried | undefined,
  { resumedAfter }: Break,
): { seen: Seen; marks: Mark[] } {
  // After a long pause there is no telling when an election or a defrag took place.
  const recent = carried && Math.abs(at - carried.at) <= memoryMs(intervalMs);
  const found = findMarks(recent ? carried.seen : undated(carried?.seen), report, at);
  for (const mark of found.marks) {
    if (mark.kind === 'election' && resumedAfter) mark.after = resumedAfter;
    database.run('INSERT INTO marks VALUES (?, ?, ?)', cluster, mark.at, JSON.stringify(mark));
  }
  return found;
}

function ledgerOf(carried: Carried | undefined): Ledger {
  if (!carried) return { nextId: 1, open: [] };
  return { ...carried.ledger, open: carried.ledger.open.map((it) => upgradedOpenIncident(it, carried.at)) };
}

function recordIncidents(
  database: Database,
  cluster: string,
  entry: Entry & { marks: Mark[] },
  carried: Carried | undefined,
  gap: Break,
): Ledger {
  const { at, report, marks, traits } = entry;
  const stored = ledgerOf(carried);
  const cutOff = gap.resumedAfter === null;
  const cut = cutOff ? interrupt(stored) : [];
  const { ledger, touched, joined } = advance(cutOff ? { ...stored, open: [] } : stored, {
    at,
    previousAt: carried?.at ?? null,
    paused: gap.paused,
    unwatchedSince: gap.paused ? gap.resumedAfter : carried?.resumedAfter,
    report,
    marks,
    traits,
    notBefore: Math.min(at, Math.max(0, ...cut.map(({ end }) => end ?? 0))),
  });
  for (const incident of [...cut, ...touched]) replaceIncident(database, cluster, incident.id, incident);
  for (const id of joined) replaceIncident(database, cluster, id, null);
  if (touched.some(({ worstAt }) => worstAt === at))
    new Documents(database, cluster).put(['worst'], at, report);
  return ledger;
}

function undated(seen = nothingSeen): Seen {
  return { ...seen, term: null, members: seen.members.map((member) => ({ ...member, defragsTotal: null })) };
}

/** Null without quorum: an outage is not a quiet hour. */
function raftIndexOf({ members, quorum }: ClusterReport): number | null {
  const indexes = members.flatMap(({ raftIndex }) => raftIndex ?? []);
  return quorum.held && indexes.length > 0 ? Math.max(...indexes) : null;
}

function writeRate(before: Carried | undefined, raftIndex: number | null, at: number): number | null {
  if (!before || before.raftIndex === null || raftIndex === null || raftIndex < before.raftIndex) return null;
  return (raftIndex - before.raftIndex) / ((at - before.at) / 1000);
}

function replaceIncident(database: Database, cluster: string, id: number, incident: Incident | null): void {
  const outdone = database.number('SELECT worst FROM incidents WHERE cluster = ? AND id = ?', cluster, id);
  if (incident) {
    const { start, end, worstAt } = incident;
    const sql = 'INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?)';
    database.run(sql, cluster, id, start, end, worstAt, JSON.stringify(incident));
  } else database.run('DELETE FROM incidents WHERE cluster = ? AND id = ?', cluster, id);
  if (outdone === null) return;
  const wanted = database.number('SELECT 1 FROM incidents WHERE cluster = ? AND worst = ?', cluster, outdone);
  if (!wanted) new Documents(database, cluster).remove('worst', outdone, outdone);
}
