import { restarted, steps } from '../../core/counters.ts';
import { rounded, sum } from '../../core/numbers.ts';
import type { Value } from '../../core/observation.ts';
import type { Measurements } from '../../core/rule.ts';
import { apiServerLabel } from '../../core/topology.ts';
import type { ApiServer } from '../../core/topology.ts';
import type { Tally } from './observations.ts';

export interface RequestCounts {
  count: number;
  meanMs: number | null;
  /** Took longer than Kubernetes allows. */
  slow: number;
  /** Answered with 5xx or 429. */
  failed: number;
  /** The same by HTTP status. */
  codes: Record<string, number>;
}

export interface GroupCounts extends RequestCounts {
  /** Such as `POST configmaps`. */
  request: string;
}

export type TimeShares = Record<'etcd' | 'queue' | 'admission' | 'rest', number>;

/** What real clients got from one API server. Watches and other long calls are left out. */
export interface TrafficFacts extends RequestCounts {
  id: string;
  subject: string;
  seconds: number;
  /** Slow requests could not be counted. */
  untimed?: true;
  /** Percent of all the requests' time. */
  time: TimeShares | null;
  /** Those with slow or failed requests, worst first. */
  groups: GroupCounts[];
}

type Counters = Value<'apiserver-requests'>;
type Step = [before: Counters, after: Counters];

function grown(pairs: [before: Tally, after: Tally][]): RequestCounts {
  const by = (pick: (tally: Tally) => number | undefined): number =>
    sum(pairs.map(([before, after]) => Math.max(0, (pick(after) ?? 0) - (pick(before) ?? 0))));
  const statuses = new Set(pairs.flatMap(([, after]) => Object.keys(after.failed)));
  const codes = [...statuses].map((code) => [code, by((it) => it.failed[code])] as const);
  const [slow, failed] = [by((it) => it.slow), sum(codes.map(([, count]) => count))];
  const count = Math.max(
    slow,
    failed,
    by((it) => it.count),
  );
  const meanMs = count > 0 ? rounded((by((it) => it.seconds) / count) * 1000) : null;
  return { count, meanMs, slow, failed, codes: Object.fromEntries(codes.filter(([, seen]) => seen > 0)) };
}

/**
 * A group is kept only from its first bad request on. How many it had before is then unknown, but no more of them
 * can be new than the whole server got. That makes its share of bad ones too low for one step, never too high.
 */
function firstSeen([before, after]: Step, now: Tally): Tally {
  const earlier = (key: 'count' | 'seconds'): number =>
    Math.max(0, now[key] - after.all[key] + before.all[key]);
  return { count: earlier('count'), seconds: earlier('seconds'), slow: 0, failed: {} };
}

function groupsOf(all: Step[]): GroupCounts[] {
  const names = new Set(all.flatMap(([, after]) => Object.keys(after.groups)));
  const groups = [...names].map((request) => {
    const pairs = all.flatMap((step): [Tally, Tally][] => {
      const [before, after] = step.map((counters) => counters.groups[request]);
      if (!after || (!before && step[0].cut)) return [];
      return [[before ?? firstSeen(step, after), after]];
    });
    return { request, ...grown(pairs) };
  });
  const bad = ({ slow, failed }: RequestCounts): number => slow + failed;
  return groups.filter(bad).sort((a, b) => bad(b) - bad(a));
}

function timeOf(all: Step[]): TimeShares | null {
  const by = (pick: (counters: Counters) => number | null): number =>
    sum(all.map(([before, after]) => Math.max(0, (pick(after) ?? 0) - (pick(before) ?? 0))));
  const [etcd, queue] = [by((it) => it.etcdSeconds), by((it) => it.queueSeconds)];
  const admission = by((it) => it.admissionSeconds);
  // The server also asks etcd on its own account, so the parts may add up to more than the whole.
  const whole = Math.max(
    by((it) => it.all.seconds),
    etcd + queue + admission,
  );
  if (whole === 0 || all.some(([, after]) => after.etcdSeconds === null)) return null;
  const share = (seconds: number): number => Math.abs(rounded((100 * seconds) / whole));
  const rest = share(whole - etcd - queue - admission);
  return { etcd: share(etcd), queue: share(queue), admission: share(admission), rest };
}

/** Null without two scrapes of one run. What a server does while it starts is not how it serves. */
export function measureTraffic(
  { evidence, topology }: Measurements,
  server: ApiServer,
  spanMs: number,
): TrafficFacts | null {
  const pairs = steps(evidence.samples('apiserver-requests', server.id, spanMs)).filter(
    ([{ value: before }, { value: after }]) =>
      !restarted(before, after) && after.all.count >= before.all.count,
  );
  if (pairs.length === 0) return null;
  const all = pairs.map(([before, after]): Step => [before.value, after.value]);
  return {
    id: server.id,
    subject: apiServerLabel(topology, server),
    seconds: sum(pairs.map(([before, after]) => after.to - before.to)) / 1000,
    ...grown(all.map(([before, after]) => [before.all, after.all])),
    ...(all.some(([, after]) => after.untimed) && { untimed: true }),
    time: timeOf(all),
    groups: groupsOf(all),
  };
}

export function trafficFacts(measurements: Measurements): TrafficFacts[] {
  const { topology, windowMs } = measurements;
  return topology.apiServers.flatMap((server) => measureTraffic(measurements, server, windowMs) ?? []);
}
