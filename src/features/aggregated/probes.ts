import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { explain } from '../../access/failure.ts';
import { cached } from '../../access/kube/cached.ts';
import { Occasional } from '../../access/occasional.ts';
import { measured } from '../../access/probe.ts';
import type { Probe } from '../../access/probe.ts';
import type { Observation } from '../../core/observation.ts';
import { aggregatedOf, apiServiceObject, groupOf } from './objects.ts';

const apiServiceList = z.object({ items: z.array(apiServiceObject).nullable() });
// The label leaves out the API server's own, of which there is one for each version of each group of CRDs.
const listPath =
  '/apis/apiregistration.k8s.io/v1/apiservices?labelSelector=!kube-aggregator.kubernetes.io%2Fautomanaged';

const mostTried = 5;
const tryEveryMs = 60_000;

/** The API server keeps no times for what it hands on, so only a request shows whether clients wait for it. */
async function tryDiscovery(
  kube: KubeAccess,
  server: string,
  subject: string,
  name: string,
): Promise<Observation[]> {
  const [version = ''] = name.split('.');
  let sentAt = performance.now();
  const onSend = (): void => void (sentAt = performance.now());
  const path = `/apis/${encodeURIComponent(groupOf(name))}/${encodeURIComponent(version)}`;
  const error = await kube.get(path, { server, onSend, maxBytes: 2 ** 22 }).then(
    ({ status }) => (status === 200 ? null : `HTTP status ${status}`),
    // Any other failure is the API server's, and other probes tell of it.
    (thrown: unknown) => (explain(thrown).reason === 'timeout' ? 'no answer' : undefined),
  );
  if (error === undefined) return [];
  const found = measured(
    'apiservice-discovery',
    { subject, peer: name },
    { ms: Math.round(performance.now() - sentAt), error },
  );
  return [{ ...found, expiresAt: found.to + 2 * tryEveryMs }];
}

/** The metrics show in every round which are down. This adds why, and reads rarely while none is. */
export const apiServices: Probe = {
  name: 'apiservices',
  // In `check`, the second run follows up on what the first showed.
  cadence: 'counters',
  applies: (config) => config.kubernetes !== undefined,
  start: () => {
    const reads = new Occasional();
    let tried = { names: '', at: -Infinity };
    return async ({ access: { kube }, report, topology }) => {
      if (!kube) return [];
      const down = (report?.apiServices ?? []).filter(({ available }) => !available).map(({ name }) => name);
      const listing = reads.observe('apiservices', 'list', down.length > 0, async () =>
        ((await cached(kube, listPath, apiServiceList)).items ?? []).flatMap(aggregatedOf),
      );
      const due = down.join() !== tried.names || performance.now() - tried.at >= tryEveryMs;
      if (due) tried = { names: down.join(), at: performance.now() };
      const tries = (due ? down.slice(0, mostTried) : []).flatMap((name) =>
        topology.apiServers.flatMap(({ id, url }) => (url ? tryDiscovery(kube, url, id, name) : [])),
      );
      return (await Promise.all([listing, ...tries])).flat();
    };
  },
};
