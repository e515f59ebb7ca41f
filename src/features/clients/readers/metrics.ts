import type { Mapping, Sample } from '../../../core/mapping.ts';
import type { Value } from '../../../core/observation.ts';
import { Metrics } from '../../../parse/prometheus.ts';

const families = [
  'process_start_time_seconds',
  'apiserver_flowcontrol_request_wait_duration_seconds_sum',
  'apiserver_flowcontrol_request_wait_duration_seconds_count',
  'apiserver_flowcontrol_rejected_requests_total',
  'apiserver_flowcontrol_current_inqueue_requests',
  'apiserver_request_duration_seconds_sum',
  'apiserver_request_duration_seconds_count',
  'apiserver_response_sizes_sum',
  'apiserver_longrunning_requests',
  'apiserver_resource_objects',
  'apiserver_storage_objects',
] as const;
type Family = (typeof families)[number];
type Load = Value<'apiserver-load'>;

export const maxWork = 100;
/** The metrics give HTTP's methods where the dump and the audit log give Kubernetes' verbs. */
const verbs: Record<string, string> = { POST: 'create', PUT: 'update', APPLY: 'patch' };

function totals(samples: Sample[], keyOf: (labels: Sample['labels']) => string): Map<string, number> {
  const sums = new Map<string, number>();
  for (const { labels, value } of samples) {
    const key = keyOf(labels);
    sums.set(key, (sums.get(key) ?? 0) + value);
  }
  return sums;
}

function levelsOf(page: Metrics<Family>): Load['levels'] {
  const byLevel = (family: Family): Map<string, number> => {
    // A client that gives up was not rejected.
    const samples = page.series(family).filter(({ labels }) => labels.reason !== 'cancelled');
    return totals(samples, (it) => it.priority_level ?? '');
  };
  const requests = byLevel('apiserver_flowcontrol_request_wait_duration_seconds_count');
  const waited = byLevel('apiserver_flowcontrol_request_wait_duration_seconds_sum');
  const waiting = byLevel('apiserver_flowcontrol_current_inqueue_requests');
  const rejected = byLevel('apiserver_flowcontrol_rejected_requests_total');
  return Object.fromEntries(
    [...new Set([...requests.keys(), ...waiting.keys(), ...rejected.keys()])].map((name) => [
      name,
      {
        requests: requests.get(name) ?? 0,
        waitSeconds: waited.get(name) ?? 0,
        rejected: rejected.get(name) ?? 0,
        waiting: waiting.get(name) ?? 0,
      },
    ]),
  );
}

function isShortCall({ labels: { resource, verb = '', subresource = '' } }: Sample): boolean {
  return Boolean(resource) && !/^(?:WATCH|CONNECT)/.test(verb) && !/^(?:log|proxy)$/.test(subresource);
}

function workKey({ verb = '', resource, subresource }: Sample['labels']): string {
  return `${verbs[verb] ?? verb.toLowerCase()} ${[resource, subresource].filter(Boolean).join('/')}`;
}

function workOf(page: Metrics<Family>): Load['work'] {
  const byWork = (family: Family): Map<string, number> =>
    totals(page.series(family).filter(isShortCall), workKey);
  const requests = byWork('apiserver_request_duration_seconds_count');
  const bytes = byWork('apiserver_response_sizes_sum');
  return Object.fromEntries(
    [...byWork('apiserver_request_duration_seconds_sum')]
      .sort(([, a], [, b]) => b - a)
      .slice(0, maxWork)
      .map(([key, seconds]) => [
        key,
        { seconds, requests: requests.get(key) ?? 0, bytes: bytes.get(key) ?? 0 },
      ]),
  );
}

function watchesOf(page: Metrics<Family>): Load['watches'] {
  const nodes = { resource: 'nodes' };
  const machines =
    page.sum('apiserver_resource_objects', nodes) ?? page.sum('apiserver_storage_objects', nodes);
  // A kubelet rightly watches each Secret and ConfigMap of its pods by name.
  const wide = page
    .series('apiserver_longrunning_requests', { verb: 'WATCH' })
    .filter(({ labels }) => labels.scope !== 'resource');
  return [...totals(wide, ({ resource = '' }) => resource)]
    .sort(([, a], [, b]) => b - a)
    .slice(0, 3)
    .map(([resource, count]) => ({ resource, count, user: null, machines: Math.max(0, machines ?? 0) }));
}

export const loadMapping: Mapping = {
  server: 'apiserver',
  families,
  by: ['priority_level', 'reason', 'verb', 'resource', 'subresource', 'scope'],
  map: (samples) => {
    const page = new Metrics<Family>(samples);
    const [levels, work, watches] = [levelsOf(page), workOf(page), watchesOf(page)];
    const found = Object.keys(levels).length + Object.keys(work).length + watches.length > 0;
    const startedAt = page.time('process_start_time_seconds');
    return { 'apiserver-load': found ? { startedAt, levels, work, watches } : null };
  },
};
