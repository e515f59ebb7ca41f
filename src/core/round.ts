import type { DiagnosisInput } from './input.ts';
import type { ClusterReport } from './report.ts';
import type { Observation } from './observation.ts';

export interface ProbeOutcome {
  name: string;
  /** Everything that it asked for was answered. */
  success: boolean;
  durationMs: number;
  lastSuccessAt: number | null;
}

export interface Round {
  /** `input.observations` is the whole window. */
  input: DiagnosisInput;
  /** What was observed since the round before. */
  added: Observation[];
  report: ClusterReport;
  /** The latest run of each probe. */
  probes: ProbeOutcome[];
}
