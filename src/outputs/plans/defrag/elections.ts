import type { ClusterReport } from '../../../core/report.ts';
import { unpack } from '../../history/database.ts';
import { readHistory } from '../../history/read-only.ts';

const electionSpanMs = 10 * 60_000;

/** The last report of each cluster in the service's history, if it is recent. */
function latestReports(dataDir: string, now: number): ClusterReport[] {
  const sql = `SELECT max(at), documents.data FROM clusters CROSS JOIN documents USING (cluster)
    WHERE kind = 'report' AND at BETWEEN ? AND ? GROUP BY cluster`;
  const rows = readHistory(dataDir, (database) =>
    database.rows<[number, Buffer]>(sql, now - electionSpanMs, now),
  );
  return (rows ?? []).map(([, data]) => unpack(data) as ClusterReport);
}

function leaderTerm({ members }: ClusterReport): number {
  return members.find(({ role }) => role === 'leader')?.term ?? NaN;
}

/** One look at a cluster sees the elections of a few seconds. The service has counted those of ten minutes. */
export function withStoredElections(report: ClusterReport, dataDir: string): ClusterReport {
  const counts = latestReports(dataDir, Date.now())
    .filter(({ clusterId }) => clusterId === report.clusterId)
    .map((stored) => (stored.quorum.elections ?? 0) + Number(leaderTerm(report) > leaderTerm(stored)));
  const elections = Math.max(report.quorum.elections ?? 0, ...counts);
  return { ...report, quorum: { ...report.quorum, elections } };
}
