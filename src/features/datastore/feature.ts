import { bytes, millis } from '../../core/format.ts';
import { each, seconds } from '../../core/metric.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Section } from '../../core/view.ts';
import type { Feature } from '../feature.ts';
import { datastoreFigures } from './figures.ts';
import { requestsMapping, sizeMapping, sqlMapping } from './mappings.ts';
import { datastoreFacts, refusedWrites, type DatastoreFacts } from './measure.ts';
import { datastoreKinds } from './observations.ts';
import { datastoreQuota, datastoreReady } from './probes.ts';
import { datastoreOutcomes, refusesWrites, slow, unavailable } from './rules.ts';

const thresholds = {
  refusedWrites: [
    3,
    'Writes in a row that the datastore refuses, over all API servers: more than one bad object',
  ],
  slowDatastoreMs: [
    100,
    "Mean time of the API server's requests for one object: etcd's own limit for a slow request",
  ],
} as const;

const requests = { at: ['etcd', 'calls'], restsOn: ['datastore-requests'] } as const;

const findings = {
  'datastore-unavailable': {
    rule: unavailable,
    at: ['etcd', 'calls'],
    impact: 'outage',
    whenCritical: 'down',
    restsOn: ['datastore-ready'],
  },
  'datastore-refuses-writes': {
    ...requests,
    rule: refusesWrites,
    impact: 'outage',
    whenCritical: 'read-only',
  },
  'datastore-slow': { ...requests, rule: slow, impact: 'latency' },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof datastoreKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    datastore: DatastoreFacts;
  }
}

function section({ datastore: { sql, sizeBytes, servers }, members }: ClusterReport): Section {
  const lines = servers.flatMap(({ subject, answers, reads, writes }) => {
    const seen = [
      answers !== null && (answers ? 'it answers' : 'it does not answer'),
      typeof reads?.meanMs === 'number' && `a read takes ${millis(reads.meanMs)}`,
      typeof writes?.meanMs === 'number' && `a write takes ${millis(writes.meanMs)}`,
    ].filter(Boolean);
    return seen.length > 0 ? `${subject}: ${seen.join(', ')}` : [];
  });
  const size = sizeBytes === null ? [] : [`its file is ${bytes(sizeBytes)}`];
  return {
    id: 'datastore',
    title: `${sql ? 'The SQL datastore' : 'etcd'}, as the API servers see it`,
    blocks: [{ bullets: members.length > 0 ? [] : [...lines, ...size] }],
  };
}

const server = each((report) => report.datastore.servers, { apiserver: ({ subject }) => subject });
const cluster = each((report) => [report.datastore], {});

/** etcd, or the SQL database in its place, as the API servers see it. It needs no access to either. */
export const datastore: Feature = {
  kinds: datastoreKinds,
  probes: [datastoreReady, datastoreQuota],
  mappings: [requestsMapping, sizeMapping, sqlMapping],
  thresholds,
  outcomes: datastoreOutcomes,
  figures: datastoreFigures,
  findings,
  summarize: (measurements) => ({ datastore: datastoreFacts(measurements) }),
  // In an idle cluster, an API server writes only its own leases, every 10 s.
  needsWindowMs: ({ members, datastore: { servers } }) =>
    members.length === 0 && refusedWrites(servers) !== null ? 12_000 : 0,
  sections: [section],
  metrics: [
    server('datastore_up', "Whether the API server's own check of its datastore passes", (it) => it.answers),
    server(
      'datastore_read_seconds',
      'Mean time in which the API server reads one object from its datastore',
      (it) => seconds(it.reads?.meanMs),
    ),
    server('datastore_write_seconds', 'Mean time in which it writes one', (it) => seconds(it.writes?.meanMs)),
    server('datastore_sql_statement_seconds', 'Mean time of a statement, where the datastore is SQL', (it) =>
      seconds(it.statements?.meanMs),
    ),
    cluster(
      'datastore_size_bytes',
      "Size of the datastore's file, as the API servers report it",
      (it) => it.sizeBytes,
    ),
  ],
};
