// What clients ask of a controller, and the writes with which it answers, as the API servers count both.
import { z } from 'zod';
import { comparable, restarted, steps } from '../../core/counters.ts';
import { time } from '../../core/fields.ts';
import type { Mapping, Sample } from '../../core/mapping.ts';
import { sum } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import type { Measurements } from '../../core/rule.ts';

type Write = Partial<Record<'group' | 'resource' | 'subresource' | 'code', string>>;

interface Work {
  controller: 'kube-controller-manager' | 'kube-scheduler';
  asked: Write;
  answered: Write;
}

const controller = 'kube-controller-manager';
const created = { subresource: '', code: '201' };

function statusOf(group: string, resource: string): Work {
  const about = { group, resource };
  return { controller, asked: { ...about, ...created }, answered: { ...about, subresource: 'status' } };
}

/** By what is asked, in the report's words. */
const works: Record<string, Work> = {
  'new pods': {
    controller: 'kube-scheduler',
    asked: { group: '', resource: 'pods', ...created },
    answered: { group: '', resource: 'pods', subresource: 'binding' },
  },
  'new Deployments': statusOf('apps', 'deployments'),
  'new ReplicaSets': statusOf('apps', 'replicasets'),
  'new StatefulSets': statusOf('apps', 'statefulsets'),
  'new DaemonSets': statusOf('apps', 'daemonsets'),
  'new Jobs': statusOf('batch', 'jobs'),
  'new Namespaces': {
    controller,
    asked: { group: '', resource: 'namespaces', ...created },
    answered: { group: '', resource: 'serviceaccounts', ...created },
  },
};

/** The subject is an API server's ID: the writes since its start that ask for each work, and that answer. */
export const workCounts = z.object({
  startedAt: time.nullable(),
  counts: z.record(z.string(), z.tuple([z.number(), z.number()])),
});

function isWrite({ name, labels: { verb = '', code = '', dry_run: dryRun } }: Sample): boolean {
  const isStored = code.startsWith('2') && !dryRun;
  return name === 'apiserver_request_total' && isStored && /^(?:POST|PUT|PATCH|APPLY)$/.test(verb);
}

function countOf(writes: Sample[], write: Write): number {
  const wanted = Object.entries(write);
  const own = writes.filter(({ labels }) =>
    wanted.every(([label, value]) => (labels[label] ?? '') === value),
  );
  return sum(own.map(({ value }) => value));
}

export const workMapping: Mapping = {
  server: 'apiserver',
  families: ['process_start_time_seconds', 'apiserver_request_total'],
  by: ['verb', 'group', 'resource', 'subresource', 'code', 'dry_run'],
  map: (samples) => {
    const writes = samples.filter(isWrite);
    const second = samples.find(({ name }) => name === 'process_start_time_seconds')?.value ?? 0;
    if (writes.length === 0 || !(second > 0 && second < 1e11)) return { 'work-counts': null };
    const counts = Object.entries(works).map(([name, { asked, answered }]): [string, [number, number]] => [
      name,
      [countOf(writes, asked), countOf(writes, answered)],
    ]);
    return { 'work-counts': { startedAt: Math.round(second * 1000), counts: Object.fromEntries(counts) } };
  },
};

export interface Unanswered {
  controller: string;
  work: string;
  /** Asked for since the controller's last answer. */
  count: number;
  /** Those of them whose answer every API server would have counted by now. */
  overdue: number;
}

type Counted = Measured<'work-counts'>;

/** A controller answers within milliseconds. */
const graceMs = 3000;
const sameRoundMs = 1000;

/** Each server's steps. Empty unless every server was counted without a break, since any one may get the answer. */
function stepsOfAll({ topology, evidence, windowMs }: Measurements): [Counted, Counted][][] {
  const isWhole = ([before, after]: [Counted, Counted]): boolean =>
    comparable(before, after) && !restarted(before.value, after.value);
  const all = topology.apiServers.map(({ id }) => steps(evidence.samples('work-counts', id, windowMs)));
  const isPartlyHidden = evidence
    .each('servers-behind')
    .some(({ value }) => value && value.counted < value.listed);
  return !isPartlyHidden && all.every((own) => own.length > 0 && own.every(isWhole)) ? all : [];
}

/** The work of which the API servers have counted requests and no answer, for controllers that held their lease all along. */
export function unansweredWork(measurements: Measurements, heldSince: Map<string, number>): Unanswered[] {
  const byServer = stepsOfAll(measurements);
  if (byServer.length === 0) return [];
  const all = byServer.flat();
  const from = Math.max(...byServer.map((own) => own[0]?.[0].to ?? Infinity)) - sameRoundMs;
  const until = Math.min(...byServer.map((own) => own.at(-1)?.[1].to ?? 0));
  return Object.entries(works).flatMap(([work, { controller: name }]) => {
    const grown = ([before, after]: [Counted, Counted], index: 0 | 1): number =>
      (after.value.counts[work]?.[index] ?? 0) - (before.value.counts[work]?.[index] ?? 0);
    const answeredAt = all.filter((step) => grown(step, 1) > 0).map(([, after]) => after.to);
    const since = Math.max(from, heldSince.get(name) ?? Infinity, ...answeredAt);
    const askedUpTo = (end: number): number =>
      sum(
        all.filter(([before, after]) => before.to >= since && after.to <= end).map((step) => grown(step, 0)),
      );
    const count = askedUpTo(until + sameRoundMs);
    return count > 0 ? { controller: name, work, count, overdue: askedUpTo(until - graceMs) } : [];
  });
}
