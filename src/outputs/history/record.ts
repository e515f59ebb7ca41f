import type { ClusterReport } from '../../core/report.ts';
import { addPoints } from './charts.ts';
import { identityOf, saveCluster } from './clusters.ts';
import type { Carried } from './clusters.ts';
import type { Database } from './database.ts';
import { Documents } from './documents.ts';
import type { Entry } from './entry.ts';
import { advance, interrupt } from './incidents.ts';
import { findMarks, nothingSeen } from './marks.ts';
import type { Seen } from './marks.ts';
import type { Reading } from './points.ts';
import { memoryMs } from './types.ts';
import type { Incident } from './types.ts';

/** Stores one round in the history with the key `cluster`. The caller wraps it in a transaction. */
export function record(
  database: Database,
  entry: Entry,
  cluster: string,
  carried: Carried | undefined,
  retentionMs: number,
): void {
  const { at, report, intervalMs } = entry;
  const before = entry.follows ? carried : undefined;
  const remembered = carried && Math.abs(at - carried.at) <= memoryMs(intervalMs) ? carried : undefined;

  // A span lasts until the round that replaces it; the last one, until its next round was due.
  const spanFirst = before && !entry.changed ? before.spanFirst : at;
  if (before)
    database.run('UPDATE spans SET until = ? WHERE cluster = ? AND first = ?', at, cluster, before.spanFirst);
  database.run('INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?)', cluster, spanFirst, at, at + intervalMs);

  const documents = new Documents(database, cluster);
  documents.put(entry.input ? ['report', 'summary'] : ['report'], at, report);
  documents.put(['added'], at, entry.added);
  if (entry.input) {
    documents.remove('window', 0, Number.MAX_SAFE_INTEGER);
    documents.put(entry.changed ? ['window', 'evidence'] : ['window'], at, entry.input);
  }

  const raftIndex = raftIndexOf(report);
  const rate = writeRate(before, raftIndex, at);
  const writes: Reading[] = rate === null ? [] : [['writesPerSecond', report.name, rate, 'mean']];
  addPoints(database, cluster, before?.at ?? at, at, [...entry.readings, ...writes]);

  // After a long pause there is no telling when an election or a defrag took place.
  const { seen, marks } = findMarks(remembered?.seen ?? undated(carried?.seen), report, at);
  for (const mark of marks)
    database.run('INSERT INTO marks VALUES (?, ?, ?)', cluster, mark.at, JSON.stringify(mark));

  const cut = carried && !remembered ? interrupt(carried.ledger, carried.at) : [];
  const { ledger, touched, joined } = advance(
    remembered?.ledger ?? { nextId: carried?.ledger.nextId ?? 1, open: [] },
    {
      at,
      report,
      marks,
      traits: entry.traits,
      first: !remembered,
      notBefore: Math.min(at, Math.max(0, ...cut.map(({ end }) => end ?? 0))),
    },
  );
  for (const incident of [...cut, ...touched]) replaceIncident(database, cluster, incident.id, incident);
  for (const id of joined) replaceIncident(database, cluster, id, null);
  if (touched.some(({ worstAt }) => worstAt === at)) documents.put(['worst'], at, report);

  const current = identityOf(report);
  const identity = current.revision === null && carried?.identity?.clusterId ? carried.identity : current;
  const { target } = entry.added;
  saveCluster(database, cluster, { at, spanFirst, raftIndex, seen, ledger, identity, target, retentionMs });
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
