import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { AccessError, explain } from '../../access/failure.ts';
import { observe, type Probe } from '../../access/probe.ts';
import type { Mapping } from '../../core/mapping.ts';
import { highest } from '../../core/numbers.ts';
import type { Value } from '../../core/observation.ts';
import { Metrics } from '../../parse/prometheus.ts';

const keySet = z.object({ keys: z.array(z.object({ kid: z.string() })) });

/** Every ServiceAccount may read the keys. For other users the grant is optional. */
function absentIfDenied(error: unknown): never {
  const { reason, detail } = explain(error);
  throw reason === 'denied' ? new AccessError('absent', detail) : error;
}

async function keysOf(kube: KubeAccess, server: string): Promise<Value<'token-keys'>> {
  const path = '/openid/v1/jwks';
  const { status, body } = await kube
    .get(path, { server, accept: '*/*', maxBytes: 2 ** 20 })
    .catch(absentIfDenied);
  if (status !== 200) throw new AccessError('absent', `${path} answered with HTTP status ${status}`);
  return { ids: keySet.parse(JSON.parse(body)).keys.map(({ kid }) => kid) };
}

export const tokenKeys: Probe = {
  name: 'token-keys',
  cadence: { everyMs: 60_000 },
  applies: (config) => config.kubernetes !== undefined,
  start: () => (context) => {
    const { kube } = context.access;
    const { apiServers } = context.topology;
    const asked = apiServers.flatMap(({ id, url }) => {
      if (!kube || !url || apiServers.length === 1) return [];
      return observe('token-keys', { subject: id }, () => keysOf(kube, url));
    });
    return Promise.all(asked);
  },
};

const families = [
  'process_start_time_seconds',
  'apiserver_storage_decode_errors_total',
  'apiserver_watch_cache_resource_version',
] as const;

export const storageMapping: Mapping = {
  server: 'apiserver',
  families,
  map: (samples) => {
    const page = new Metrics<(typeof families)[number]>(samples);
    const startedAt = page.time('process_start_time_seconds');
    const errors = page
      .series('apiserver_storage_decode_errors_total')
      .map(
        ({ labels, value }) => [[labels.resource, labels.group].filter(Boolean).join('.'), value] as const,
      );
    // Events often lie in an etcd of their own.
    const caches = page
      .series('apiserver_watch_cache_resource_version')
      .filter((it) => it.labels.resource !== 'events');
    const cachedRevision = highest(caches.map(({ value }) => value));
    // A counter appears with its first error, so a page without one is a zero.
    const value = { startedAt, decodeErrors: Object.fromEntries(errors), cachedRevision };
    return { 'apiserver-storage': startedAt === null ? null : value };
  },
};
