import { iso } from '../text/format.ts';
import { Evidence } from './evidence.ts';
import { annotateFiles } from './files/annotate.ts';
import { findingsOf } from './findings.ts';
import { gapsOf } from './gaps.ts';
import { headlineOf } from './headline.ts';
import type { DiagnosisInput } from './input.ts';
import { measure } from './measure/measure.ts';
import { nodeFacts } from './nodes/facts.ts';
import { paceOf } from './pace.ts';
import { provisioningFacts } from './provisioning/facts.ts';
import type { ClusterReport, Status } from './report.ts';
import type { Situation } from './rule.ts';
import { suspectsOf } from './suspects/suspects.ts';

function statusOf(
  { topology, window }: Situation,
  { findings, provisioning }: Pick<ClusterReport, 'findings' | 'provisioning'>,
): Status {
  const worst = (['critical', 'warning'] as const).find((level) =>
    findings.some(({ severity }) => severity === level),
  );
  const blind = topology.origin === 'live' && window.members.every(({ state }) => state === 'unknown');
  const open = topology.origin === 'files' && provisioning?.conclusive === false;
  return worst ?? (blind || open ? 'unknown' : 'ok');
}

/** Pure: the same input gives the same report, whether it comes from probes, a bundle or files. */
export function diagnose({
  topology,
  observations,
  previous,
  now,
  thresholds: limits,
}: DiagnosisInput): ClusterReport {
  const evidence = new Evidence(observations, now);
  const live = topology.origin === 'live';
  const windowMs = live ? limits.windowSeconds * 1000 : Infinity;
  const window = measure({ topology, evidence, limits, spanMs: windowMs });
  const round = live ? measure({ topology, evidence, limits, spanMs: 0 }) : window;
  const situation: Situation = { topology, evidence, round, window, windowMs, limits, now };
  const findings = findingsOf(situation, previous);
  const judged = {
    origin: topology.origin,
    ...paceOf(situation),
    suspects: suspectsOf(situation, findings),
    findings,
    ...window,
    provisioning: provisioningFacts(evidence, limits),
    notMeasured: gapsOf(situation),
    nodes: nodeFacts(evidence, limits),
  };
  const summary = { name: topology.cluster, observedAt: iso(now), status: statusOf(situation, judged) };
  const report = { ...summary, headline: headlineOf({ ...summary, ...judged }), ...judged };
  return live ? report : annotateFiles(situation, report);
}
