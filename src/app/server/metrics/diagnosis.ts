import { statusOrder } from '../../../core/report.ts';
import { isClearing } from '../../../core/causes.ts';
import { findingTypes } from '../../../features/features.ts';
import type { ClusterReport, Finding, Suspect } from '../../../core/report.ts';
import { each, oneOf, reported, epochSeconds } from '../../../core/metric.ts';
import type { Metric } from '../../../core/metric.ts';
import { outageEffects } from './outages.ts';

const suspectStates: Suspect['state'][] = ['implicated', 'ruled-out', 'inconclusive', 'not-measured'];

const cluster = each((report) => [report], {});

/** An outage leaves as soon as it has recovered. Other findings stay while they clear: the next samples may show them again. */
function standing({ findings }: ClusterReport): Finding[] {
  return findings.filter((it) => !isClearing(it) || findingTypes[it.id]?.impact !== 'outage');
}

export const diagnosisMetrics: Metric[] = [
  reported('status', "1 for the cluster's status: ok, warning, critical or unknown", ['status'], (report) =>
    oneOf('status', statusOrder, report.status),
  ),
  cluster('control_plane_slow', 'Whether the control plane is slow now', (report) => report.slow),
  cluster('control_plane_failing', 'Whether something that users depend on fails now', (report) =>
    report.outcomes.some(({ state }) => state === 'failing'),
  ),
  reported('slow_through', '1 for each master through which it is slow', ['subject'], (report) =>
    report.slowThrough.map((subject) => [{ subject }, 1]),
  ),
  reported('finding', '1 for each finding that stands', ['id', 'subject', 'severity'], (report) =>
    standing(report).map(({ id, subject, severity }) => [{ id, subject, severity }, 1]),
  ),
  reported(
    'finding_recovered',
    '1 for each finding that is no longer seen, while that is being confirmed',
    ['id', 'subject'],
    (report) => report.findings.filter(isClearing).map(({ id, subject }) => [{ id, subject }, 1]),
  ),
  reported('finding_explained', '1 for each finding that follows from another', ['id', 'subject'], (report) =>
    standing(report)
      .filter(({ explainedBy }) => explainedBy.length > 0)
      .map(({ id, subject }) => [{ id, subject }, 1]),
  ),
  outageEffects,
  reported(
    'finding_location',
    'The component and resource of each finding',
    ['id', 'subject', 'component', 'resource'],
    (report) =>
      standing(report).map(({ id, subject, component, resource }) => [
        { id, subject, component, resource },
        1,
      ]),
  ),
  reported('finding_info', 'The area and role of each finding', ['id', 'subject', 'area', 'role'], (report) =>
    standing(report).map(({ id, subject, area, role }) => [{ id, subject, area, role }, 1]),
  ),
  reported('finding_since_timestamp_seconds', 'When each finding began', ['id', 'subject'], (report) =>
    report.findings.map(({ id, subject, since }) => [{ id, subject }, epochSeconds(since)]),
  ),
  reported(
    'suspect',
    "1 for each suspect's state: implicated, ruled-out, inconclusive or not-measured",
    ['suspect', 'state'],
    (report) =>
      report.suspects.flatMap(({ id, state }) => oneOf('state', suspectStates, state, { suspect: id })),
  ),
  reported(
    'not_measured',
    '1 for each probe that could not measure something, with the reason',
    ['probe', 'reason'],
    (report) => report.notMeasured.map(({ source, reason }) => [{ probe: source, reason }, 1]),
  ),
  cluster(
    'window_seconds',
    'The time that counts and rates in the window cover',
    (report) => report.windowSeconds,
  ),
];
