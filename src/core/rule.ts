import type { Change } from './change.ts';
import type { Clue } from './clue.ts';
import type { FigureFacts } from './figure.ts';
import type { Evidence } from './evidence.ts';
import type { Facts } from './facts.ts';
import type { Area, Finding, Suspect } from './report.ts';
import type { Kind } from './observation.ts';
import type { Topology } from './topology.ts';
import type { Component, Resource } from './graph.ts';
import type { Health } from './health.ts';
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

/** The numbers, judged, with what else may explain them. */
export interface Readings extends Measurements {
  figures: FigureFacts[];
  changes: Change[];
  clues: Clue[];
  /** For how long changes have been watched for. */
  watchedMs: number;
}

/** All that a rule sees. It never sees what another rule found. */
export interface Situation extends Readings {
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

export type Site = readonly [Component, Resource];

export interface Detection extends Pick<Finding, 'subject' | 'severity' | 'summary' | 'next'> {
  id: FindingId;
  proof: Proof;
  /** The decisive line first. What is absent is left out. */
  evidence: readonly (string | false | null | undefined)[];
  /** Default: where its ID is declared to lie. */
  at?: Site;
  /** Default: the subject, or none if that is the cluster. */
  hosts?: string[];
  /** The hosts on which its cause may lie. Default: `hosts`. */
  dependsOn?: string[];
  /** The evidence itself rules out every other explanation. */
  standsAlone?: boolean;
  /** The requests that suffer most, such as `POST pods/eviction` or `LIST jobs.batch`. */
  request?: string;
  /** Narrows what the graph lets it explain to what the evidence ties it to. */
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
  /** Its place in the graph of components, from which follows what it explains. */
  at: Site;
  impact: (typeof impacts)[number];
  /** It does its own harm, and brings nothing else about. */
  spreads?: false;
  /** What it explains was meant to happen, and is at most a warning. */
  planned?: true;
  /** What the control plane as a whole is while this is critical. */
  whenCritical?: 'down' | 'read-only' | 'unserved';
  /** Default: `control-plane`. */
  area?: Area;
  implicates?: readonly SuspectId[];
  /** Exceptions: links that the graph does not give. */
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
  /** It is not ruled out while a figure of this component or resource is unusual. */
  covers: { component?: Component; resource?: Resource };
  /** For a part that not every cluster has. Default: always. */
  applies?: (situation: Situation) => boolean;
  assess: (situation: Situation) => Verdict;
  /** What would measure it, as the subject of a sentence: an access, or an output to add to the files. */
  needs: { access: string; paste: string };
  restsOn?: readonly Kind[];
}
