import { AccessError } from '../../../access/failure.ts';
import { pageOf } from '../../../access/http.ts';
import { MetricsPage } from '../../../parse/prometheus.ts';
import { measured, observe } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';

/** `apiserver_resource_objects`, with the group as a label of its own, replaces the other from 1.34. */
function objectCounts(page: MetricsPage): Record<string, number> {
  const newer = page.all('apiserver_resource_objects');
  const samples = newer.length > 0 ? newer : page.all('apiserver_storage_objects');
  const largest = samples.filter(({ value }) => value > 0).sort((a, b) => b.value - a.value);
  return Object.fromEntries(
    largest
      .slice(0, 10)
      .map(({ labels, value }) => [[labels.resource, labels.group].filter(Boolean).join('.'), value]),
  );
}

export const apiServerMetrics: Probe = {
  name: 'apiserver-metrics',
  // The page is some 2 MB.
  cadence: { everyMs: 300_000 },
  applies: (config) => config.kubernetes !== undefined,
  start:
    () =>
    async ({ access: { kube }, topology }) => {
      let counts: Record<string, number> = {};
      const started = await Promise.all(
        topology.apiServers.flatMap(({ id, url: server }) =>
          kube && server
            ? observe('apiserver-started', { subject: id }, async () => {
                const reply = await kube.get('/metrics', {
                  server,
                  accept: 'text/plain',
                  maxBytes: 32 * 2 ** 20,
                });
                const page = new MetricsPage(pageOf(reply), [
                  'process_(?:start_time|resident)',
                  'apiserver_(?:storage|resource)_objects',
                ]);
                const startedAt = page.processStartedAt;
                if (startedAt === null)
                  throw new AccessError('invalid', "the metrics page is not an API server's");
                if (Object.keys(counts).length === 0) counts = objectCounts(page);
                return { startedAt, residentBytes: page.value('process_resident_memory_bytes') };
              })
            : [],
        ),
      );
      const counted = Object.keys(counts).length > 0;
      return counted ? [...started, measured('object-counts', { subject: 'cluster' }, counts)] : started;
    },
};
