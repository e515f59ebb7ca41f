import type { KubeAccess, KubeRequest } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { pageOf } from '../../../access/reply.ts';
import { kubeProbe, unmeasured } from '../../../access/probe.ts';
import type { ProbeContext } from '../../../access/probe.ts';
import { applyMappings, edgesOf, familiesOf } from '../../../core/mapping.ts';
import type { Mapped, Mapping } from '../../../core/mapping.ts';
import { seriesKey } from '../../../core/observation.ts';
import type { Kind, Observation } from '../../../core/observation.ts';
import type { ApiServer } from '../../../core/topology.ts';
import { SampleParser } from '../../../parse/prometheus.ts';
import { lacksProcessFigures } from '../out-of-files.ts';
import { ServerPool } from './server-pool.ts';
import type { Page, ReadPage } from './server-pool.ts';

/** An empty cluster's page is 1.5 MB. One with many custom resources is 30 MB, and costs its server a second of CPU. */
const largeBytes = 5e6;
const maxBytes = 256e6;
/** While the cluster is healthy, a large page is read at no more than this rate, but at least every two minutes. */
const calmBytesPerMs = 500;
const longestPauseMs = 120_000;
/** On a slow schedule, no page is left out for a round. */
const leftOutWithinMs = 25_000;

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
function deadlineMs(
  { config: { timeout }, report, spanMs }: ProbeContext,
  id: string,
  size?: number,
): number {
  const up = report?.apiServers.some((server) => server.id === id && server.state === 'up');
  if (up && (size ?? Infinity) > largeBytes) return 3 * timeout;
  return report ? timeout : Math.max(timeout, Math.min(spanMs, 3 * timeout));
}

function mapPage(mappings: Mapping[], page: Page, { id: subject, standsFor: listed }: ApiServer): Mapped[] {
  const found = applyMappings(mappings, page.samples, subject);
  if (!found.some(({ kind }) => kind === 'apiserver-started')) {
    const isOwn = page.samples.some(({ name }) => name === 'kubernetes_build_info');
    throw new AccessError('invalid', isOwn ? lacksProcessFigures : "the metrics page is not an API server's");
  }
  if (listed) found.push({ kind: 'servers-behind', subject, value: { listed, counted: page.servers ?? 1 } });
  return found;
}

interface LastScrape {
  size?: number;
  /** A calm round does not scrape it before this. */
  dueAt: number;
  /** Nor does a sparing round leave it out after this. */
  restsUntil: number;
  succeeded: boolean;
  kinds: Kind[];
}

const neverScraped: LastScrape = { dueAt: 0, restsUntil: 0, succeeded: false, kinds: ['apiserver-started'] };

/** One scrape of each server feeds the mappings of every feature. */
export const apiServerMetrics = kubeProbe({
  name: 'apiserver-metrics',
  takesTurns: true,
  cadence: 'counters',
  start: (mappings) => {
    const own = mappings.filter(({ server }) => server === 'apiserver');
    const last = new Map<string, LastScrape>();
    const pool = new ServerPool();
    let turn = 0;
    let leftOut: ApiServer[] = [];

    /** Counters lose nothing by a pause. Some server is read in each round, so a fault of all is seen at once. */
    function dueServers({ topology, sparing, again }: ProbeContext): ApiServer[] {
      if (again) return leftOut.splice(0);
      const servers = topology.apiServers.filter(({ url }) => url);
      const mayRest = ({ id }: ApiServer): boolean => performance.now() < (last.get(id)?.restsUntil ?? 0);
      const takeTurns = sparing && servers.length > 1;
      turn += 1;
      leftOut = servers.filter((server, index) => takeTurns && (turn + index) % 2 === 0 && mayRest(server));
      return servers.filter((server) => !leftOut.includes(server));
    }

    function pageAt(kube: KubeAccess, server: ApiServer, timeoutMs: number): Promise<Page> {
      const request = { server: server.url ?? undefined, timeoutMs };
      if (server.host !== null) return read(kube, own, request);
      // Only the kubeconfig's address has no host, and it may be a balancer's.
      const readOne: ReadPage = (id, reconnect) =>
        read(kube, own, { ...request, connection: { id, reconnect } });
      return pool.read(readOne, server.standsFor ?? 1, timeoutMs);
    }

    async function scrape(
      kube: KubeAccess,
      context: ProbeContext,
      server: ApiServer,
    ): Promise<Observation[]> {
      const subject = server.id;
      const before = last.get(subject) ?? neverScraped;
      if (context.calm && performance.now() < before.dueAt) return [];
      try {
        const page = await pageAt(kube, server, deadlineMs(context, subject, before.size));
        const { size, at } = page;
        const found = mapPage(own, page, server);
        const pauseMs = size > largeBytes ? Math.min(longestPauseMs, size / calmBytesPerMs) : 0;
        // The first two come together, since one alone gives no rate.
        const dueAt = before.succeeded ? performance.now() + pauseMs : 0;
        const restsUntil = before.succeeded ? performance.now() + leftOutWithinMs : 0;
        const kinds = found.filter((it) => it.subject === subject).map(({ kind }) => kind);
        last.set(subject, { size, dueAt, restsUntil, succeeded: true, kinds });
        // It has to outlast the next one, with which it gives a rate.
        const lasting = pauseMs > 0 && { expiresAt: Date.now() + 2 * pauseMs + 60_000 };
        return found.map((it) => ({ from: at, to: at, source: '', ...it, ...lasting }));
      } catch (error) {
        last.set(subject, { ...before, dueAt: 0, restsUntil: 0, succeeded: false });
        // The values of the last page must not pass for current ones.
        return before.kinds.map((kind) => unmeasured(kind, { subject }, error));
      }
    }

    return async (kube, context) => {
      const servers = context.topology.apiServers;
      for (const id of last.keys()) if (!servers.some((server) => server.id === id)) last.delete(id);
      const pages = dueServers(context).map((server) => scrape(kube, context, server));
      // What is true of the whole cluster has just been read, and a step of a moment would spoil its trend.
      const all = (await Promise.all(pages))
        .flat()
        .filter((it) => !context.again || it.subject !== 'cluster');
      return [...new Map(all.map((it) => [seriesKey(it.kind, it.subject), it])).values()];
    };
  },
});
