import { bundleText } from '../../../sources/bundle.ts';
import { reportOf } from '../../../core/report.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { mostListed } from '../../../outputs/history/types.ts';
import { incidentsJson, listed, newestFirst } from '../../../outputs/report/incidents.ts';
import type { ListedIncident } from '../../../outputs/report/incidents.ts';
import { renderJson } from '../../../outputs/report/json.ts';
import { isoOrNull } from '../../../core/format.ts';
import type { Service } from '../service.ts';
import type { Watcher } from '../watcher.ts';
import { only, planOf, recallOf, unreadable } from './answers.ts';
import { clustersOf, countOf, timeOf } from './query.ts';
import type { AddRoute } from './queue.ts';
import { Refusal } from './refusal.ts';

/** A cluster that has no report for the time asked. */
interface Absent {
  name: string;
  reason: keyof typeof absences;
  detail: string;
  /** The nearest recorded rounds. */
  before: string | null;
  after: string | null;
}

const absences = {
  starting: 'The first round is still running.',
  'not-running': 'planeprobe was not running then, or could not write its history.',
  'not-kept': 'That time is no longer kept.',
};

function absent(
  name: string,
  reason: Absent['reason'],
  before?: number | null,
  after?: number | null,
): Absent {
  return { name, reason, detail: absences[reason], before: isoOrNull(before), after: isoOrNull(after) };
}

/** The routes for programs. */
export function jsonRoutes(json: AddRoute, service: Service): void {
  async function reportAt(
    watcher: Watcher,
    at: number | undefined,
  ): Promise<(ClusterReport & { stale: boolean }) | Absent> {
    const { name, round, stale } = watcher.state;
    if (at === undefined) return round ? { ...round.report, stale } : absent(name, 'starting');
    const recall = await recallOf(service, watcher, at);
    return recall.found
      ? { ...recall.report, stale: false }
      : absent(name, recall.reason, recall.before, recall.after);
  }

  json('/report.json', async (request, reply) => {
    const at = timeOf(request);
    const all = await Promise.all(
      clustersOf(request, service.watchers).map((watcher) => reportAt(watcher, at)),
    );
    const report = {
      ...reportOf(all.filter((each) => 'status' in each)),
      absent: all.filter((each) => 'reason' in each),
    };
    // A script that looks for a bad status must not take an empty list for good news.
    if (report.clusters.length === 0) void reply.code(at === undefined ? 503 : 404);
    return renderJson(report);
  });

  json('/incidents.json', async (request) => {
    const [now, limit] = [Date.now(), countOf(request, 'limit', mostListed) ?? 50];
    const query = { now, limit, until: timeOf(request), id: countOf(request, 'id', 1e9) };
    const all: ListedIncident[] = [];
    for (const { config } of clustersOf(request, service.watchers)) {
      const incidents = await service.shared.history.read('incidents', config.name, query);
      if (!incidents) throw unreadable(service);
      all.push(...incidents.map((incident) => listed(incident, config.name, now)));
    }
    return incidentsJson(newestFirst(all).slice(0, limit));
  });

  json('/plan.json', async (request) => {
    const watcher = only(clustersOf(request, service.watchers));
    const { round, stale } = watcher.state;
    if (!round) throw new Refusal(503, absences.starting);
    const { current, approved, problem } = await planOf(service, watcher, round.report, request);
    return `${JSON.stringify({ ...current, stale, approved, approvalProblem: problem }, null, 2)}\n`;
  });

  json('/bundle.json', async (request) => {
    const { name, round } = only(clustersOf(request, service.watchers)).state;
    const at = timeOf(request);
    if (at === undefined && !round) throw new Refusal(503, absences.starting);
    const input = at === undefined ? round?.input : await service.shared.history.read('evidence', name, at);
    if (input === undefined) throw unreadable(service);
    if (input === null) throw new Refusal(404, 'No evidence is kept for that time.');
    return bundleText(input);
  });
}
