import type { Evidence } from './evidence.ts';
import type { Coverage } from './rule.ts';
import type { Thresholds } from './thresholds.ts';
import type { Topology } from './topology.ts';

/** What to measure, and over how long. A span of 0 is the latest round. */
export interface Scope extends Coverage {
  topology: Topology;
  evidence: Evidence;
  limits: Thresholds;
  spanMs: number;
}
