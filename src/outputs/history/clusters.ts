import type { ClusterReport } from '../../core/report.ts';
import { pack, unpack } from './database.ts';
import type { Database } from './database.ts';
import { Documents } from './documents.ts';
import type { Ledger } from './incidents.ts';
import type { Seen } from './marks.ts';

/** What tells one etcd cluster from another of the same name. */
export interface Identity {
  clusterId: string | null;
  /** Null without quorum, when the members that answer may be far behind. */
  revision: number | null;
  /** Where its members are. */
  members: string[];
}

/** What a round leaves for the next. It is stored with the round, so that a restart changes nothing. */
export interface Carried {
  at: number;
  spanFirst: number;
  raftIndex: number | null;
  seen: Seen;
  ledger: Ledger;
  /** Set by the first round of a run: the last round before it, or null if that was long ago. */
  resumedAfter?: number | null | undefined;
  // Release 0.1.0 wrote none of these three.
  identity?: Identity;
  /** The configured endpoints. */
  target?: string;
  retentionMs?: number;
}

/** The history of one etcd cluster. Its key is the `cluster` column: `NAME`, then `NAME/2` for the next of that name. */
export interface StoredCluster extends Carried {
  key: string;
}

export function identityOf({ clusterId, members, quorum }: ClusterReport): Identity {
  const revisions = members.flatMap(({ revision }) => revision ?? []);
  return {
    clusterId,
    revision: quorum.held && revisions.length > 0 ? Math.max(...revisions) : null,
    members: members.map(({ address, clientUrl }) => `${address ?? ''} ${clientUrl ?? ''}`),
  };
}

/** Those of one name, or all. The latest comes first. */
export function storedClusters(database: Database, name = '*'): StoredCluster[] {
  const sql = "SELECT cluster, data FROM clusters WHERE cluster GLOB ?1 OR cluster GLOB ?1 || '/*'";
  const clusters = database.rows<[string, Buffer]>(sql, name).map(([key, data]) => {
    const cluster: StoredCluster = { ...(unpack(data) as Carried), key };
    if (cluster.identity) return cluster;
    const documents = new Documents(database, key);
    const report = documents.latest(['report', 'summary'], 0, cluster.at)?.value;
    const target = documents.latest(['added'], 0, cluster.at)?.value.target;
    return { ...cluster, identity: report && identityOf(report), target };
  });
  return clusters.sort((a, b) => b.at - a.at);
}

export function saveCluster(database: Database, key: string, carried: Carried): void {
  database.run('INSERT OR REPLACE INTO clusters VALUES (?, ?)', key, pack(carried));
}

/**
 * The key of the history that a report belongs to, which may be a new one. The cluster ID alone does not say: etcd
 * derives it from the peer URLs and a token, so a restore may change it and a rebuild may keep it.
 */
export function keyOf(stored: StoredCluster[], report: ClusterReport, target?: string): string {
  const { clusterId, revision, members } = identityOf(report);
  const sameId = stored.filter(({ identity }) => clusterId && identity?.clusterId === clusterId);
  const sameTarget = stored.filter((cluster) => cluster.target === target);
  const inPlace = stored.filter(({ identity }) => identity?.members.some((at) => members.includes(at)));
  let candidates = clusterId ? [...sameId, ...inPlace] : sameTarget;

  if (revision !== null) {
    // Each revision takes a raft entry. Only a restore, which keeps the revision and starts a new log, puts it ahead.
    const restored = report.members.some((member) => (member.revision ?? 0) > (member.raftIndex ?? Infinity));
    const last = ({ identity }: StoredCluster): number => identity?.revision ?? 0;
    // Otherwise a revision never falls. The margin is for a report in which only a slow member gave one.
    if (!restored) candidates = sameId.filter((one) => revision >= last(one) / 2);
    candidates.sort((a, b) => Math.abs(last(a) - revision) - Math.abs(last(b) - revision));
  }
  const match = candidates[0] ?? sameTarget.find(({ identity }) => !identity?.clusterId);
  if (match) return match.key;
  const highest = Math.max(0, ...stored.map(({ key }) => Number(key.split('/')[1] ?? 1)));
  return highest === 0 ? report.name : `${report.name}/${highest + 1}`;
}
