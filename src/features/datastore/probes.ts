import type { KubeAccess } from '../../access/access.ts';
import { explain } from '../../access/failure.ts';
import { pageOf } from '../../access/reply.ts';
import { listEtcdPods } from '../../access/kube/list-etcd-pods.ts';
import { observe, type Probe, type ProbeContext } from '../../access/probe.ts';
import { hasEtcdAccess } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { lowest } from '../../core/numbers.ts';
import type { Observation, Value } from '../../core/observation.ts';

/** The default of the API server's --etcd-readycheck-timeout: it answers only after this, if etcd hangs. */
const checkMs = 2000;

/** Asking etcd itself is better, wherever that is possible. */
function applies(config: ClusterConfig): boolean {
  return config.kubernetes !== undefined && !hasEtcdAccess(config);
}

async function check(kube: KubeAccess, server: string, timeoutMs: number): Promise<Value<'datastore-ready'>> {
  const reply = await kube.get('/readyz/etcd', { server, timeoutMs, maxBytes: 2 ** 16 });
  // Any other 5xx is a proxy's, and says nothing about etcd.
  const failure = /^internal server error: (?<why>.{1,200})/.exec(reply.body)?.groups?.why;
  if (failure === undefined) pageOf(reply);
  return { failure: failure ?? null };
}

function readHangs(kube: KubeAccess, server: string): Promise<boolean> {
  return kube.get('/api/v1/namespaces/default', { server, timeoutMs: checkMs + 300 }).then(
    ({ status }) => status >= 500,
    (error: unknown) => explain(error).reason === 'timeout',
  );
}

/**
 * The server runs its check at most four times a second, and in between repeats the last result. So just after etcd
 * has stopped, the check passes although reads hang. By the time that a read has timed out, a check that anybody
 * began before it has ended. The first check may have begun none, so it takes up to two reads.
 */
async function confirmedCheck(
  kube: KubeAccess,
  server: string,
  timeoutMs: number,
): Promise<Value<'datastore-ready'>> {
  let result = await check(kube, server, timeoutMs);
  for (let reads = 0; reads < 2 && result.failure === null && (await readHangs(kube, server)); reads++)
    result = await check(kube, server, timeoutMs);
  return result;
}

function askEachServer({ access: { kube }, config, topology }: ProbeContext): Promise<Observation[]> {
  const asked = topology.apiServers.flatMap(({ id, url }) => {
    if (!kube || !url) return [];
    return observe('datastore-ready', { subject: id }, () =>
      confirmedCheck(kube, url, config.timeout + checkMs),
    );
  });
  return Promise.all(asked);
}

async function readQuota({ access: { kube } }: ProbeContext): Promise<Observation[]> {
  if (!kube) return [];
  const quota = await observe('datastore-quota', { subject: 'cluster' }, async () => ({
    bytes: lowest((await listEtcdPods(kube)).map(({ quotaBytes }) => quotaBytes)),
  }));
  return [quota];
}

export const datastoreReady: Probe = {
  name: 'datastore-ready',
  cadence: 'round',
  applies,
  start: () => askEachServer,
};

export const datastoreQuota: Probe = {
  name: 'datastore-quota',
  cadence: { everyMs: 300_000 },
  applies,
  start: () => readQuota,
};
