import { isClearing } from '../core/causes.ts';
import type { Change } from '../core/change.ts';
import { healthOf } from '../core/health.ts';
import type { Coverage, Measurements, Situation } from '../core/rule.ts';
import { defaultThresholds, features, joined, listed } from '../features/features.ts';
import { iso } from '../core/format.ts';
import { emptyTopology } from '../core/topology.ts';
import { Evidence } from '../core/evidence.ts';
import type { Facts } from '../core/facts.ts';
import { findingsOf } from './findings.ts';
import { gapsOf } from '../core/gaps.ts';
import { headlineOf } from './headline.ts';
import type { DiagnosisInput } from '../core/input.ts';
import { worstStatus } from '../core/report.ts';
import type { ClusterReport, Finding, Status } from '../core/report.ts';
import { withNewFields } from './stored.ts';
import { suspectsOf, unmeasuredSuspects, withWhatToAdd } from './suspects.ts';

/** All that the diagnosis makes of where its input came from. */
const coverages: Record<ClusterReport['origin'], Coverage> = {
  live: { past: false, partial: false },
  files: { past: true, partial: true },
};

function statusOf({ health: { outcomes } }: Situation, findings: Finding[]): Status {
  const blind = outcomes.some(({ state }) => state === 'unknown') || outcomes.length === 0;
  const raised = findings.flatMap((finding): Status[] => {
    if (finding.severity === 'info') return [];
    return [isClearing(finding) ? 'warning' : finding.severity];
  });
  return worstStatus([...raised, blind ? 'unknown' : 'ok']);
}

/** Pure: the same input gives the same report, whether it comes from probes, a bundle or files. */
export function diagnose(input: DiagnosisInput, using = features): ClusterReport {
  const { topology, observations, previous, now, thresholds: limits } = input;
  const coverage = coverages[topology.origin];
  const known = { ...coverage, topology, evidence: new Evidence(observations, now), limits };
  const measure = (spanMs: number): Facts =>
    joined((it) => it.measure?.({ ...known, spanMs }), using) as Facts;
  const windowMs = coverage.past ? Infinity : limits.windowSeconds * 1000;
  const window = measure(windowMs);
  const measurements: Measurements = {
    ...known,
    round: coverage.past ? window : measure(0),
    window,
    windowMs,
    now,
  };

  const health = healthOf(listed(({ outcomes }) => outcomes?.(measurements)));
  const situation = { ...measurements, health };
  const found = findingsOf(
    situation,
    previous.map(withNewFields),
    joined(({ findings }) => findings, using),
  );
  const suspects = suspectsOf(situation, found);
  const findings = withWhatToAdd(situation, found, suspects);
  const blindSpots = [
    ...unmeasuredSuspects(situation, suspects),
    // Files never claim to be the whole.
    ...(coverage.partial ? [] : listed(({ uncovered }) => uncovered?.(measurements))),
  ];
  const summary = { name: topology.cluster, observedAt: iso(now), status: statusOf(situation, findings) };
  const judged = {
    origin: topology.origin,
    ...(topology.target !== undefined && { target: topology.target }),
    ...health,
    suspects,
    findings,
    changes: [] as Change[],
    ...window,
    ...joined(({ summarize }) => summarize?.(measurements), using),
    notMeasured: gapsOf(situation),
    notCovered: blindSpots.map(({ what }) => what),
    blindSpots,
  } as Omit<ClusterReport, keyof typeof summary | 'headline'>;
  return { ...summary, headline: headlineOf(judged, situation), ...judged };
}

const empty = { observations: [], previous: [], now: 0, thresholds: defaultThresholds };
const blank = diagnose({ ...empty, topology: emptyTopology('', 'files') });

/** A report that an earlier release stored lacks the fields that were added since. They are "not measured". */
export function upgraded(stored: ClusterReport): ClusterReport {
  return { ...blank, ...stored, findings: stored.findings.map(withNewFields) };
}
