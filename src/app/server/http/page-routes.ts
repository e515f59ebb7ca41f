import type { FastifyInstance, FastifyRequest } from 'fastify';
import { iso } from '../../../core/format.ts';
import type { ClusterReport } from '../../../core/report.ts';
import {
  overviewPage,
  planListPage,
  planPage,
  playbookListPage,
  playbookPage,
  recallPage,
  reportPage,
  startingPage,
} from '../../../outputs/report/html/pages.ts';
import type { Live } from '../../../outputs/report/html/pages.ts';
import { incidentFile, incidentFileName, incidentPage } from '../../../outputs/report/html/incident.ts';
import type { Listed } from '../../../outputs/report/html/overview.ts';
import { planHint } from '../../../outputs/report/html/plan.ts';
import type { Service } from '../service.ts';
import type { Watcher } from '../watcher.ts';
import { only, planOf, recallOf, unreadable } from './answers.ts';
import { clustersOf, countOf, playbookQueryOf, rangeOf, switchOf, timeOf } from './query.ts';
import type { AddRoute } from './queue.ts';
import { Refusal } from './refusal.ts';

/** The routes for people. Redirects are relative, so that they work below a reverse proxy's path. */
export function pageRoutes(app: FastifyInstance, page: AddRoute, service: Service): void {
  const liveOf = ({ state }: Watcher): Live => ({
    now: Date.now(),
    stale: state.stale,
    intervalMs: state.intervalMs,
    fleet: service.watchers.length > 1,
    historyProblem: service.shared.history.health.problem,
  });

  const listed = (request: FastifyRequest): Promise<Listed[]> =>
    Promise.all(
      service.watchers.map(async (watcher) => {
        const { name, round, stale } = watcher.state;
        const plan = round && (await planOf(service, watcher, round.report, request));
        return { name, report: round?.report ?? null, stale, planHint: plan && planHint(plan) };
      }),
    );

  /** A playbook is still of use when history cannot fill it in. */
  async function reportAt(watcher: Watcher, at: number | undefined): Promise<ClusterReport | undefined> {
    if (at === undefined) return watcher.state.round?.report;
    const recall = await recallOf(service, watcher, at).catch(() => undefined);
    return recall?.found ? recall.report : undefined;
  }

  app.get('/', (request, reply) =>
    reply.redirect(`report${URL.parse(request.url, 'http://host')?.search ?? ''}`),
  );

  page('/report', async (request, reply) => {
    const watchers = clustersOf(request, service.watchers);
    const [at, range = '1h'] = [timeOf(request), rangeOf(request)];
    const { history, intervalMs } = service.shared;
    if (watchers.length > 1 && at === undefined) return overviewPage(await listed(request), intervalMs);

    const watcher = only(watchers);
    const { name, round } = watcher.state;
    const live = liveOf(watcher);
    if (at !== undefined) {
      const recall = await recallOf(service, watcher, at);
      if (!recall.found) void reply.code(404);
      // The charts go a little beyond the moment, to show how it went on.
      const view = await history.read('view', name, range, Math.min(live.now, at + 900_000));
      return recallPage(name, at, recall, view ?? null, live);
    }
    if (!round) return startingPage(name, live);
    const [view, plan] = await Promise.all([
      history.read('view', name, range, live.now),
      planOf(service, watcher, round.report, request),
    ]);
    return reportPage(round.report, view ?? null, plan, live);
  });

  page('/incident', async (request, reply) => {
    const { name } = only(clustersOf(request, service.watchers)).config;
    const [id, download, now] = [countOf(request, 'id', 1e9), switchOf(request, 'download'), Date.now()];
    if (id === undefined)
      throw new Refusal(400, 'Name one incident with ?id=NUMBER. /incidents.json lists them.');
    const detail = await service.shared.history.read('incident', name, id, now);
    if (detail === undefined) throw unreadable(service);
    if (detail === null) throw new Refusal(404, 'There is no such incident. It may have expired.');
    if (!download) return incidentPage(name, detail, now, service.shared.intervalMs);
    void reply.header(
      'content-disposition',
      `attachment; filename="${incidentFileName(name, detail.incident)}"`,
    );
    return incidentFile(name, detail, now);
  });

  page('/plan', async (request) => {
    const watchers = clustersOf(request, service.watchers);
    if (watchers.length > 1) return planListPage(await listed(request), service.shared.intervalMs);
    const watcher = only(watchers);
    const { name, round } = watcher.state;
    const live = liveOf(watcher);
    return round
      ? planPage(await planOf(service, watcher, round.report, request), live, round.report)
      : startingPage(name, live);
  });

  app.get('/playbooks', (request, reply) =>
    reply.redirect(`playbooks/${URL.parse(request.url, 'http://host')?.search ?? ''}`),
  );
  page('/playbooks/:id', async (request) => {
    const { id } = request.params as { id: string };
    const { search, ...asked } = playbookQueryOf(request);
    if (id === '') return playbookListPage(search, asked);
    const [watcher, another] = clustersOf(request, service.watchers);
    const at = timeOf(request);
    const report = watcher && !another ? await reportAt(watcher, at) : undefined;
    const text = playbookPage(id, { ...asked, at: at === undefined ? at : iso(at) }, report);
    if (text === undefined) throw new Refusal(404, 'There is no such playbook. /playbooks/ lists them.');
    return text;
  });
}
