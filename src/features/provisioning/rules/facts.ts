import type { Evidence } from '../../../core/evidence.ts';
import { duration, isoOrNull, list, plural } from '../../../core/format.ts';
import type { Value } from '../../../core/observation.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import type { CapiError, CapiObject, KubesprayRun } from '../observations.ts';
import { condition, isControlPlane, refLabel } from './capi-objects.ts';
import type { Layer } from './capi-machine-stop.ts';
import { walk, type Walk } from './capi-walk.ts';
import { stageName } from './kubespray-advice.ts';
import { kubesprayLogs, runName } from './kubespray-rule.ts';
import type { KubesprayLog } from './kubespray-rule.ts';

const maxListed = 50;

interface ClusterApiFacts {
  summary: string;
  version: string | null;
  /** Null when only a log or events were read. */
  machines: { total: number; ready: number } | null;
  /** Objects that are not done, whether or not they are a finding yet. */
  pending: { object: string; layer: Layer; since: string | null; stalled: boolean }[];
}

interface KubesprayFacts extends Pick<
  KubesprayRun,
  'verdict' | 'cite' | 'playbook' | 'stage' | 'totalSeconds' | 'slowest'
> {
  summary: string;
  file: string;
  hosts: number | null;
  changedTasks: number;
}

export interface ProvisioningFacts {
  /** False when what was read cannot tell whether provisioning went well. */
  conclusive: boolean;
  clusterApi: ClusterApiFacts | null;
  kubespray: KubesprayFacts[];
}

function kubesprayFacts({ run, file }: KubesprayLog, baseline: KubesprayLog | undefined): KubesprayFacts {
  const { verdict, cite, playbook, totalSeconds, slowest, recap, changed } = run;
  const stage = playbook === 'cluster' ? (run.failures[0]?.stage ?? run.stage) : null;
  const outcome = {
    succeeded: `succeeded on ${plural(recap.length, 'host')}`,
    failed: 'failed',
    unknown: 'has no verdict',
  };
  const usual = new Set(baseline?.run.changed.map(({ task }) => task));
  const compared = baseline && changed.every(({ task }) => usual.has(task)) ? ', none of them new' : '';
  const parts = [
    `${outcome[verdict]}${verdict === 'unknown' || totalSeconds === null ? '' : ` after ${duration(totalSeconds * 1000)}`}`,
    ...(stage ? [`reached the stage ${stageName(stage)}`] : []),
    ...(run.lastTask ? [`shows ${plural(changed.length, 'changed task')}${compared}`] : []),
  ];
  const summary = `The ${runName(run)} ${list(parts)}.`;
  const hosts = verdict === 'unknown' ? null : recap.length;
  return {
    summary,
    file,
    verdict,
    cite,
    playbook,
    stage,
    hosts,
    changedTasks: changed.length,
    totalSeconds,
    slowest,
  };
}

/** Whatever its reason, and even if no rule knows it, this is not OK. */
function isUnavailableControlPlane(object: CapiObject): boolean {
  return (
    isControlPlane(object) &&
    !object.paused &&
    !object.deleting &&
    condition(object, 'Ready', 'Available')?.status === 'False'
  );
}

function objectsSummary({ machines, omitted }: Value<'capi-objects'>, halts: number): string {
  const ready =
    machines.total > 0
      ? `${machines.ready} of ${plural(machines.total, 'Machine')} ready`
      : 'no Machines shown';
  return halts + omitted > 0 ? `${ready}, ${plural(halts + omitted, 'object')} not done` : ready;
}

function errorsSummary(errors: CapiError[]): string {
  const ended = errors.filter((error) => error.ended).length;
  const all = plural(errors.length, 'distinct error');
  return ended > 0 ? `${all}, of which ${ended} had ended by the last line` : all;
}

function isConclusive({ halts, objects }: Walk): boolean {
  if (objects.all.length === 0) return true;
  // A manifest that was never applied has no status to judge.
  if (!objects.all.some(({ conditions, phase }) => conditions.length > 0 || phase !== null)) return false;
  if (halts.length === 0) return !objects.all.some(isUnavailableControlPlane);
  return halts.every(({ state }) => state !== 'unproven');
}

/** Undefined when there is no Cluster API, or its objects could not be read. */
function clusterApiFacts(
  evidence: Evidence,
  limits: Thresholds,
): { facts: ClusterApiFacts; conclusive: boolean } | undefined {
  const taken = evidence.each('capi-objects').flatMap(({ value }) => value ?? []);
  const logs = evidence.each('capi-errors').flatMap(({ value }) => value ?? []);
  const unread = evidence.each('capi-objects').some(({ missing }) => missing);
  if (unread || (taken.length === 0 && logs.length === 0)) return undefined;

  const walked = walk(evidence, limits);
  // Several files may show the same Machines.
  const [fullest] = taken.toSorted((a, b) => b.machines.total - a.machines.total);
  if (!fullest) {
    const summary = `Cluster API: ${errorsSummary(logs.flatMap((log) => log.errors))}.`;
    const conclusive = walked.unattached.every(({ ended, count }) => ended || count <= 1);
    return { facts: { summary, version: null, machines: null, pending: [] }, conclusive };
  }
  const pending = walked.halts.slice(0, maxListed).map(({ object, layer, since, state }) => ({
    object: refLabel(object),
    layer,
    since: isoOrNull(since),
    stalled: state === 'stalled',
  }));
  const summary = `Cluster API: ${objectsSummary(fullest, walked.halts.length)}.`;
  const { version, machines } = fullest;
  return { facts: { summary, version, machines, pending }, conclusive: isConclusive(walked) };
}

/** Null when there is no Cluster API, and no kubespray log was read. */
export function provisioningFacts(evidence: Evidence, limits: Thresholds): ProvisioningFacts | null {
  const [baseline] = kubesprayLogs(evidence, 'baseline');
  const kubespray = kubesprayLogs(evidence).map((log) => kubesprayFacts(log, baseline));
  const clusterApi = clusterApiFacts(evidence, limits);
  if (!clusterApi && kubespray.length === 0) return null;
  const comparable = !baseline || baseline.run.verdict === 'succeeded';
  const judged = comparable && kubespray.every(({ verdict }) => verdict !== 'unknown');
  return {
    conclusive: judged && clusterApi?.conclusive !== false,
    clusterApi: clusterApi?.facts ?? null,
    kubespray,
  };
}

/** What was read, in a sentence each. */
export function provisioningSummaries(facts: ProvisioningFacts | null): string[] {
  return [...(facts?.clusterApi ? [facts.clusterApi] : []), ...(facts?.kubespray ?? [])].map(
    ({ summary }) => summary,
  );
}
