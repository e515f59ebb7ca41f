import type { Baseline } from './baseline.ts';
import type { Change } from './change.ts';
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
  /** What earlier rounds have shown to be normal, and the changes that they saw. `check` has neither. */
  baseline?: Baseline | undefined;
  changes?: readonly Change[] | undefined;
  now: number;
  thresholds: Thresholds;
}
