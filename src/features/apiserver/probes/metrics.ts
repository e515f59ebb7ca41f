import type { KubeAccess, KubeRequest } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { pageOf } from '../../../access/reply.ts';
import { measured, unmeasured } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { applyMappings, edgesOf, familiesOf } from '../../../core/mapping.ts';
import type { Mapping } from '../../../core/mapping.ts';
import { seriesKey } from '../../../core/observation.ts';
import type { Kind, Observation } from '../../../core/observation.ts';
import type { ApiServer } from '../../../core/topology.ts';
import { SampleParser } from '../../../parse/prometheus.ts';
import { ServerPool } from './server-pool.ts';
import type { Page } from './server-pool.ts';

/** An empty cluster's page is 1.5 MB. One with many custom resources is 30 MB, and costs its server a second of CPU. */
const largeBytes = 5e6;
const maxBytes = 256e6;
/** While all is well, a large page is read at no more than this rate, but at least every two minutes. */
const calmBytesPerMs = 500;
const longestPauseMs = 120_000;

async function read(kube: KubeAccess, mappings: Mapping[], request: KubeRequest): Promise<Page> {
  const newParser = (): SampleParser => new SampleParser(familiesOf(mappings), edgesOf(mappings));
  let [parser, size] = [newParser(), 0];
  const sink = (): ((piece: Buffer) => void) => {
    [parser, size] = [newParser(), 0];
    return (piece) => {
      size += piece.length;
      parser.write(piece);
    };
  };
  pageOf(await kube.get('/metrics', { ...request, accept: 'text/plain', maxBytes, sink }));
  return { samples: parser.end(), size, at: Date.now() };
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

    const pool = new ServerPool();

    function pageAt(
      kube: KubeAccess,
      { url, host, standsFor = 1 }: ApiServer,
      timeoutMs: number,
    ): Promise<Page> {
      const request = { server: url ?? undefined, timeoutMs };
      if (host !== null) return read(kube, own, request);
      // Only the kubeconfig's address has no host, and it may be a balancer's.
      return pool.read(
        (id, reconnect) => read(kube, own, { ...request, connection: { id, reconnect } }),
        standsFor,
        timeoutMs,
      );
    }

    async function scrape(context: ProbeContext, server: ApiServer): Promise<Observation[]> {
      const subject = server.id;
      const { kube } = context.access;
      const known = last.get(subject);
      // The first two come together, since one alone gives no rate.
      const resting = known && known.scrapes > 1 && performance.now() < known.calmAt;
      if (!kube || (context.calm && resting)) return [];
      try {
        const page = await pageAt(kube, server, patienceMs(context, subject, known?.size));
        const { samples, size, at, servers: counted = 1 } = page;
        const found = applyMappings(own, samples, subject);
        if (!found.some(({ kind }) => kind === 'apiserver-started'))
          throw new AccessError('invalid', "the metrics page is not an API server's");
        const listed = server.standsFor;
        if (listed) found.push({ kind: 'servers-behind', subject, value: { listed, counted } });
        const pauseMs = size > largeBytes ? Math.min(longestPauseMs, size / calmBytesPerMs) : 0;
        const kinds = found.filter((it) => it.subject === subject).map(({ kind }) => kind);
        const scrapes = (known?.scrapes ?? 0) + 1;
        last.set(subject, { size, calmAt: performance.now() + pauseMs, scrapes, kinds });
        // It has to outlast the next one, with which it gives a rate.
        const lasting = pauseMs > 0 && { expiresAt: Date.now() + 2 * pauseMs + 60_000 };
        return found.map((it) => ({
          ...measured(it.kind, { subject: it.subject }, it.value, at),
          to: at,
          ...lasting,
        }));
      } catch (error) {
        if (known) known.scrapes = 0;
        // What the last page said no longer tells of now.
        return (known?.kinds ?? ['apiserver-started']).map((kind) => unmeasured(kind, { subject }, error));
      }
    }

    return async (context) => {
      const servers = context.topology.apiServers;
      for (const id of last.keys()) if (!servers.some((server) => server.id === id)) last.delete(id);
      const pages = servers.flatMap((server) => (server.url ? scrape(context, server) : []));
      const all = (await Promise.all(pages)).flat();
      return [...new Map(all.map((it) => [seriesKey(it.kind, it.subject), it])).values()];
    };
  },
};
