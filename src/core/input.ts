import type { Observation } from './observation.ts';
import type { Finding } from './report.ts';
import type { Thresholds } from './thresholds.ts';
import type { Topology } from './topology.ts';

/** All that a diagnosis depends on. A saved bundle holds exactly this. */
export interface DiagnosisInput {
  topology: Topology;
  observations: readonly Observation[];
  /** The findings of the round before, which keep a finding from flapping. */
  previous: readonly Finding[];
  now: number;
  thresholds: Thresholds;
}
