import type { KubeAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { pageOf } from '../../../access/http.ts';
import { measured, observe } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import { apiServerFamilies, mapApiServerMetrics } from '../../../parse/apiserver-metrics.ts';
import type { ApiServerPage } from '../../../parse/apiserver-metrics.ts';
import { parseSamples } from '../../../parse/prometheus.ts';

async function scrape(kube: KubeAccess, server: string): Promise<ApiServerPage> {
  const reply = await kube.get('/metrics', { server, accept: 'text/plain', maxBytes: 64 * 2 ** 20 });
  return mapApiServerMetrics(parseSamples(pageOf(reply), apiServerFamilies));
}

export const apiServerMetrics: Probe = {
  name: 'apiserver-metrics',
  // The page is 2 MB, and 30 MB with many custom resources.
  cadence: { everyMs: 300_000 },
  applies: (config) => config.kubernetes !== undefined,
  start:
    () =>
    async ({ access: { kube }, topology }) => {
      const pages: ApiServerPage[] = [];
      const started = await Promise.all(
        topology.apiServers.flatMap(({ id, url }) =>
          kube && url
            ? observe('apiserver-started', { subject: id }, async () => {
                const page = await scrape(kube, url);
                if (!page.started)
                  throw new AccessError('invalid', "the metrics page is not an API server's");
                pages.push(page);
                return page.started;
              })
            : [],
        ),
      );
      const counts = pages.find(({ objectCounts }) => objectCounts)?.objectCounts;
      return counts ? [...started, measured('object-counts', { subject: 'cluster' }, counts)] : started;
    },
};
