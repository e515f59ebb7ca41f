// What pages and commands read of one cluster's history, from the service's thread or from outside.
import { readChart } from './charts.ts';
import type { Database } from './database.ts';
import { Documents } from './documents.ts';
import { ownMarks, reachOf } from './surroundings.ts';
import { memoryMs, ranges } from './types.ts';
import type { HistoryView, Incident, IncidentDetail, IncidentRecord, Mark, Range } from './types.ts';
import { upgradedIncident } from './upgrade.ts';

export interface IncidentQuery {
  now: number;
  limit: number;
  /** Only those that began by then. */
  until?: number | undefined;
  id?: number | undefined;
}

/** The latest round may be this late before the time since counts as a pause. */
const lateMs = 60_000;
const mostMarks = 30;
const inFull = 5;

function parsed(json: string): Incident {
  return upgradedIncident(JSON.parse(json) as Partial<Incident>);
}

/** Oldest first; the latest `limit`. */
function readMarks(database: Database, cluster: string, from: number, to: number, limit: number): Mark[] {
  const sql = 'SELECT json FROM marks WHERE cluster = ? AND at >= ? AND at < ? ORDER BY at DESC LIMIT ?';
  const rows = database.rows<[string]>(sql, cluster, from, to, limit);
  return rows.map(([json]) => JSON.parse(json) as Mark).reverse();
}

/** The last round, and the time from which the next counts as missed for good. */
function lastRound(database: Database, cluster: string): { at: number; missedAt: number } {
  const sql = 'SELECT last, until FROM spans WHERE cluster = ? ORDER BY first DESC LIMIT 1';
  const [at, until] = database.row<[number, number]>(sql, cluster) ?? [0, Infinity];
  return { at, missedAt: at + memoryMs(until - at) };
}

function marksOf(database: Database, cluster: string, incident: Incident, now: number): Mark[] {
  const [from, to] = reachOf(incident, now, 'change');
  const marks = readMarks(database, cluster, from, to, 4 * mostMarks);
  if (marks.length === 0) return marks;
  const sql = `SELECT json FROM incidents WHERE cluster = ?1 AND id != ?2 AND start < ?4 AND coalesce(ended, ?4) > ?3
    ORDER BY start DESC LIMIT 20`;
  const others = database.rows<[string]>(sql, cluster, incident.id, from - lateMs, to + lateMs);
  const neighbours = others.map(([json]) => parsed(json));
  return ownMarks(marks, incident, neighbours, now).slice(-mostMarks);
}

/** Newest first. */
export function readIncidents(database: Database, cluster: string, query: IncidentQuery): IncidentRecord[] {
  const { now, limit, until = Number.MAX_SAFE_INTEGER, id = null } = query;
  const sql = `SELECT json FROM incidents WHERE cluster = ?1 AND start <= ?2 
    AND (?3 IS NULL OR id = ?3 OR ?3 IN (SELECT value FROM json_each(incidents.json, '$.formerIds')))
    ORDER BY start DESC, id DESC LIMIT ?4`;
  const last = lastRound(database, cluster);
  return database.rows<[string]>(sql, cluster, until, id, limit).map(([json]) => {
    const incident = parsed(json);
    // A service that has stopped could not write that it no longer knows.
    if (incident.end === null && now > last.missedAt)
      Object.assign(incident, { end: last.at, interrupted: true });
    return { ...incident, marks: marksOf(database, cluster, incident, now) };
  });
}

function readPauses(
  database: Database,
  cluster: string,
  from: number,
  to: number,
  firstAt: number | null,
): HistoryView['pauses'] {
  // Spans that follow one another meet exactly. One that ends with no other beginning is followed by a pause.
  const pauses = database.rows<[number, number | null]>(
    `SELECT until, (SELECT min(first) FROM spans WHERE cluster = ?1 AND first > span.first) AS next FROM spans AS span
     WHERE cluster = ?1 AND first < ?3 AND until < coalesce(next, ?3 - ${lateMs})
       AND first >= coalesce((SELECT max(first) FROM spans WHERE cluster = ?1 AND first <= ?2), 0)`,
    cluster,
    from,
    to,
  );
  return [[from, firstAt] as const, ...pauses]
    .map(([start, end]): [number, number] => [Math.max(from, start), Math.min(to, end ?? to)])
    .filter(([start, end]) => start < end);
}

export function readView(database: Database, cluster: string, range: Range, until: number): HistoryView {
  const chart = readChart(database, cluster, range, until);
  const { from, to } = chart;
  const firstAt = database.number('SELECT min(first) FROM spans WHERE cluster = ?', cluster);
  // As one row, since each row costs a call into the driver.
  const sql = `SELECT json_group_array(json_set(json, '$.changes', json('[]'), '$.headline', '')) FROM (
    SELECT json FROM incidents WHERE cluster = ?1 AND start < ?3 AND (coalesce(ended, ?3) > ?2 OR start >= coalesce((
      SELECT start FROM incidents WHERE cluster = ?1 AND start < ?3 ORDER BY start DESC LIMIT 1 OFFSET 49), 0))
    ORDER BY start DESC, id DESC LIMIT 500 OFFSET ${inFull})`;
  const [earlier = '[]'] = database.row<[string]>(sql, cluster, from, to) ?? [];
  return {
    range,
    ...chart,
    until,
    firstAt,
    pauses: readPauses(database, cluster, from, until, firstAt),
    marks: readMarks(database, cluster, from, to, 200),
    incidents: readIncidents(database, cluster, { now: until, until: to - 1, limit: inFull }),
    earlier: (JSON.parse(earlier) as Partial<Incident>[]).map(upgradedIncident),
  };
}

export function readIncident(
  database: Database,
  cluster: string,
  id: number,
  now: number,
): IncidentDetail | null {
  const [incident] = readIncidents(database, cluster, { now, id, limit: 1 });
  if (!incident) return null;
  const { start, worstAt } = incident;
  const end = incident.end ?? now;
  const range = (['1h', '24h'] as const).find((it) => end - start <= ranges[it].spanMs * 0.7) ?? '7d';
  const { spanMs } = ranges[range];
  // Of one that is longer than a week, the days around its worst round.
  const until = Math.min(now, Math.min(end, worstAt + spanMs * 0.7) + spanMs * 0.15);
  const kept = new Documents(database, cluster).latest(
    ['worst', 'summary', 'report'],
    Math.min(start, worstAt),
    worstAt,
  );
  return { incident, view: readView(database, cluster, range, until), report: kept?.value ?? null };
}
