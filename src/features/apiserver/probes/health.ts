import type { KubeAccess } from '../../../access/access.ts';
import { AccessError, withDeadline } from '../../../access/failure.ts';
import type { Value } from '../../../core/observation.ts';
import { kubeProbe, observe } from '../../../access/probe.ts';
import type { ProbeContext } from '../../../access/probe.ts';
import { timedReads } from '../../../access/timed-reads.ts';

const quickReadsMs = 100;

async function readiness(kube: KubeAccess, server: string): Promise<Value<'apiserver-ready'>> {
  const { status, body } = await kube.get('/readyz', { server, maxBytes: 2 ** 20 });
  if (status !== 200 && status < 500)
    throw new AccessError('failed', `/readyz answered with HTTP status ${status}`);
  const failing = [...body.matchAll(/\[-\](?<check>[\w/.-]{1,80})/g)].flatMap(
    ({ groups }) => groups?.check ?? [],
  );
  return { ready: status === 200, failing: failing.slice(0, 10) };
}

function latency(context: ProbeContext, kube: KubeAccess, server: string): Promise<Value<'apiserver-reads'>> {
  return timedReads(context, {
    // Without a resourceVersion, this goes through to etcd.
    read: (onSend) => kube.json('/api/v1/namespaces/default', { server, maxBytes: 2 ** 20, onSend }),
    greet: () => kube.get('/version', { server }),
    everyMs: 500,
    // The pulse makes the same read between rounds.
    fewest: context.sparing ? 1 : 2,
    quickMs: context.config.thresholds.slowApiReadMs / 3,
  });
}

/** Each API server at its own address, since a load balancer hides the faulty one. */
export const apiServerHealth = kubeProbe({
  name: 'apiserver-health',
  timed: true,
  cadence: 'round',
  start: () => async (kube, context) => {
    const perServer = context.topology.apiServers.flatMap(({ id: subject, url: server }) => {
      if (!server) return [];
      const reads = observe('apiserver-reads', { subject }, () => latency(context, kube, server));
      // /readyz makes the server work, so it waits for reads that are quick.
      const readsDone = context.calm ? withDeadline(quickReadsMs, () => reads) : Promise.resolve();
      const ready = readsDone
        .catch(() => undefined)
        .then(() => observe('apiserver-ready', { subject }, () => readiness(kube, server)));
      return [ready, reads];
    });
    return Promise.all(perServer);
  },
});
