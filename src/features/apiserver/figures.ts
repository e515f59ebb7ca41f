// What is inside an API server.
import { flag, ofApiServers } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';
import { openFiles } from '../../core/process-figures.ts';
import { seriesOf } from '../../core/series.ts';
import { waitFigure } from './goroutines.ts';
import { aftermathMs } from './rules/restarts.ts';

const { busy, gauge, mean, rate, share } = seriesOf('apiserver');
const waiting = { at: ['apiserver', 'queue'], kind: 'latency', unit: 'ms' } as const;
const errors = { kind: 'errors', unit: 'number', floor: 0.05, limit: 0.05, decisive: true } as const;

/** Each webhook is judged by its own name. */
const builtIn = { name: /^(?!\w+Webhook$)/ };
const admissions = {
  series: 'apiserver_admission_controller_admission_duration_seconds_count',
  by: 'name',
  where: builtIn,
};

export const apiServerFigures: FigureTypes = {
  apiserver_down: {
    ...flag,
    title: 'API server down',
    says: 'it does not serve',
    at: ['apiserver', 'process'],
    from: ofApiServers(({ state }, { apiServers }) =>
      // Where none can be asked, a firewall may admit only the balancer.
      Number(state === 'unknown' ? apiServers.some((it) => it.state === 'up') : state !== 'up'),
    ),
  },
  apiserver_oom_killed: {
    ...flag,
    title: 'API server OOM-killed',
    says: 'it was OOM-killed a moment ago',
    at: ['apiserver', 'memory'],
    from: ofApiServers(({ lastRestartReason, lastRestartAt }, { observedAt }) => {
      const ageMs = Date.parse(observedAt) - Date.parse(lastRestartAt ?? '');
      return Number(lastRestartReason === 'OOMKilled' && ageMs < aftermathMs);
    }),
    warns: 'fault',
  },
  apiserver_cpu_ratio: {
    title: 'API server CPU, of one core',
    says: 'it uses {value} of a core',
    at: ['apiserver', 'cpu'],
    kind: 'use',
    unit: 'percent',
    from: busy('process_cpu_seconds_total'),
    floor: 80,
  },
  apiserver_scheduling_mean_seconds: {
    title: "API server's wait for a thread, mean",
    says: 'a goroutine waits {value} for a thread',
    at: ['apiserver', 'cpu'],
    kind: 'saturation',
    unit: 'ms',
    from: mean('go_sched_latencies_seconds'),
    floor: 5,
  },
  apiserver_collecting_ratio: {
    title: 'API server garbage collection, of one core',
    says: 'its garbage collector uses {value} of a core',
    at: ['apiserver', 'memory'],
    kind: 'saturation',
    unit: 'percent',
    from: busy('go_cpu_classes_gc_total_cpu_seconds_total'),
    floor: 40,
  },
  apiserver_open_files_ratio: openFiles('apiserver', 'API server'),
  apiserver_goroutines: {
    title: 'API server goroutines',
    says: 'it has {value} goroutines',
    at: ['apiserver', 'queue'],
    kind: 'use',
    unit: 'number',
    from: gauge('go_goroutines'),
    floor: 10_000,
  },
  apiserver_inflight_requests: {
    title: 'Requests under way',
    says: '{value} requests are under way',
    at: ['apiserver', 'queue'],
    kind: 'saturation',
    unit: 'number',
    from: gauge('apiserver_current_inflight_requests'),
    floor: 30,
  },
  apiserver_level_wait_seconds: {
    ...waiting,
    title: 'Wait in a priority level, mean',
    says: 'a request waits {value} in the priority level {part}',
    from: mean('apiserver_flowcontrol_request_wait_duration_seconds', { by: 'priority_level' }),
    floor: 50,
    limit: 'queueWaitMs',
  },
  apiserver_rejected_per_second: {
    title: 'Requests turned away with 429, a second',
    says: '{value} requests a second are turned away with 429',
    at: ['apiserver', 'queue'],
    kind: 'saturation',
    unit: 'number',
    from: rate('apiserver_request_terminations_total', { where: { code: /^429$/ } }),
    floor: 0.2,
    limit: 2,
  },
  apiserver_plugin_mean_seconds: {
    ...waiting,
    title: 'Admission plugin, mean',
    says: 'the admission plugin {part} takes {value}',
    from: mean('apiserver_admission_controller_admission_duration_seconds', {
      by: 'name',
      where: builtIn,
    }),
    floor: 50,
    limit: 500,
  },
  apiserver_cache_wait_seconds: {
    ...waiting,
    title: 'Wait for the watch cache, mean',
    says: 'a read waits {value} for the watch cache to catch up',
    from: mean('apiserver_watch_cache_read_wait_seconds'),
    floor: 200,
    limit: 1000,
  },
  apiserver_transform_errors_per_second: {
    ...errors,
    title: 'Objects that it cannot decrypt or encrypt, a second',
    says: 'it fails to decrypt or encrypt {value} objects a second',
    at: ['apiserver', 'config'],
    from: rate('apiserver_storage_transformation_operations_total', { where: { status: /^(?!OK$)/ } }),
  },
  apiserver_decode_errors_per_second: {
    ...errors,
    title: 'Objects that it cannot decode, a second',
    says: 'it fails to decode {value} stored objects a second',
    at: ['apiserver', 'data'],
    from: rate('apiserver_storage_decode_errors_total'),
    warns: 'fault',
  },
  apiserver_audit_errors_per_second: {
    ...errors,
    title: 'Audit events that it cannot write, a second',
    says: 'it fails to write {value} audit events a second',
    at: ['apiserver', 'disk'],
    from: rate('apiserver_audit_error_total', { where: { plugin: /^log$/ } }),
  },
  apiserver_requests_writing_logs: waitFigure('disk', /^(?:klog|plugin\/pkg\/audit\/log)/),
  // A wait for etcd or a webhook ends when the request is cut off. A write to a log does not.
  apiserver_stuck_requests_per_second: {
    title: 'Requests that hang on after they are cut off, a second',
    says: '{value} requests a second hang on after they are cut off, as when its audit log or its own log blocks',
    at: ['apiserver', 'disk'],
    kind: 'saturation',
    unit: 'number',
    from: rate('apiserver_request_terminations_total', {
      where: { code: /^504$/ },
      less: { series: 'apiserver_request_post_timeout_total', where: { source: /^timeout-handler$/ } },
    }),
    floor: 0.3,
    limit: 0.5,
  },
  apiserver_plugin_refusing_ratio: {
    title: 'Writes that an admission plugin refuses',
    says: 'the admission plugin {part} refuses {value} of what it checks',
    at: ['apiserver', 'config'],
    kind: 'errors',
    unit: 'percent',
    from: share({ ...admissions, where: { ...builtIn, rejected: /^true$/ } }, admissions),
    floor: 5,
    mirrors: true,
  },
  apiserver_dropped_watchers_per_second: {
    title: 'Watches that it ends because they fall behind, a second',
    says: 'it ends {value} watches a second because they fall behind',
    at: ['apiserver', 'queue'],
    kind: 'errors',
    unit: 'number',
    from: rate('apiserver_terminated_watchers_total'),
    floor: 0.3,
  },
  apiserver_cache_restarts_per_second: {
    title: 'Watch caches that start again, a second',
    says: '{value} watch caches a second start again',
    at: ['apiserver', 'queue'],
    kind: 'errors',
    unit: 'number',
    from: rate('apiserver_watch_cache_initializations_total'),
    floor: 1,
  },
  apiserver_handshake_errors_per_second: {
    title: 'Failed TLS handshakes a second',
    says: '{value} TLS handshakes a second fail',
    at: ['apiserver', 'certificate'],
    kind: 'errors',
    unit: 'number',
    from: rate('apiserver_tls_handshake_errors_total'),
    // A balancer's health checks each count as one.
    floor: 5,
  },
};
