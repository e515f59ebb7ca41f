import type { Mapping, Sample } from '../../core/mapping.ts';
import { highest } from '../../core/numbers.ts';
import { Metrics } from '../../parse/prometheus.ts';

const started = 'process_start_time_seconds';
const requests = 'etcd_request_duration_seconds';
const errors = 'etcd_request_errors_total';

export const requestsMapping: Mapping = {
  server: 'apiserver',
  families: [started, requests, errors],
  by: ['operation'],
  // With all 24, these buckets would be three quarters of what is parsed in a round.
  edges: { [requests]: [0.005, 0.025, 0.05, 0.1, 0.4, 1, 5, 15] },
  map: (samples) => {
    const ofOperation = new Map(['get', 'create', 'update', 'delete'].map((name) => [name, [] as Sample[]]));
    samples.forEach((sample) => ofOperation.get(sample.labels.operation ?? '')?.push(sample));
    const of = (...operations: string[]): Metrics<typeof requests | typeof errors> =>
      new Metrics(operations.flatMap((name) => ofOperation.get(name) ?? []));
    const reads = of('get').histogram(requests);
    const writes = of('create', 'update', 'delete').histogram(requests);
    const storing = of('create', 'update');
    const { count: tried = 0, sum: seconds = 0 } = storing.histogram(requests) ?? {};
    // The series of errors appears with the first one.
    const puts = { tried, failed: storing.sum(errors) ?? 0, seconds };
    const startedAt = new Metrics(samples).time(started);
    return { 'datastore-requests': (reads ?? writes) && { startedAt, reads, writes, puts } };
  },
};

/** From 1.28, from 1.26, and before. */
const sizes = [
  'apiserver_storage_size_bytes',
  'apiserver_storage_db_total_size_in_bytes',
  'etcd_db_total_size_in_bytes',
];

export const sizeMapping: Mapping = {
  server: 'apiserver',
  families: sizes,
  clusterWide: true,
  map: (samples) => {
    // A second etcd, for Events, has a series of its own.
    const bytes = highest(samples.filter(({ name }) => sizes.includes(name)).map(({ value }) => value));
    return { 'datastore-size': bytes && bytes > 0 ? { bytes } : null };
  },
};

const sqlFamilies = [started, 'kine_sql_time_seconds', 'kine_compact_total'] as const;

export const sqlMapping: Mapping = {
  server: 'apiserver',
  families: sqlFamilies,
  by: ['result'],
  map: (samples) => {
    const page = new Metrics<(typeof sqlFamilies)[number]>(samples);
    const statements = page.histogram('kine_sql_time_seconds');
    const { success = 0, error = 0 } = page.sumBy('kine_compact_total', 'result');
    return {
      'datastore-sql': statements && {
        startedAt: page.time(started),
        statements,
        compactions: success,
        failedCompactions: error,
      },
    };
  },
};
