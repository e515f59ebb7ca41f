import { finePointsMs } from './charts.ts';
import type { Database } from './database.ts';
import { Documents } from './documents.ts';
import type { DocumentKind } from './documents.ts';
import { ranges } from './types.ts';

const recentMs = 6 * 3_600_000;
const dayMs = 86_400_000;
const monthMs = 30 * dayMs;

/**
 * What each cluster may keep, newest first. The sizes hold whatever the schedule and however often the diagnosis
 * changes, and leave room under 100 MB for the rest. Those without `ms` grow with a retention beyond 30 days.
 */
const limits: Record<DocumentKind, { bytes: number; ms?: number }> = {
  report: { bytes: 8e6, ms: recentMs },
  added: { bytes: 8e6, ms: recentMs },
  window: { bytes: Infinity },
  evidence: { bytes: 24e6 },
  summary: { bytes: 20e6 },
  worst: { bytes: 6e6 },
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

function pruneCluster(
  database: Database,
  cluster: string,
  { now, oldest, retentionMs }: { now: number; oldest: number; retentionMs: number },
): void {
  const documents = new Documents(database, cluster);
  for (const [kind, { bytes, ms }] of Object.entries(limits) as [DocumentKind, typeof limits.report][]) {
    // What a wrong clock has dated to the future must not crowd out the present.
    const overflow = database.number(
      `SELECT at FROM (
         SELECT at, sum(bytes) OVER (ORDER BY at DESC) AS total FROM documents WHERE cluster = ? AND kind = ? AND at <= ?
       ) WHERE total > ? LIMIT 1`,
      cluster,
      kind,
      now,
      ms ? bytes : bytes * Math.max(1, retentionMs / monthMs),
    );
    documents.remove(kind, 0, Math.max(overflow ?? 0, oldest, now - (ms ?? Infinity)));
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
  if (database.number('SELECT 1 FROM spans WHERE cluster = ?', cluster)) return;
  database.run('DELETE FROM incidents WHERE cluster = ?', cluster);
  database.run('DELETE FROM clusters WHERE cluster = ?', cluster);
}
