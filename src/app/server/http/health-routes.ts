import type { FastifyInstance } from 'fastify';
import { metricsType, renderMetrics } from '../metrics/render.ts';
import type { Service } from '../service.ts';
import { Refusal } from './refusal.ts';

/** The routes for machines. None of them touches the disk or waits in the page queue. */
export function healthRoutes(app: FastifyInstance, service: Service): void {
  app.get('/healthz', () => 'ok\n');

  app.get('/readyz', () => {
    if (!service.ready) throw new Refusal(503, 'The first round is still running.');
    return 'ok\n';
  });

  let latest: { key: string; text: Promise<Buffer> } | undefined;
  app.get('/metrics', (_request, reply) => {
    const { reloadFailed, watchers, shared } = service;
    const history = shared.history.health;
    const clusters = watchers.map(({ state }) => state);
    // Each round changes its cluster's count, so the round itself need not be compared.
    const key = JSON.stringify([reloadFailed, history, clusters.map((state) => ({ ...state, round: null }))]);
    if (latest?.key !== key) {
      const text = renderMetrics(clusters.map((cluster) => ({ cluster, history, reloadFailed })));
      latest = { key, text: text.then((rendered) => Buffer.from(rendered)) };
    }
    void reply.type(metricsType);
    return latest.text;
  });
}
