import type { Mapping, Sample } from '../../core/mapping.ts';
import { sum } from '../../core/numbers.ts';
import { Metrics } from '../../parse/prometheus.ts';
import type { Counts } from './observations.ts';

const durations = 'apiserver_admission_webhook_admission_duration_seconds';
// Sums and counts by name, which leaves out their many buckets.
const families = [
  durations,
  'apiserver_admission_webhook_rejection_count',
  'apiserver_admission_webhook_fail_open_count',
  'apiserver_crd_conversion_webhook_duration_seconds_sum',
  'apiserver_crd_conversion_webhook_duration_seconds_count',
  'apiserver_request_duration_seconds_sum',
  'apiserver_flowcontrol_current_executing_requests',
  'process_start_time_seconds',
] as const;
type Family = (typeof families)[number];

const writeVerbs = ['POST', 'PUT', 'PATCH', 'APPLY', 'DELETE', 'DELETECOLLECTION'];

function typeOf(labels: Sample['labels']): Counts['type'] {
  if (labels.crd_name) return 'conversion';
  return labels.type === 'admit' ? 'mutating' : 'validating';
}

function countsOf(page: Metrics<Family>): Counts[] {
  const all = new Map<string, Counts>();
  const add = (samples: Sample[], field: Exclude<keyof Counts, 'name' | 'type'>): void => {
    for (const { labels, value } of samples) {
      const name = labels.crd_name ?? labels.name;
      if (!name) continue;
      const type = typeOf(labels);
      const none = { name, type, calls: 0, seconds: null, failed: 0, failedOpen: 0, denied: 0 } as const;
      const counts: Counts = all.get(`${type} ${name}`) ?? none;
      counts[field] = (counts[field] ?? 0) + value;
      all.set(`${type} ${name}`, counts);
    }
  };
  const rejections = page.series('apiserver_admission_webhook_rejection_count');
  const failedOpen = page.series('apiserver_admission_webhook_fail_open_count');
  const conversions = 'apiserver_crd_conversion_webhook_duration_seconds';
  const calls = page.series(`${durations}_count`);
  const inTime = page.series(`${durations}_bucket`).filter(({ labels }) => Number(labels.le) === 1);
  // An answer that the API server cannot use, such as a broken patch, counts as an internal error.
  const isDenial = ({ labels }: Sample): boolean => labels.error_type === 'no_error';
  add([...page.series(`${durations}_sum`), ...page.series(`${conversions}_sum`)], 'seconds');
  add([...calls, ...page.series(`${conversions}_count`)], 'calls');
  add([...rejections.filter((it) => !isDenial(it)), ...failedOpen], 'failed');
  add(page.series(`${conversions}_count`, { succeeded: 'false' }), 'failed');
  add(failedOpen, 'failedOpen');
  add(rejections.filter(isDenial), 'denied');
  // A paste may have been cut off, or a grep may have left out the buckets.
  if (inTime.length === calls.length)
    add([...calls, ...inTime.map((it) => ({ ...it, value: -it.value }))], 'overLimit');
  return [...all.values()].map((it) => (it.calls > 0 ? it : { ...it, seconds: null }));
}

export const webhookMapping: Mapping = {
  server: 'apiserver',
  families,
  edges: { [durations]: [1] },
  by: ['name', 'crd_name', 'type', 'error_type', 'succeeded', 'verb'],
  map: (samples) => {
    const page = new Metrics<Family>(samples);
    const webhooks = countsOf(page);
    const startedAt = page.time('process_start_time_seconds');
    const executing = page.sum('apiserver_flowcontrol_current_executing_requests');
    const byVerb = page.sumBy('apiserver_request_duration_seconds_sum', 'verb');
    const timed = Object.keys(byVerb).length > 0;
    // A webhook has no series until it is called, but only a whole page shows that none was.
    if (webhooks.length === 0 && (startedAt === null || !timed)) return {};
    const writeSeconds = timed ? sum(writeVerbs.map((verb) => byVerb[verb])) : null;
    return { 'webhook-calls': { startedAt, writeSeconds, executing, webhooks } };
  },
};
