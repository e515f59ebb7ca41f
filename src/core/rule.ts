import type { Evidence } from './evidence.ts';
import type { Facts } from './facts.ts';
import type { Area, Finding, Suspect } from './report.ts';
import type { Kind } from './observation.ts';
import type { Topology } from './topology.ts';
import type { Health, Hop } from './health.ts';
import type { Findings, Suspects } from './registry.ts';
import type { Thresholds } from './thresholds.ts';

export type FindingId = keyof Findings;
export type SuspectId = keyof Suspects;

/** What the input can speak for. No rule is told where it came from. */
export interface Coverage {
  /** It tells of an earlier time, all of which counts. Otherwise it tells of now. */
  past: boolean;
  /** It may leave out members, hosts or nodes, so what is not in it may still exist. */
  partial: boolean;
}

/** The numbers of one diagnosis. */
export interface Measurements extends Coverage {
  topology: Topology;
  evidence: Evidence;
  /** The latest round alone: is it happening now? In `check` and for the past it equals `window`. */
  round: Facts;
  /** The whole window: enough samples to be sure. */
  window: Facts;
  /** How far back `window` looks. */
  windowMs: number;
  limits: Thresholds;
  now: number;
}

/** All that a rule sees. It never sees what another rule found. */
export interface Situation extends Measurements {
  health: Health;
}

/**
 * What the evidence shows by itself.
 * - `confirmed`: a fault that does harm.
 * - `unconfirmed`: a likely fault.
 * - `indirect`: a sign of some other fault.
 * - `no-effect`: something that does no harm at present.
 */
export type Proof = 'confirmed' | 'unconfirmed' | 'indirect' | 'no-effect';

export interface Detection extends Pick<Finding, 'subject' | 'severity' | 'summary' | 'next'> {
  id: FindingId;
  proof: Proof;
  /** The decisive line first. What is absent is left out. */
  evidence: readonly (string | false | null | undefined)[];
  /** Default: the subject, or none if that is the cluster. */
  hosts?: string[];
  /** The hosts on which a cause counts as `here`. Default: `hosts`. */
  dependsOn?: string[];
  /** The evidence itself rules out every declared explanation. */
  standsAlone?: boolean;
  /** The requests that suffer most, such as `POST pods/eviction` or `LIST jobs.batch`. */
  request?: string;
  /** Narrows what it is declared to explain to what the evidence ties it to. */
  accountsFor?: (effect: Detection) => boolean;
  /** Its words once another finding explains it. */
  ifExplained?: Partial<Pick<Finding, 'summary' | 'next'>>;
  /** How bad it is, in any unit. It orders findings of one ID only. */
  size?: number;
  /** Only where the evidence dates them. */
  began?: number | null | undefined;
  ended?: number | null | undefined;
}

export type Rule = (situation: Situation) => Detection[];

/** `here` is on one of the same hosts. */
export type Links = Partial<Record<'here' | 'anywhere', readonly FindingId[]>>;

/** Worst first. `load` is last but one because a busy host comes with many other faults. */
export const impacts = ['outage', 'latency', 'load', 'risk'] as const;

/** One finding ID. Its title is the heading of its playbook. */
export interface FindingType {
  /** The one rule that raises it. Several IDs may share a rule. */
  rule?: Rule;
  impact: (typeof impacts)[number];
  /** Default: `control-plane`. */
  area?: Area;
  /** Where on the way of a request it lies. Default: its feature's `hop`. */
  hop?: Hop;
  implicates?: readonly SuspectId[];
  /** Two ways to say the same thing, so that a new finding can name the old ones and leave their files alone. */
  explainedBy?: Links;
  explains?: Links;
  /** The observations whose source the report names. */
  restsOn?: readonly Kind[];
  /** It stays for a while after the last such event, which does not make its incident last longer. */
  looksBackOn?: 'restart' | 'election';
}

/** How a suspect stands when no finding implicates it. */
export type Verdict = Omit<Suspect, 'id'>;

export interface SuspectType {
  name: string;
  /** For a part that not every cluster has. Default: always. */
  applies?: (situation: Situation) => boolean;
  assess: (situation: Situation) => Verdict;
  /** What would measure it, as the subject of a sentence: an access, or an output to add to the files. */
  needs: { access: string; paste: string };
  restsOn?: readonly Kind[];
}
