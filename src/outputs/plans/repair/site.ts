import type { DistributionName } from '../../../core/config/distributions.ts';
import type { ClusterConfig } from '../../../core/config/schema.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import type { Master } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { portOf } from '../../../core/urls.ts';
import { accessOf } from '../access.ts';
import type { EtcdctlAccess } from '../access.ts';
import type { Step } from '../types.ts';

/** A master, with what a command needs to know of it. */
export interface Target {
  name: string;
  address: string;
  node: string;
  member: MemberFacts | undefined;
  apiPort: string;
}

/** How commands reach this cluster's masters. */
export interface Site {
  distribution: DistributionName;
  access: EtcdctlAccess;
  dataDir: string;
  /** The account for SSH. Any but root uses sudo. */
  login: string;
  /** The folder on each master that keeps what the plan sets aside. */
  keep: string;
}

export interface Replacement {
  old: Target;
  /** A healthy master, on which the cluster is changed. */
  helper: Target;
  /** How many members there are at the end. */
  members: number;
  /** A CORRUPT alarm stands: etcd refuses writes, and calls every member unhealthy. */
  corrupt: boolean;
}

export interface Restoration {
  source: Target;
  others: Target[];
  /** A file on the source. Null for the source's own data. */
  snapshot: string | null;
  rollBack: boolean;
  /** The highest that any member has now. */
  revision: number;
}

/** One distribution's way to do both. */
export interface Procedure {
  replace: (site: Site, work: Replacement) => Step[];
  restore: (site: Site, work: Restoration) => Step[];
  warnings: Record<'replace' | 'restore', string[]>;
  /** Why it cannot restore while quorum holds. */
  noRollBack?: string;
}

/** What is to be done, and whether it may be, before a distribution's procedure says how. */
export interface Draft {
  why: string;
  blockers: string[];
  warnings?: string[];
  /** The masters that its commands name. */
  targets?: Target[];
  steps?: (procedure: Procedure, site: Site) => Step[];
}

export const byName = (a: Master, b: Master): number => (a.name < b.name ? -1 : 1);

export function targetOf({ name, address, node, members: [member], apiServers: [server] }: Master): Target {
  const apiPort = server?.url ? String(portOf(server.url)) : '6443';
  return { name, address: address ?? name, node: node ?? name, member, apiPort };
}

export function siteOf(
  report: ClusterReport,
  cluster: ClusterConfig,
  login: string,
): Omit<Site, 'keep'> | undefined {
  const boots = report.planned.masters.flatMap(({ boot }) => boot ?? []);
  const distribution = cluster.distribution ?? boots.find((boot) => boot.distribution)?.distribution;
  if (!distribution) return undefined;
  const usual = accessOf({ ...cluster, distribution });
  const dataDir = boots.find((boot) => boot.dataDir)?.dataDir ?? usual.dataDir ?? '';
  return { distribution, access: { ...usual, dataDir, user: null }, dataDir, login };
}

/** Names and paths come from the cluster, and go through two shells. Those that would need quotes are refused. */
export function isPlainWord(text: string): boolean {
  return /^[\w/][\w./:@+-]*$/.test(text);
}
