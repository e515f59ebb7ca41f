import { kubeProbe } from '../../access/probe.ts';
import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { explain } from '../../access/failure.ts';
import { cached } from '../../access/kube/cached.ts';
import { Occasional } from '../../access/occasional.ts';
import { OptionalReads } from '../../access/optional.ts';
import type { Value } from '../../core/observation.ts';
import { aggregatedOf, apiServiceObject, groupOf } from './objects.ts';

const apiServiceList = z.object({ items: z.array(apiServiceObject).nullable() });
// The label leaves out the API server's own, of which there is one for each version of each group of CRDs.
const listPath =
  '/apis/apiregistration.k8s.io/v1/apiservices?labelSelector=!kube-aggregator.kubernetes.io%2Fautomanaged';

const mostTried = 5;
const discoveryPace = { everyMs: 60_000, holdsMs: 120_000 };

/** The API server does not time what it passes on, so only a request shows whether clients wait for it. */
async function tryDiscovery(
  kube: KubeAccess,
  server: string,
  name: string,
): Promise<Value<'apiservice-discovery'>> {
  const [version = ''] = name.split('.');
  let sentAt = performance.now();
  const onSend = (): void => void (sentAt = performance.now());
  const path = `/apis/${encodeURIComponent(groupOf(name))}/${encodeURIComponent(version)}`;
  const error = await kube.get(path, { server, onSend, maxBytes: 2 ** 22 }).then(
    ({ status }) => (status === 200 ? null : `HTTP status ${status}`),
    (thrown: unknown) => {
      // Any other failure is the API server's, and other probes report it.
      if (explain(thrown).reason !== 'timeout') throw thrown;
      return 'no answer';
    },
  );
  return { ms: Math.round(performance.now() - sentAt), error };
}

/** The metrics show in every round which are down. This adds why, and reads rarely while none is. */
export const apiServices = kubeProbe({
  name: 'apiservices',
  // In `check`, the second run follows up on what the first showed.
  cadence: 'counters',
  start: () => {
    const reads = new Occasional();
    const discoveries = new OptionalReads();
    return async (kube, { report, topology }) => {
      const down = (report?.apiServices ?? []).filter(({ available }) => !available).map(({ name }) => name);
      const listing = reads.observe('apiservices', 'list', down.length > 0, async () =>
        ((await cached(kube, listPath, apiServiceList)).items ?? []).flatMap(aggregatedOf),
      );
      const tries = down
        .slice(0, mostTried)
        .flatMap((peer) =>
          topology.apiServers.flatMap(({ id: subject, url }) =>
            url
              ? discoveries.observe('apiservice-discovery', { subject, peer }, discoveryPace, () =>
                  tryDiscovery(kube, url, peer),
                )
              : [],
          ),
        );
      return (await Promise.all([listing, ...tries])).flat();
    };
  },
});
