import type { ClusterReport } from '../../core/report.ts';
import { addPoints } from './charts.ts';
import { pack, unpack } from './database.ts';
import type { Database } from './database.ts';
import { Shelf } from './documents.ts';
import { memoryMs } from './entry.ts';
import type { Entry } from './entry.ts';
import { advance, interrupt } from './incidents.ts';
import type { Ledger } from './incidents.ts';
import { findMarks, nothingSeen } from './marks.ts';
import type { Seen } from './marks.ts';
import { readingsOf } from './signals.ts';
import type { Incident } from './types.ts';

/** What a round leaves for the next. It is stored with the round, so that a restart changes nothing. */
interface Carried {
  at: number;
  spanFirst: number;
  raftIndex: number | null;
  seen: Seen;
  ledger: Ledger;
}

/** Stores one round. The caller wraps it in a transaction. */
export function record(database: Database, entry: Entry): void {
  const { at, report, intervalMs } = entry;
  const cluster = report.name;
  const row = database.row<[Buffer]>('SELECT data FROM clusters WHERE cluster = ?', cluster);
  const carried = row && (unpack(row[0]) as Carried);
  const before = entry.follows ? carried : undefined;
  const remembered = carried && Math.abs(at - carried.at) <= memoryMs(intervalMs) ? carried : undefined;

  // A span lasts until the round that replaces it; the last one, until its next round was due.
  const spanFirst = before && !entry.changed ? before.spanFirst : at;
  if (before)
    database.run('UPDATE spans SET until = ? WHERE cluster = ? AND first = ?', at, cluster, before.spanFirst);
  database.run('INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?)', cluster, spanFirst, at, at + intervalMs);

  const shelf = new Shelf(database, cluster);
  shelf.put(entry.input ? ['report', 'summary'] : ['report'], at, report);
  shelf.put(['added'], at, entry.added);
  if (entry.input) {
    shelf.remove('window', 0, Number.MAX_SAFE_INTEGER);
    shelf.put(entry.changed ? ['window', 'evidence'] : ['window'], at, entry.input);
  }

  const raftIndex = raftIndexOf(report);
  addPoints(database, cluster, before?.at ?? at, at, readingsOf(report, writeRate(before, raftIndex, at)));

  // After a long pause there is no telling when an election or a defrag took place.
  const { seen, marks } = findMarks(remembered?.seen ?? undated(carried?.seen), report, at);
  for (const mark of marks)
    database.run('INSERT INTO marks VALUES (?, ?, ?)', cluster, mark.at, JSON.stringify(mark));

  const { ledger, touched } = advance(
    remembered?.ledger ?? { nextId: carried?.ledger.nextId ?? 1, open: [] },
    report,
    at,
  );
  const cut = carried && !remembered ? interrupt(carried.ledger, carried.at) : [];
  for (const incident of [...cut, ...touched]) saveIncident(database, cluster, incident);
  if (touched.some(({ worstAt }) => worstAt === at)) shelf.put(['worst'], at, report);

  const next: Carried = { at, spanFirst, raftIndex, seen, ledger };
  database.run('INSERT OR REPLACE INTO clusters VALUES (?, ?)', cluster, pack(next));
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

function saveIncident(database: Database, cluster: string, incident: Incident): void {
  const { id, start, end, worstAt } = incident;
  const outdone = database.number('SELECT worst FROM incidents WHERE cluster = ? AND id = ?', cluster, id);
  const sql = 'INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?)';
  database.run(sql, cluster, id, start, end, worstAt, JSON.stringify(incident));
  if (outdone === null) return;
  const wanted = database.number('SELECT 1 FROM incidents WHERE cluster = ? AND worst = ?', cluster, outdone);
  if (!wanted) new Shelf(database, cluster).remove('worst', outdone, outdone);
}
