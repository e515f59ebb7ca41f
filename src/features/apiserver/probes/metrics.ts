import type { KubeAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { pageOf } from '../../../access/http.ts';
import { measured, unmeasured } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { applyMappings, edgesOf, familiesOf } from '../../../core/mapping.ts';
import type { Mapping, Sample } from '../../../core/mapping.ts';
import { seriesKey } from '../../../core/observation.ts';
import type { Kind, Observation } from '../../../core/observation.ts';
import { SampleParser } from '../../../parse/prometheus.ts';

/** An empty cluster's page is 1.5 MB. One with many custom resources is 30 MB, and costs its server a second of CPU. */
const largeBytes = 5e6;
const maxBytes = 256e6;
/** While all is well, a large page is read at no more than this rate, but at least every two minutes. */
const calmBytesPerMs = 500;
const longestPauseMs = 120_000;

interface Page {
  samples: Sample[];
  size: number;
}

async function read(kube: KubeAccess, server: string, mappings: Mapping[], timeoutMs: number): Promise<Page> {
  const newParser = (): SampleParser => new SampleParser(familiesOf(mappings), edgesOf(mappings));
  let [parser, size] = [newParser(), 0];
  const sink = (): ((text: string) => void) => {
    [parser, size] = [newParser(), 0];
    return (text) => {
      size += text.length;
      parser.write(text);
    };
  };
  pageOf(await kube.get('/metrics', { server, accept: 'text/plain', maxBytes, timeoutMs, sink }));
  return { samples: parser.end(), size };
}

/** A page that is or may be large gets longer than other calls, unless its server is silent anyway. */
function patienceMs(
  { config: { timeout }, report, spanMs }: ProbeContext,
  id: string,
  size?: number,
): number {
  const up = report?.apiServers.some((server) => server.id === id && server.state === 'up');
  if (up && (size ?? Infinity) > largeBytes) return 3 * timeout;
  return report ? timeout : Math.max(timeout, Math.min(spanMs, 3 * timeout));
}

/** One scrape of each server feeds the mappings of every feature. */
export const apiServerMetrics: Probe = {
  name: 'apiserver-metrics',
  cadence: 'counters',
  applies: (config) => config.kubernetes !== undefined,
  start: (mappings) => {
    const own = mappings.filter(({ server }) => server === 'apiserver');
    const last = new Map<string, { size: number; calmAt: number; scrapes: number; kinds: Kind[] }>();

    async function scrape(context: ProbeContext, subject: string, url: string): Promise<Observation[]> {
      const { kube } = context.access;
      const known = last.get(subject);
      // The first two come together, since one alone gives no rate.
      const resting = known && known.scrapes > 1 && performance.now() < known.calmAt;
      if (!kube || (context.calm && resting)) return [];
      try {
        const { samples, size } = await read(kube, url, own, patienceMs(context, subject, known?.size));
        const found = applyMappings(own, samples, subject);
        if (!found.some(({ kind }) => kind === 'apiserver-started'))
          throw new AccessError('invalid', "the metrics page is not an API server's");
        const pauseMs = size > largeBytes ? Math.min(longestPauseMs, size / calmBytesPerMs) : 0;
        const kinds = found.filter((it) => it.subject === subject).map(({ kind }) => kind);
        const scrapes = (known?.scrapes ?? 0) + 1;
        last.set(subject, { size, calmAt: performance.now() + pauseMs, scrapes, kinds });
        // It has to outlast the next one, with which it gives a rate.
        const lasting = pauseMs > 0 && { expiresAt: Date.now() + 2 * pauseMs + 60_000 };
        return found.map((it) => ({ ...measured(it.kind, { subject: it.subject }, it.value), ...lasting }));
      } catch (error) {
        if (known) known.scrapes = 0;
        // What the last page said no longer tells of now.
        return (known?.kinds ?? ['apiserver-started']).map((kind) => unmeasured(kind, { subject }, error));
      }
    }

    return async (context) => {
      const servers = context.topology.apiServers;
      for (const id of last.keys()) if (!servers.some((server) => server.id === id)) last.delete(id);
      const pages = servers.flatMap(({ id, url }) => (url ? scrape(context, id, url) : []));
      const all = (await Promise.all(pages)).flat();
      return [...new Map(all.map((it) => [seriesKey(it.kind, it.subject), it])).values()];
    };
  },
};
