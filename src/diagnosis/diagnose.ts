import { isClearing } from '../core/causes.ts';
import type { Known } from '../core/figure.ts';
import type { Summaries } from '../core/registry.ts';
import { healthOf, isBad } from '../core/health.ts';
import type { Coverage, Measurements, Readings, Situation } from '../core/rule.ts';
import { defaultThresholds, features, figureTypes, joined, listed } from '../features/features.ts';
import { iso } from '../core/format.ts';
import { emptyTopology } from '../core/topology.ts';
import { Evidence } from '../core/evidence.ts';
import type { Facts } from '../core/facts.ts';
import { changesOf, differencesOf } from './changes.ts';
import { courseReader } from './figures/courses.ts';
import { judgeFigures } from './figures/judge.ts';
import { cluesOf } from './locate/clues.ts';
import { figureOutcomes } from './locate/harm.ts';
import type { History } from './locate/harm.ts';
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

function measure(input: DiagnosisInput): Measurements {
  const { topology, observations, now, thresholds: limits } = input;
  const coverage = coverages[topology.origin];
  const known = { ...coverage, topology, evidence: new Evidence(observations, now), limits };
  const over = (spanMs: number): Facts => joined((it) => it.measure?.({ ...known, spanMs })) as Facts;
  const windowMs = coverage.past ? Infinity : limits.windowSeconds * 1000;
  const window = over(windowMs);
  return { ...known, round: coverage.past ? window : over(0), window, windowMs, now };
}

function judge(input: DiagnosisInput, measurements: Measurements, { read, baseline }: History): Readings {
  const { now, thresholds } = input;
  const settings = listed((feature) => feature.settings?.(measurements));
  const dated = listed((feature) => feature.changes?.(measurements));
  return {
    ...measurements,
    figures: judgeFigures(figureTypes, read, baseline, thresholds),
    changes: changesOf(measurements, [...(input.changes ?? []), ...dated], settings, baseline),
    clues: [...listed((feature) => feature.clues?.(measurements)), ...differencesOf(settings)],
    watchedMs: baseline ? now - baseline.since : 0,
  };
}

/**
 * Pure: the same input gives the same report, whether it comes from probes, a bundle or files. The findings are those
 * that the features in `using` declare.
 */
export function diagnose(input: DiagnosisInput, using = features): ClusterReport {
  const { topology, previous, now } = input;
  const measurements = measure(input);
  const summaries = joined(({ summarize }) => summarize?.(measurements)) as Summaries;
  const known = (facts: Facts): Known => ({ ...facts, ...summaries, observedAt: iso(now) });
  const read = courseReader(measurements, known(measurements.round), known(measurements.window));
  const history = { baseline: input.baseline, read };
  const readings = judge(input, measurements, history);
  const health = healthOf([
    ...listed(({ outcomes }) => outcomes?.(measurements)),
    ...figureOutcomes(readings, history),
  ]);
  const situation = { ...readings, health };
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
    ...(measurements.partial ? [] : listed(({ uncovered }) => uncovered?.(measurements))),
  ];
  const summary = { name: topology.cluster, observedAt: iso(now), status: statusOf(situation, findings) };
  const judged = {
    origin: topology.origin,
    ...(topology.target !== undefined && { target: topology.target }),
    ...health,
    suspects,
    findings,
    figures: readings.figures,
    clues: health.outcomes.some(isBad) ? cluesOf(situation, findings[0]) : [],
    changes: readings.changes,
    ...measurements.window,
    ...summaries,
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
