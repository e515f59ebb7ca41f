import type { Coverage } from '../../core/rule.ts';
import type { Topology } from '../../topology/topology.ts';
import type { Evidence } from '../evidence.ts';
import type { Thresholds } from '../thresholds.ts';

/** What to measure, and over how long. A span of 0 is the latest round. */
export interface Scope extends Coverage {
  topology: Topology;
  evidence: Evidence;
  limits: Thresholds;
  spanMs: number;
}
