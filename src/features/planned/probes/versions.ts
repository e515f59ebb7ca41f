import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { checked } from '../../../access/kube/cached.ts';
import { observe } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import type { Value } from '../../../core/observation.ts';
import { parseSamples } from '../../../parse/prometheus.ts';
import { rowsOf } from './table.ts';

type Versions = Value<'versions'>;

const versionSchema = z.object({ gitVersion: z.string() });
const timeoutMs = 20_000;

async function kubeletsOf(kube: KubeAccess): Promise<Versions['kubelets']> {
  const rows = await rowsOf(kube, '/api/v1/nodes?includeObject=None');
  const nodes = new Map(rows.map(({ cells: [node = '', , , , version = ''] }) => [version, node]));
  return [...nodes].map(([version, node]) => ({ node, version }));
}

async function deprecatedOn(kube: KubeAccess, server: string): Promise<Versions['deprecated']> {
  const { body } = await kube.get('/metrics', { server, timeoutMs, maxBytes: 2 ** 27 });
  return parseSamples(body, ['apiserver_requested_deprecated_apis']).flatMap(({ labels }) => {
    const { group, version, resource, removed_release: removedIn } = labels;
    return removedIn ? { api: [group, version, resource].filter(Boolean).join('/'), removedIn } : [];
  });
}

/** Runs only when it is asked for by name. */
export const versionsProbe: Probe = {
  name: 'versions',
  cadence: { schedule: () => '0 0 * * *', deadlineMs: 2 * timeoutMs },
  applies: () => false,
  start:
    () =>
    async ({ access: { kube }, topology }) => {
      if (!kube) return [];
      const ask = async (id: string, server: string): Promise<Omit<Versions, 'kubelets'>> => {
        const { gitVersion } = checked(versionSchema, await kube.json('/version', { server }));
        const deprecated = await deprecatedOn(kube, server).catch(() => []);
        return { apiServers: [{ id, version: gitVersion }], deprecated };
      };
      const read = async (): Promise<Versions> => {
        const asked = await Promise.allSettled(
          topology.apiServers.map(({ id, url }) => ask(id, url ?? kube.server)),
        );
        const answers = asked.flatMap((it) => (it.status === 'fulfilled' ? it.value : []));
        return {
          apiServers: answers.flatMap(({ apiServers }) => apiServers),
          kubelets: await kubeletsOf(kube).catch(() => null),
          deprecated: answers.flatMap(({ deprecated }) => deprecated),
        };
      };
      return [await observe('versions', { subject: 'cluster' }, read)];
    },
};
