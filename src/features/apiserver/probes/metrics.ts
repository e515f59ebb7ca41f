import type { KubeAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { pageOf } from '../../../access/http.ts';
import { measured, unmeasured } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import { applyMappings, familiesOf } from '../../../core/mapping.ts';
import type { Mapping } from '../../../core/mapping.ts';
import { seriesKey } from '../../../core/observation.ts';
import type { Observation } from '../../../core/observation.ts';
import { parseSamples } from '../../../parse/prometheus.ts';

async function scrape(
  kube: KubeAccess,
  server: string,
  subject: string,
  mappings: Mapping[],
): Promise<Observation[]> {
  try {
    const reply = await kube.get('/metrics', { server, accept: 'text/plain', maxBytes: 64 * 2 ** 20 });
    const found = applyMappings(mappings, parseSamples(pageOf(reply), familiesOf(mappings)), subject);
    if (!found.some(({ kind }) => kind === 'apiserver-started'))
      throw new AccessError('invalid', "the metrics page is not an API server's");
    return found.map((it) => measured(it.kind, { subject: it.subject }, it.value));
  } catch (error) {
    return [unmeasured('apiserver-started', { subject }, error)];
  }
}

/** One scrape of each server feeds the mappings of every feature. */
export const apiServerMetrics: Probe = {
  name: 'apiserver-metrics',
  cadence: 'counters',
  applies: (config) => config.kubernetes !== undefined,
  start: (mappings) => {
    const own = mappings.filter(({ server }) => server === 'apiserver');
    return async ({ access: { kube }, topology }) => {
      const pages = topology.apiServers.flatMap(({ id, url }) =>
        kube && url ? scrape(kube, url, id, own) : [],
      );
      const all = (await Promise.all(pages)).flat();
      return [...new Map(all.map((it) => [seriesKey(it.kind, it.subject), it])).values()];
    };
  },
};
