import type { Change } from './change.ts';
import type { Clue } from './clue.ts';
import type { FigureFacts } from './figure.ts';
import type { Component, Resource } from './graph.ts';
import type { Health } from './health.ts';
import type { Summaries } from './registry.ts';
import type { SuspectId } from './rule.ts';
import type { Missing } from './observation.ts';
import type { Facts } from './facts.ts';

export type Status = 'ok' | 'warning' | 'critical' | 'unknown';
export type Severity = 'info' | 'warning' | 'critical';
export type Role = 'cause' | 'suspected' | 'symptom' | 'incidental';
export type Area = 'control-plane' | 'nodes' | 'provisioning';

/**
 * - `recovered-confirming`: it was measured again and not seen. It stays for a few rounds, in case it comes back.
 * - `unmeasured`: nothing shows whether it has ended.
 * - `ended`: the evidence dates its end.
 */
export type FindingState = 'active' | 'recovered-confirming' | 'unmeasured' | 'ended';

export interface Suspect {
  id: SuspectId;
  state: 'implicated' | 'ruled-out' | 'inconclusive' | 'not-measured';
  because: string;
  gaps: string[];
}

export interface Finding {
  id: string;
  subject: string;
  area: Area;
  component: Component;
  resource: Resource;
  state: FindingState;
  severity: Severity;
  role: Role;
  /** One sentence that can stand in the headline. */
  summary: string;
  evidence: string[];
  next: string;
  /** Every host that it concerns, such as both ends of a path. */
  hosts: string[];
  /** The suspects that it implicates while its role is cause or suspected. */
  suspects: SuspectId[];
  /** The findings that it follows from. */
  explainedBy: { id: string; subject: string }[];
  /** Other findings on the same hosts at the same time. */
  related: { id: string; subject: string }[];
  /** The probes, lines of files or queries that it rests on. */
  sources: string[];
  /** When it was first seen. */
  since: string;
  /** Null unless the evidence dates them. */
  began: string | null;
  ended: string | null;
  /** Above 0, it was not seen in that many rounds and is about to clear. */
  cleanRounds: number;
  /** How often it came back before it had cleared. */
  relapses?: number | undefined;
  /** Why it cannot be measured now. It then stays, since nothing shows that it has ended. */
  unmeasured?: string | undefined;
}

/** Something that was asked for and not obtained. */
export interface Gap extends Missing {
  /** The probe, or the file. */
  source: string;
  subjects: string[];
}

/** Something that the status does not speak for. */
export interface BlindSpot {
  /** As the headline names it. */
  what: string;
  why: string;
  /** The one step that would measure it. */
  step: string;
}

/** What `analyze` made of one file. */
export interface InputUse {
  file: string;
  /** Such as `etcd log`. Empty if nothing in it was understood. */
  takenFor: string[];
  lines: number;
  linesUsed: number;
  /** Why it was not understood, what was left out of it and what was assumed. */
  notes: string[];
  /** Why some or all of it could not be read. The status is then never `ok`. */
  lost?: string;
}

/** One cluster in `/report.json`. Programs read this shape: add to it, never rename. */
export interface ClusterReport extends Facts, Health, Summaries {
  name: string;
  observedAt: string;
  origin: 'live' | 'files';
  /** What was asked, such as a kubeconfig's context and server. */
  target?: string;
  status: Status;
  headline: string;

  suspects: Suspect[];
  findings: Finding[];
  figures: FigureFacts[];
  /** Where the time goes, what is unusual, what changed and what the logs began to say. Empty while nobody suffers. */
  clues: Clue[];
  /** Of the last day, oldest first. */
  changes: Change[];
  notMeasured: Gap[];
  /** What the status does not speak for, in words. */
  notCovered: string[];
  /** The same, each with its reason. */
  blindSpots: BlindSpot[];

  /** Only from `analyze`. */
  inputs?: InputUse[];
}

export interface Report {
  schemaVersion: 1;
  clusters: ClusterReport[];
}

export function reportOf(clusters: ClusterReport[]): Report {
  return { schemaVersion: 1, clusters };
}

/** Worst first. */
export const statusOrder: readonly Status[] = ['critical', 'warning', 'unknown', 'ok'];

export function worstStatus(statuses: Status[]): Status {
  return statusOrder.find((status) => statuses.includes(status)) ?? 'unknown';
}

/** Whether the control plane should be spared any extra load. */
export function isUnhealthy({ slow, findings }: ClusterReport): boolean {
  const troubles = findings.filter(({ area, role }) => area === 'control-plane' && role !== 'incidental');
  return slow !== false || troubles.length > 0;
}

/** As monitoring plugins exit. */
export const exitCodes: Record<Status, number> = { ok: 0, warning: 1, critical: 2, unknown: 3 };
