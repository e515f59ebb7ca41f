import type { Series } from '../../access/access.ts';
import { AccessError } from '../../access/failure.ts';
import { matching } from '../../core/config/selector.ts';
import { steps } from '../../core/counters.ts';
import type { Mapping } from '../../core/mapping.ts';
import { highest, median } from '../../core/numbers.ts';
import type { Missing } from '../../core/observation.ts';
import { timestamp } from '../../core/words.ts';
import { anyOf, memoryMs, select } from './look.ts';
import type { Look } from './look.ts';

type ServerKind = Mapping['server'];
export type Labels = Series['labels'];

/** One server as one job of one Prometheus scrapes it. */
export interface Target {
  server: ServerKind;
  labels: Labels;
  /** Its `instance` without the port. */
  host: string;
  /** What selects its series and no other's. */
  matchers: string[];
  /** The times of the scrapes that succeeded, oldest first. */
  good: number[];
  /** The time of the first scrape that has failed since. */
  failedAt: number | undefined;
  /** The time of its last scrape, good or not. */
  triedAt: number;
  intervalMs: number;
}

/** The target that stands for one server, and the subject of its observations. */
export interface Server {
  target: Target;
  subject: string;
}

/** What only that kind of server exports, in few series. An aggregated API server serves no namespaces. */
const marks: Record<ServerKind, { name: string; having: string[]; own: string }> = {
  etcd: { name: 'etcd_server_has_leader', having: [], own: '' },
  apiserver: {
    name: 'apiserver_request_total',
    having: ['resource="namespaces"'],
    own: 'code,component,dry_run,group,resource,scope,subresource,verb,version,exported_component,exported_version',
  },
  node: { name: 'node_memory_MemTotal_bytes', having: [], own: '' },
};

const maxTargets = 64;

export function markOf(server: ServerKind, matchers: string[], lastMs?: number): string {
  return select(marks[server].name, [...marks[server].having, ...matchers], lastMs);
}

export function hostOfInstance({ instance = '' }: Labels): string {
  return instance.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
}

function byInstance(a: Labels, b: Labels): number {
  return (a.instance ?? '').localeCompare(b.instance ?? '', 'en', { numeric: true });
}

/** The labels of every target that has lately exported the mark, whatever its job is called. */
export async function findTargets(look: Look, server: ServerKind, having: string[] = []): Promise<Labels[]> {
  const recent = `count_over_time(${markOf(server, [...look.scope, ...having], memoryMs)})`;
  const found = await look.ask(`count without (${marks[server].own}) (${recent})`);
  // The order of an answer is not defined, and that of a report should not change.
  return found.map(({ labels }) => labels).sort(byInstance);
}

/** Targets that have failed for too long to show a mark, in jobs that scrape only this kind of server. */
export async function findFailing(look: Look, server: ServerKind, found: Labels[]): Promise<Labels[]> {
  if (found.length === 0) return [];
  // One job may also scrape an application's etcd in another namespace.
  const places = ['job', 'namespace'].map((key) =>
    anyOf(
      key,
      found.map((it) => it[key] ?? ''),
    ),
  );
  const up = select('up', [...look.scope, ...places]);
  const others = `${up} == 1 unless on (job, instance) ${markOf(server, look.scope)}`;
  const failing = await look.ask(`${up} == 0 unless on (job) (${others})`);
  return failing
    .map(({ labels }) => labels)
    .filter((labels) => !found.some(({ instance }) => instance === labels.instance));
}

/** Replicas of a Prometheus differ in some label, whatever it is called. Summed, they would count everything twice. */
function matchersOf(labels: Labels, all: Labels[]): string[] {
  const twins = all.filter(({ job, instance }) => job === labels.job && instance === labels.instance);
  const differing = twins
    .flatMap((twin) => Object.keys(twin))
    .filter((key) => /^[a-z_]\w*$/i.test(key) && twins.some((twin) => twin[key] !== labels[key]));
  return [...new Set(['job', 'instance', ...differing])].map((key) => matching(key, labels[key] ?? ''));
}

function timesIn(points: Series['points']): number[] {
  return [...new Set(points.map(({ at }) => at))].sort((a, b) => a - b);
}

function intervalOf(times: number[]): number | null {
  return median(steps(times.slice(-20)).map(([before, after]) => after - before));
}

/**
 * The scrapes that have failed since the last good one. kube-prometheus also scrapes /metrics/slis under the same
 * labels, so `up` may hold the results of two kinds of scrape.
 */
function failuresSince(good: number[], up: Series['points'], intervalMs: number): number[] {
  const [last = 0, before = last] = good.toReversed();
  const failures = timesIn(up.filter(({ value }) => value === 0));
  const otherScrapeFails =
    last - before < 1.5 * intervalMs && failures.some((at) => at > before && at < last);
  if (otherScrapeFails) return [];
  const since = failures.filter((at) => at > last);
  const latest = since.at(-1) ?? 0;
  const wasDue = latest >= last + 0.9 * intervalMs;
  return wasDue || up.every(({ at }) => at <= latest) ? since : [];
}

async function scrapesOf(look: Look, server: ServerKind, labels: Labels, all: Labels[]): Promise<Target> {
  const matchers = [...look.scope, ...matchersOf(labels, all)];
  const pointsOf = async (query: string): Promise<Series['points']> =>
    (await look.ask(query)).flatMap(({ points }) => points);
  // Federation and remote write may leave `up` out.
  const [up, marked] = await Promise.all([
    pointsOf(select('up', matchers, memoryMs)),
    pointsOf(markOf(server, matchers, memoryMs)),
  ]);
  const good = timesIn(marked);
  const intervalMs = intervalOf(good.length > 0 ? good : timesIn(up)) ?? 60_000;
  const failures = failuresSince(good, up, intervalMs);
  return {
    server,
    labels,
    host: hostOfInstance(labels),
    matchers,
    good,
    failedAt: failures[0],
    triedAt: failures.at(-1) ?? good.at(-1) ?? 0,
    intervalMs,
  };
}

export async function targetsOf(look: Look, server: ServerKind, all: Labels[]): Promise<Target[]> {
  if (all.length > maxTargets)
    throw new AccessError(
      'invalid',
      `it has more than ${maxTargets} ${server} targets: pick one cluster with --prometheus-selector`,
    );
  return Promise.all(all.map(async (labels) => scrapesOf(look, server, labels, all)));
}

/** Up to when there are data. Remote write may deliver them some seconds late. */
export function endOf({ at }: Look, targets: Target[]): number | null {
  const recent = targets.filter(({ triedAt, intervalMs }) => at - triedAt <= 2 * intervalMs + 30_000);
  return highest(recent.map(({ triedAt }) => triedAt));
}

/** A scrape that hangs is written only when it gives up, which may be a whole interval later. */
export function hasVanished(target: Pick<Target, 'triedAt' | 'intervalMs'>, end: number): boolean {
  return end - target.triedAt > 2.5 * target.intervalMs + 5000;
}

/** Why it has no data for that time. Prometheus would answer with its last values for five minutes. */
export function silenceOf(target: Target, end: number): Missing | undefined {
  const { failedAt, triedAt, good } = target;
  const silent = (detail: string): Missing => ({ reason: 'unreachable', detail });
  if (hasVanished(target, end)) return silent(`Prometheus has not scraped it since ${timestamp(triedAt)}`);
  if (failedAt === undefined) return undefined;
  return silent(`its scrape has failed since ${good.length > 0 ? '' : 'at least '}${timestamp(failedAt)}`);
}

/** Of the targets that are one server, the one that saw the most of it. */
export function bestOfEach<T extends Target>(
  { at, windowMs }: Look,
  targets: T[],
  end: number,
  same: (a: T, b: T) => boolean,
): T[] {
  const covered = ({ good, intervalMs }: T): number =>
    Math.min(windowMs, good.filter((time) => time > at - windowMs).length * intervalMs);
  const working = (target: T): number => Number(!silenceOf(target, end));
  const lastGood = (target: T): number => (working(target) ? 0 : (target.good.at(-1) ?? 0));
  return targets
    .toSorted(
      (a, b) =>
        working(b) - working(a) ||
        lastGood(b) - lastGood(a) ||
        covered(b) - covered(a) ||
        String(a.matchers).localeCompare(String(b.matchers), 'en'),
    )
    .filter((target, index, all) => !all.slice(0, index).some((better) => same(better, target)))
    .sort((a, b) => byInstance(a.labels, b.labels));
}
