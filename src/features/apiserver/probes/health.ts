import type { KubeAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import type { Value } from '../../../core/observation.ts';
import { observe } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { timedReads } from '../../../access/timed-reads.ts';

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
    fewest: 2,
    quickMs: context.config.thresholds.slowApiReadMs / 3,
  });
}

/** Each API server at its own address, since a load balancer hides the sick one. */
export const apiServerHealth: Probe = {
  name: 'apiserver-health',
  cadence: 'round',
  applies: (config) => config.kubernetes !== undefined,
  start: () => (context) => {
    const { kube } = context.access;
    return Promise.all(
      context.topology.apiServers.flatMap(({ id, url: server }) =>
        kube && server
          ? [
              observe('apiserver-ready', { subject: id }, () => readiness(kube, server)),
              observe('apiserver-reads', { subject: id }, () => latency(context, kube, server)),
            ]
          : [],
      ),
    );
  },
};
