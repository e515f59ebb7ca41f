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

/** Keeps the newest, and before those the observations behind each incident's worst round. */
function dropOverflow(
  database: Database,
  cluster: string,
  kind: SizedKind,
  now: number,
  bytes: number,
): void {
  // What a wrong clock has dated to the future must not crowd out the present.
  database.run(
    `WITH cited AS (
       SELECT (SELECT max(at) FROM documents WHERE cluster = ?1 AND kind = ?2 AND at <= worst) AS at
       FROM incidents WHERE cluster = ?1 AND ?2 = 'evidence'
     )
     DELETE FROM documents WHERE rowid IN (
       SELECT place FROM (
         SELECT rowid AS place, sum(bytes) OVER (ORDER BY coalesce(at IN cited, 0) DESC, at DESC) AS total
         FROM documents WHERE cluster = ?1 AND kind = ?2 AND at <= ?3
       ) WHERE total > ?4
     )`,
    cluster,
    kind,
    now,
    bytes,
  );
}

function pruneCluster(
  database: Database,
  cluster: string,
  { now, oldest, retentionMs }: { now: number; oldest: number; retentionMs: number },
): void {
  for (const [kind, { bytes, ms }] of Object.entries(limits) as [SizedKind, typeof limits.report][]) {
    const sql = 'DELETE FROM documents WHERE cluster = ? AND kind = ? AND at <= ?';
    database.run(sql, cluster, kind, Math.max(oldest, now - (ms ?? Infinity)));
    dropOverflow(database, cluster, kind, now, ms ? bytes : bytes * Math.max(1, retentionMs / monthMs));
  }

  for (const [range, { stepMs }] of Object.entries(ranges)) {
    const from = range === '1h' ? Math.max(oldest, now - finePointsMs) : oldest;
    database.run(
      'DELETE FROM points WHERE cluster = ? AND step = ? AND at < ?',
      cluster,
      stepMs,
      from - stepMs,
    );
  }
  database.run('DELETE FROM spans WHERE cluster = ?1 AND first < ?2 AND until < ?2', cluster, oldest);
  database.run('DELETE FROM marks WHERE cluster = ? AND at < ?', cluster, oldest);
  database.run('DELETE FROM incidents WHERE cluster = ?1 AND start < ?2 AND ended < ?2', cluster, oldest);

  // A cluster that left the config long ago.
  if (!database.number('SELECT 1 FROM spans WHERE cluster = ?', cluster)) {
    database.run('DELETE FROM incidents WHERE cluster = ?', cluster);
    database.run('DELETE FROM clusters WHERE cluster = ?', cluster);
  }
  database.run(
    `DELETE FROM documents WHERE cluster = ?1 AND kind = 'worst'
     AND at NOT IN (SELECT worst FROM incidents WHERE cluster = ?1)`,
    cluster,
  );
}
