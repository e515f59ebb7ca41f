import { finePointsMs } from './charts.ts';
import type { Database } from './database.ts';
import type { DocumentKind } from './documents.ts';
import { ranges } from './types.ts';

const recentMs = 6 * 3_600_000;
const dayMs = 86_400_000;
const monthMs = 30 * dayMs;

/** The report of an incident at its worst stays as long as the incident does. */
type SizedKind = Exclude<DocumentKind, 'worst'>;

/**
 * What each cluster may keep, newest first. The sizes hold whatever the schedule and however often the diagnosis
 * changes, and leave room under 100 MB for the rest. Those without `ms` grow with a retention beyond 30 days.
 */
const limits: Record<SizedKind, { bytes: number; ms?: number }> = {
  report: { bytes: 8e6, ms: recentMs },
  added: { bytes: 8e6, ms: recentMs },
  window: { bytes: Infinity },
  evidence: { bytes: 24e6 },
  summary: { bytes: 20e6 },
};

/** Many thousands of incidents. Only a cluster that fails again every few minutes, for weeks, gets there. */
const mostCitedBytes = 1e9;

/** Drops what is older than each cluster's retention at `now`, and what is over its size. SQLite reuses the space. */
export function prune(database: Database, now: number, retentions: Map<string, number>): void {
  const recordedHours = database
    .rows<[number]>(
      `SELECT DISTINCT at FROM points WHERE cluster IN (SELECT cluster FROM clusters) AND step = ? AND at <= ?
       ORDER BY at DESC`,
      ranges['7d'].stepMs,
      now,
    )
    .flat();
  for (const [cluster, retentionMs] of retentions) {
    const oldest = retainedFrom(recordedHours, now, retentionMs);
    database.transaction(() => pruneCluster(database, cluster, { now, oldest, retentionMs }));
  }
}

/** A long pause cannot be told from a clock that leapt ahead by mistake, so either counts as a day at most. */
function retainedFrom(recordedHours: number[], now: number, retentionMs: number): number {
  let [oldest, later] = [now - retentionMs, now];
  for (const at of recordedHours) {
    if (later <= oldest) break;
    oldest -= Math.max(0, later - at - dayMs);
    later = at;
  }
  return oldest;
}

/** The times of the observations behind each incident's worst round. ?1 is the cluster, and ?2 the kind. */
const cited = `(SELECT coalesce((SELECT max(at) FROM documents WHERE cluster = ?1 AND kind = ?2 AND at <= worst), 0)
  FROM incidents WHERE cluster = ?1 AND ?2 = 'evidence')`;

/** Keeps what incidents cite, the latest one, which they may yet cite, and the newest of the rest that fits. */
function dropOverflow(
  database: Database,
  cluster: string,
  kind: SizedKind,
  now: number,
  bytes: number,
): void {
  // What a wrong clock has dated to the future must not crowd out the present.
  const sql = `DELETE FROM documents WHERE rowid IN (
    SELECT place FROM (
      SELECT place, needed, sum(bytes) OVER (ORDER BY needed DESC, at DESC) AS total FROM (
        SELECT rowid AS place, at, bytes, at IN ${cited} OR at = max(at) OVER () AS needed
        FROM documents WHERE cluster = ?1 AND kind = ?2 AND at <= ?3)
    ) WHERE total > iif(needed, ?5, ?4))`;
  database.run(sql, cluster, kind, now, bytes, Math.max(bytes, mostCitedBytes));
}

function pruneCluster(
  database: Database,
  cluster: string,
  { now, oldest, retentionMs }: { now: number; oldest: number; retentionMs: number },
): void {
  database.run('DELETE FROM spans WHERE cluster = ?1 AND first < ?2 AND until < ?2', cluster, oldest);
  database.run('DELETE FROM marks WHERE cluster = ? AND at < ?', cluster, oldest);
  database.run('DELETE FROM incidents WHERE cluster = ?1 AND start < ?2 AND ended < ?2', cluster, oldest);
  // A cluster that left the config long ago.
  if (!database.number('SELECT 1 FROM spans WHERE cluster = ?', cluster)) {
    database.run('DELETE FROM incidents WHERE cluster = ?', cluster);
    database.run('DELETE FROM clusters WHERE cluster = ?', cluster);
  }

  for (const [kind, { bytes, ms }] of Object.entries(limits) as [SizedKind, typeof limits.report][]) {
    const sql = `DELETE FROM documents WHERE cluster = ?1 AND kind = ?2 AND at <= ?3 AND at NOT IN ${cited}`;
    database.run(sql, cluster, kind, Math.max(oldest, now - (ms ?? Infinity)));
    dropOverflow(database, cluster, kind, now, ms ? bytes : bytes * Math.max(1, retentionMs / monthMs));
  }
  database.run(
    `DELETE FROM documents WHERE cluster = ?1 AND kind = 'worst'
     AND at NOT IN (SELECT worst FROM incidents WHERE cluster = ?1)`,
    cluster,
  );
  for (const [range, { stepMs }] of Object.entries(ranges)) {
    const from = range === '1h' ? Math.max(oldest, now - finePointsMs) : oldest;
    const sql = 'DELETE FROM points WHERE cluster = ? AND step = ? AND at < ?';
    database.run(sql, cluster, stepMs, from - stepMs);
  }
}
