// What follows from each outage, so that Alertmanager can send one page for one cause.
import { effectsOf, isClearing, keyOf } from '../../../core/causes.ts';
import { canCause } from '../../../core/graph.ts';
import { reported } from '../../../core/metric.ts';
import type { Metric, MetricSample } from '../../../core/metric.ts';
import type { ClusterReport, Finding } from '../../../core/report.ts';
import { findingTypes } from '../../../features/features.ts';

/** A risk, such as a nearly full disk, can page for days, and must not hide an outage that comes later. */
function isOutage(finding: Finding): boolean {
  const type = findingTypes[finding.id];
  return (
    type?.impact === 'outage' &&
    type.spreads !== false &&
    finding.role !== 'incidental' &&
    !isClearing(finding)
  );
}

function slowsItsMaster({ masters, apiServers }: ClusterReport, cause: Finding): boolean {
  const names = [...masters.map(({ name }) => name), ...apiServers.map(({ subject }) => subject)];
  return (
    names.includes(cause.subject) && canCause(cause, { component: 'apiserver', resource: 'calls', hosts: [] })
  );
}

function samples(report: ClusterReport): MetricSample[] {
  const effects = effectsOf(report.findings);
  return report.findings.filter(isOutage).flatMap((cause) => {
    // Two findings that explain each other would hold back each other's page.
    const findings = [...(effects.get(keyOf(cause)) ?? [])].filter(
      (it) => !effects.get(keyOf(it))?.has(cause),
    );
    const slowness = slowsItsMaster(report, cause) ? [{ id: '', subject: cause.subject }] : [];
    return [...findings, ...slowness].map(({ id, subject }): MetricSample => [
      { id, subject, cause_id: cause.id, cause_subject: cause.subject },
      1,
    ]);
  });
}

export const outageEffects: Metric = reported(
  'finding_caused_by',
  '1 for each finding that follows from an outage. With no id, it is slowness through that master',
  ['id', 'subject', 'cause_id', 'cause_subject'],
  samples,
);
