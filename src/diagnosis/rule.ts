import type { Topology } from '../topology/topology.ts';
import type { Evidence } from './evidence.ts';
import type { Facts } from './facts.ts';
import type { Area, Finding } from './report.ts';
import type { Thresholds } from './thresholds.ts';

export interface Situation {
  topology: Topology;
  evidence: Evidence;
  /** The latest round alone: is it happening now? In `check` and for files it equals `window`. */
  round: Facts;
  /** The whole window: enough samples to be sure. */
  window: Facts;
  /** How far back `window` looks. */
  windowMs: number;
  limits: Thresholds;
  now: number;
}

type Said = Pick<Finding, 'id' | 'subject' | 'severity' | 'role' | 'summary' | 'evidence' | 'next'>;

export interface Draft extends Said, Partial<Pick<Finding, 'hosts' | 'suspects'>> {
  /** Orders findings of one role: the higher, the likelier to explain the rest. 0 to 100. */
  weight?: number;
}

export interface Rule {
  area: Area;
  /** Every finding ID that it can raise. Each has a playbook. */
  ids: readonly string[];
  /** `earlier` holds what the rules before it in the list have found. */
  run: (situation: Situation, earlier: readonly Draft[]) => Draft[];
}
