import type { Mapping, Sample } from '../../core/mapping.ts';
import { rounded, sum } from '../../core/numbers.ts';
import { Metrics } from '../../parse/prometheus.ts';
import type { Tally } from './observations.ts';

const durations = 'apiserver_request_duration_seconds';
const parts = {
  etcd: 'etcd_request_duration_seconds',
  queue: 'apiserver_flowcontrol_request_wait_duration_seconds',
  admission: 'apiserver_admission_step_admission_duration_seconds',
} as const;
const families = [
  'process_start_time_seconds',
  'apiserver_request_total',
  durations,
  parts.etcd,
  parts.queue,
  parts.admission,
] as const;

const maxGroups = 200;

/** Kubernetes' own objectives, and kubernetes-mixin's for a list within a namespace. Each is a bucket's edge. */
function limitSeconds({ verb, scope }: Sample['labels']): number {
  if (verb !== 'LIST' && verb !== 'DELETECOLLECTION') return 1;
  return scope === 'namespace' && verb === 'LIST' ? 5 : 30;
}

/** Null for health checks and the like, and for calls that last as long as the client or a kubelet wants. */
function groupOf({ verb = '', group, resource, subresource = '', scope }: Sample['labels']): string | null {
  const long =
    /^(?:WATCH|CONNECT|PROXY)/.test(verb) || /^(?:log|exec|attach|portforward|proxy)$/.test(subresource);
  if (!resource || long) return null;
  const name = `${resource}${group ? `.${group}` : ''}${subresource && `/${subresource}`}`;
  // The deletion of a whole collection is told apart only by its scope.
  return `${verb === 'DELETE' && scope !== 'resource' ? 'DELETECOLLECTION' : verb} ${name}`;
}

/** A refused eviction is a PodDisruptionBudget at work, as in every drain. */
function isFailure({ code = '', subresource }: Sample['labels']): boolean {
  return code.startsWith('5') || (code === '429' && subresource !== 'eviction');
}

export const trafficMapping: Mapping = {
  server: 'apiserver',
  families,
  by: ['verb', 'group', 'resource', 'subresource', 'scope', 'code', 'execute'],
  edges: { [durations]: [1, 5, 30], [parts.etcd]: [], [parts.queue]: [], [parts.admission]: [] },
  map: (samples) => {
    const page = new Metrics<(typeof families)[number]>(samples);
    const blank = (): Tally => ({ count: 0, seconds: 0, slow: 0, failed: {} });
    const all = blank();
    const groups = new Map<string, Tally>();
    const each = (series: Sample[], add: (tally: Tally, sample: Sample, group: string) => void): void => {
      for (const sample of series) {
        const key = groupOf(sample.labels);
        if (key === null) continue;
        const tally = groups.get(key) ?? blank();
        groups.set(key, tally);
        for (const one of [all, tally]) add(one, sample, key);
      }
    };
    const [totals, buckets] = [page.series('apiserver_request_total'), page.series(`${durations}_bucket`)];
    if (totals.length === 0) return { 'apiserver-requests': null };

    each(totals, (tally, { labels, value }) => {
      const { code = '' } = labels;
      tally.count += value;
      if (isFailure(labels)) tally.failed[code] = (tally.failed[code] ?? 0) + value;
    });
    each(page.series(`${durations}_sum`), (tally, { value }) => (tally.seconds += value));
    const limitOf = ({ labels }: Sample, group: string): number =>
      limitSeconds({ ...labels, verb: group.slice(0, group.indexOf(' ')) });
    // A scrape config may drop buckets. Without that of its limit, no request is known to be slow.
    const edges = new Set(buckets.map(({ labels }) => Number(labels.le)));
    each(page.series(`${durations}_count`), (tally, sample, group) => {
      if (edges.has(limitOf(sample, group))) tally.slow += sample.value;
    });
    each(buckets, (tally, sample, group) => {
      if (Number(sample.labels.le) === limitOf(sample, group)) tally.slow -= sample.value;
    });

    const bad = ({ slow, failed }: Tally): number => slow + sum(Object.values(failed));
    const short = (tally: Tally): Tally => ({ ...tally, seconds: rounded(tally.seconds) });
    const troubled = [...groups].filter(([, it]) => bad(it) > 0).sort(([, a], [, b]) => bad(b) - bad(a));
    const seconds = (part: keyof typeof parts): number | null => page.sum(`${parts[part]}_sum`);
    return {
      'apiserver-requests': {
        startedAt: page.time('process_start_time_seconds'),
        all: short(all),
        groups: Object.fromEntries(troubled.slice(0, maxGroups).map(([key, it]) => [key, short(it)])),
        cut: troubled.length > maxGroups,
        ...(!edges.has(1) && { untimed: true }),
        etcdSeconds: seconds('etcd'),
        // A request that the queue turned away has no duration of which this could be a part.
        queueSeconds: page.sum(`${parts.queue}_sum`, { execute: 'true' }),
        admissionSeconds: seconds('admission'),
      },
    };
  },
};
