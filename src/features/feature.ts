import type { z } from 'zod';
import type { Probe } from '../access/probe.ts';
import type { Change } from '../core/change.ts';
import type { Clue, Settings } from '../core/clue.ts';
import type { FigureTypes } from '../core/figure.ts';
import type { Facts } from '../core/facts.ts';
import type { Outcome } from '../core/health.ts';
import type { Mapping } from '../core/mapping.ts';
import type { Metric } from '../core/metric.ts';
import type { BlindSpot, ClusterReport } from '../core/report.ts';
import type { FindingType, Measurements, SuspectType } from '../core/rule.ts';
import type { Scope } from '../core/scope.ts';
import type { ThresholdTable } from '../core/thresholds.ts';
import type { Section, Signal } from '../core/view.ts';
import type { Reader } from '../parse/reader.ts';

/** All that one feature adds, in the order in which data flows through it. Only probes do I/O. */
export interface Feature {
  kinds?: Record<string, z.ZodType>;
  probes?: readonly Probe[];
  readers?: readonly Reader[];
  mappings?: readonly Mapping[];
  thresholds?: ThresholdTable;
  /** Its numbers. Called for the latest round, and for the whole window. */
  measure?: (scope: Scope) => Partial<Facts>;
  /** Numbers that are judged against a limit, the other masters and their own past. */
  figures?: FigureTypes;
  /** What is compared between the masters and over time. */
  settings?: (known: Pick<Measurements, 'topology' | 'evidence'>) => Settings[];
  /** The changes that its evidence dates. */
  changes?: (measurements: Measurements) => Change[];
  clues?: (measurements: Measurements) => Clue[];
  /** Is it healthy? */
  outcomes?: (measurements: Measurements) => Outcome[];
  /** What it would judge and could not, as nouns, for "OK" to list. Its suspects are listed without this. */
  uncovered?: (measurements: Measurements) => BlindSpot[];
  /** Why not? */
  findings?: Record<string, FindingType>;
  suspects?: Record<string, SuspectType>;
  /** Its fields of the report, beyond the window's facts. */
  summarize?: (measurements: Measurements) => Partial<ClusterReport>;
  /** How long the window of `check` must be to settle what this report leaves open. */
  needsWindowMs?: (report: ClusterReport, windowMs: number) => number;
  sections?: readonly ((report: ClusterReport) => Section)[];
  metrics?: readonly Metric[];
  signals?: readonly Signal[];
}
