import { diskLatency, increase, restarted, steps } from '../../core/counters.ts';
import type { DiskLatency } from '../../core/facts.ts';
import { sum } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import type { Measurements } from '../../core/rule.ts';
import { apiServerLabel } from '../../core/topology.ts';

/** What one API server says of its datastore. Null means not measured. */
export interface DatastoreView {
  id: string;
  subject: string;
  answers: boolean | null;
  problem: string | null;
  reads: DiskLatency | null;
  writes: DiskLatency | null;
  /** Writes refused since the last one that was taken. 0 if some once failed, and none was tried in the window. */
  refusedWrites: number | null;
  /** Whether its latest writes were taken. */
  takesWrites: boolean;
  /** Only where the datastore is an SQL database. */
  statements: DiskLatency | null;
  /** Those that failed, unless one has succeeded since. */
  failedCompactions: number | null;
}

export interface DatastoreFacts {
  sql: boolean;
  sizeBytes: number | null;
  servers: DatastoreView[];
}

/** What a server does while it starts is not how its datastore serves. */
function ofOneProcess<T extends Measured<'datastore-requests' | 'datastore-sql'>>(samples: T[]): T[] {
  return samples.filter(({ value }) => !restarted(value, samples.at(-1)?.value ?? value));
}

/** kine compacts every five minutes, so the window alone would mostly see no attempt. */
function failedCompactions(samples: Measured<'datastore-sql'>[]): number | null {
  const last = samples.at(-1)?.value;
  if (!last) return null;
  if (last.compactions === 0) return last.failedCompactions;
  const succeeded = steps(samples).findLastIndex(
    ([before, after]) => after.value.compactions > before.value.compactions,
  );
  return increase(samples.slice(succeeded + 1), (value) => value.failedCompactions)?.amount ?? 0;
}

/** A write that takes longer than this to fail has timed out. */
const refusalSeconds = 1;

function writesOf(
  samples: Measured<'datastore-requests'>[],
): Pick<DatastoreView, 'refusedWrites' | 'takesWrites'> {
  let refused = 0;
  for (const step of steps(samples).reverse()) {
    const grown = (key: 'tried' | 'failed' | 'seconds'): number =>
      increase(step, ({ puts }) => puts?.[key])?.amount ?? 0;
    const [tried, failed] = [grown('tried'), grown('failed')];
    // The two counters are not read at the same instant.
    if (failed < 0.9 * tried || grown('seconds') > refusalSeconds * tried)
      return { refusedWrites: refused || null, takesWrites: refused === 0 && failed < 0.9 * tried };
    refused += failed;
  }
  return { refusedWrites: samples.at(-1)?.value.puts?.failed ? refused : null, takesWrites: false };
}

export function viewsOf({ evidence, topology, limits }: Measurements, spanMs: number): DatastoreView[] {
  return topology.apiServers.map((server) => {
    const { id } = server;
    const check = evidence.value('datastore-ready', id);
    // /readyz names the check too, and needs no permission.
    const isNamed = evidence.value('apiserver-ready', id)?.failing.some((name) => name.startsWith('etcd'));
    const problem = check?.failure ?? (isNamed ? '/readyz names etcd as failing' : null);
    const requests = ofOneProcess(evidence.samples('datastore-requests', id, spanMs));
    const sql = ofOneProcess(evidence.samples('datastore-sql', id, spanMs));
    return {
      id,
      subject: apiServerLabel(topology, server),
      answers: (check ?? problem) ? problem === null : null,
      problem,
      reads: diskLatency(requests, (value) => value.reads, limits.slowDatastoreMs),
      writes: diskLatency(requests, (value) => value.writes, limits.slowDatastoreMs),
      ...writesOf(requests),
      statements: diskLatency(sql, (value) => value.statements, limits.slowDatastoreMs),
      failedCompactions: failedCompactions(ofOneProcess(evidence.recent('datastore-sql', id, Infinity))),
    };
  });
}

/** Null while any API server's writes are taken, or none has ever failed. */
export function refusedWrites(views: DatastoreView[]): number | null {
  const counts = views.flatMap((view) => view.refusedWrites ?? []);
  return counts.length === 0 || views.some(({ takesWrites }) => takesWrites) ? null : sum(counts);
}

export function datastoreFacts(measurements: Measurements): DatastoreFacts {
  const { evidence, windowMs } = measurements;
  return {
    sql: evidence.each('datastore-sql').length > 0,
    sizeBytes: evidence.value('datastore-size', 'cluster')?.bytes ?? null,
    servers: viewsOf(measurements, windowMs),
  };
}
