import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { cached } from '../../../access/kube/cached.ts';
import { measured } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import { hasDirectAccess, hasEtcdAccess } from '../../../core/config/hosts.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { rowsOf } from './table.ts';

const maxJobs = 5;
const maxTimes = 12;

const status = z.object({ lastScheduleTime: z.string().nullish(), lastSuccessfulTime: z.string().nullish() });
const job = z.object({ spec: z.object({ suspend: z.boolean().nullish() }), status: status.nullish() });
const jobsSchema = z.object({ items: z.array(job) });

async function cronJobs(kube: KubeAccess): Promise<Value<'backups'>> {
  const named = (await rowsOf(kube, '/apis/batch/v1/cronjobs')).filter(
    ({ namespace, cells: [name = ''] }) => {
      // An application's own etcd has its backups in that application's namespace.
      const ours =
        namespace.includes('etcd') || (/^kube-system$|backup/.test(namespace) && name.includes('etcd'));
      return ours && /backup|snapshot/.test(name);
    },
  );
  const found = named.slice(0, maxJobs).map(async ({ namespace, cells: [name = '', schedule = ''] }) => {
    const query = new URLSearchParams({ fieldSelector: `metadata.name=${name}` }).toString();
    const path = `/apis/batch/v1/namespaces/${encodeURIComponent(namespace)}/cronjobs?${query}`;
    const [item] = (await cached(kube, path, jobsSchema)).items;
    const { lastSuccessfulTime, lastScheduleTime } = item?.status ?? {};
    if (!lastSuccessfulTime) return [];
    const hourly = /^(?:@hourly|\S+ \*(?:\/1)? \* \* \*)$/.test(schedule);
    const tried = lastScheduleTime &&
      !item?.spec.suspend && { triedAt: Date.parse(lastScheduleTime), hourly };
    return [{ where: `the CronJob ${namespace}/${name}`, times: [Date.parse(lastSuccessfulTime)], ...tried }];
  });
  return (await Promise.all(found)).flat();
}

const snapshotsSent =
  /^grpc_server_handled_total\{grpc_code="OK",grpc_method="Snapshot",[^}]*\} (?<count>\S+)$/m;

/** etcd counts the snapshots that it streams to any tool. They get a time once the count is seen to rise. */
class Streamed {
  #count: number | undefined;
  #times: number[] = [];

  note(page: string): Value<'backups'> {
    const count = Number(snapshotsSent.exec(page)?.groups?.count ?? 0);
    if (count > 0 && this.#count !== undefined && count !== this.#count) {
      this.#times = [Date.now(), ...this.#times].slice(0, maxTimes);
    }
    this.#count = count;
    return count > 0 || this.#times.length > 0
      ? [{ where: 'a snapshot that etcd sent', times: this.#times }]
      : [];
  }
}

/** Each source is optional, so one that cannot be read is no failure. The probe `master-boot` finds the files. */
export const backupsProbe: Probe = {
  name: 'backups',
  cadence: { everyMs: 600_000 },
  applies: hasDirectAccess,
  start() {
    const streamed = new Map<string, Streamed>();
    const attempt = (subject: string, reading: Promise<Value<'backups'>>): Promise<Observation[]> =>
      reading.then(
        (value) => [measured('backups', { subject }, value)],
        () => [],
      );
    return async ({ access, config, topology }) => {
      const members = topology.members.flatMap(({ id, endpoint }) => {
        if (!endpoint || !hasEtcdAccess(config)) return [];
        const counter = streamed.get(id) ?? new Streamed();
        streamed.set(id, counter);
        const page = access.metrics(`${endpoint}/metrics`, true);
        return attempt(
          id,
          page.then((text) => counter.note(text)),
        );
      });
      const jobs = access.kube ? [attempt('cluster', cronJobs(access.kube))] : [];
      return (await Promise.all([...members, ...jobs])).flat();
    };
  },
};
