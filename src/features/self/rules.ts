import { comparable } from '../../core/counters.ts';
import { list } from '../../core/format.ts';
import { gapsOf } from '../../core/gaps.ts';
import type { Outcome } from '../../core/health.ts';
import type { Missing, Observation } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Gap } from '../../core/report.ts';
import type { Measurements, Rule } from '../../core/rule.ts';

/** The other side is there, and does not let planeprobe in. */
function isRefusal({ reason }: Missing): boolean {
  return ['tls', 'login', 'denied', 'host-key'].includes(reason);
}

/** One late answer in a series that has long been measured. `check` reads too few times to have one. */
function isHiccup({ evidence, windowMs }: Measurements, { kind, subject, peer, to }: Observation): boolean {
  const before = evidence.beforeLatest(kind, subject, peer);
  if (!before || before.missing) return false;
  return to - before.to >= windowMs / 2 || evidence.recent(kind, subject, Infinity, peer).length >= 3;
}

function isFailure(measurements: Measurements, item: Observation): boolean {
  const { kind, subject, source, missing } = item;
  if (!missing || missing.reason === 'absent' || missing.reason === 'no-leader') return false;
  // Its grant is a component that users may leave out.
  if (source === 'cluster-api' && missing.reason === 'denied') return false;
  if (isRefusal(missing)) return true;
  // Heavy probes give way to any trouble, and a node is visited only because it may be dead.
  if (kind === 'throughput' || kind === 'workloads' || (source === 'nodes' && subject !== 'cluster'))
    return false;
  return missing.reason !== 'timeout' || !isHiccup(measurements, item);
}

/** One kind from each source of counters. */
const counterKinds = ['apiserver-started', 'etcd-metrics', 'host-cpu'] as const;

/** Counters that were asked for twice, and still give no rate although the last reading is there. */
function withoutRate({ evidence, topology }: Measurements): Gap[] {
  return counterKinds
    .flatMap((kind) => evidence.each(kind) as Observation[])
    .flatMap((item): Gap[] => {
      const { kind, subject, source } = item;
      const before = evidence.beforeLatest(kind, subject);
      if (item.missing || !before || evidence.samples(kind, subject, 0).length > 1) return [];
      const about = { source, subjects: [labelOf(topology, subject)] };
      if (before.missing) return before.missing.reason === 'timeout' ? [{ ...about, ...before.missing }] : [];
      // Only an API server's address can lead to several processes.
      if (kind !== 'apiserver-started' || comparable(before, item)) return [];
      return [{ ...about, reason: 'invalid', detail: 'two readings reached different servers' }];
    });
}

/** Where an access that was configured does not work. */
function failures(measurements: Measurements): Gap[] {
  return measurements.past ? [] : gapsOf(measurements, (item) => isFailure(measurements, item));
}

function sourcesOf(gaps: Gap[]): string {
  const all = [...new Set(gaps.map(({ source }) => source))];
  return list(all.length > 4 ? [...all.slice(0, 3), `${all.length - 3} more`] : all);
}

export function accessOutcomes(measurements: Measurements): Outcome[] {
  if (measurements.past) return [];
  const failed = [...failures(measurements), ...withoutRate(measurements)];
  const first = failed.find(isRefusal) ?? failed[0];
  if (!first) return [];
  const where = first.subjects.filter((it) => it !== measurements.topology.cluster).slice(0, 3);
  const why = where.length > 0 ? `${list(where)}: ${first.detail}` : first.detail;
  const detail = `planeprobe could not measure ${sourcesOf(failed)} (${why})`;
  return [{ part: 'probes', subject: 'planeprobe', state: 'unknown', ms: null, detail }];
}

/** It says nothing about the cluster, so it is only info. Its outcome keeps the status from `ok`. */
export const probeFailing: Rule = (situation) => {
  const etcdIsUnknown = situation.health.outcomes.some(
    ({ part, state }) => part === 'etcd' && state === 'unknown',
  );
  // Beside an outage, silence is no fault of the access.
  const outage = situation.health.outcomes.some(({ state }) => state === 'failing');
  const failed = failures(situation).filter(
    (gap) => (isRefusal(gap) || !outage) && !(etcdIsUnknown && gap.source.startsWith('etcd-')),
  );
  if (failed.length === 0) return [];
  return [
    {
      id: 'probe-failing',
      subject: 'planeprobe',
      severity: 'info',
      proof: 'no-effect',
      summary: `planeprobe lacks access for ${list(new Set(failed.map(({ source }) => source)))}.`,
      evidence: [...new Set(failed.map(({ detail }) => detail))],
      next: 'Fix the access; `planeprobe check-config` tries each one.',
    },
  ];
};

/** Why nothing is known of a cluster whose etcd is not to be asked. Where it is, etcd-unreachable reports it. */
function whyUnreachable({ evidence, window: { apiServers }, partial }: Measurements): string | undefined {
  if (partial || evidence.latest('member-list', 'cluster')) return undefined;
  if (apiServers.some(({ reads, state }) => reads ?? (state === 'down' || state === 'not-ready')))
    return undefined;
  const [why] = apiServers.flatMap(({ id }) => evidence.latest('apiserver-reads', id)?.missing?.detail ?? []);
  if (why) return `The API server could not be asked: ${why}`;
  return apiServers.length === 0 ? evidence.latest('prometheus', 'cluster')?.missing?.detail : undefined;
}

export function unreachableOutcomes(measurements: Measurements): Outcome[] {
  const detail = whyUnreachable(measurements);
  const subject = measurements.topology.cluster;
  return detail ? [{ part: 'apiserver', subject, state: 'unknown', ms: null, detail }] : [];
}

/** Only info, so that the status is unknown: nothing is known to be wrong with the cluster. */
export const clusterUnreachable: Rule = (situation) =>
  unreachableOutcomes(situation).map(({ subject, detail }) => ({
    id: 'cluster-unreachable',
    subject,
    severity: 'info',
    proof: 'no-effect',
    summary: `${detail}.`,
    evidence: [situation.topology.target && `asked: ${situation.topology.target}`],
    next: "Fix planeprobe's access; `planeprobe check-config` tries each one. This does not say that the cluster is down.",
  }));
