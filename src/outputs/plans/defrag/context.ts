import type { MemberFacts } from '../../../core/facts.ts';
import type { ClusterReport } from '../../../core/report.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import type { EtcdctlAccess } from '../access.ts';
import type { PlanOptions } from '../types.ts';

/** What the planner has settled before it looks for blockers and warnings, and writes the steps. */
export interface PlanContext {
  report: ClusterReport;
  /** Whether access to etcd is configured. */
  hasEtcd: boolean;
  limits: Thresholds;
  options: PlanOptions;
  access: EtcdctlAccess;
  endpoint: (member: MemberFacts) => string | null;
  /** Followers by name, then the leader. */
  voters: MemberFacts[];
  /** The voters to defragment, in the same order. */
  chosen: MemberFacts[];
  leader: MemberFacts | undefined;
  alarms: string[];
  noSpace: boolean;
}
