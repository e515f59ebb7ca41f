// The process that a soak watches: the service's own parts, with rounds back to back where `serve` has a schedule.
import { readdirSync } from 'node:fs';
import { pino } from 'pino';
import { resolveTarget } from '../../src/app/cli/target.ts';
import { History } from '../../src/outputs/history/history.ts';
import { renderMetrics } from '../../src/app/server/metrics/render.ts';
import { Watcher } from '../../src/app/server/watcher.ts';

const config = await resolveTarget({ config: process.argv[2] });
const log = pino({ level: 'error' });
const history = new History({ dataDir: config.dataDir, retentionMs: config.retention }, log);
const shared = { history, dataDir: config.dataDir, intervalMs: 3 };
const watchers = config.clusters.map((cluster) => new Watcher(cluster, shared, log));

process.on('disconnect', () => process.exit());
process.on('message', async ({ rounds, measure }) => {
  let left = rounds;
  await Promise.all(
    watchers.map(async (watcher) => {
      while (left-- > 0) await watcher.turn();
    }),
  );
  const clusters = watchers.map(({ state }) => state);
  const scrape = await renderMetrics(
    clusters.map((cluster) => ({ cluster, history: history.health, reloadFailed: false })),
  );
  if (measure) gc();
  const { heapUsed, rss } = process.memoryUsage();
  process.send({
    rounds: clusters.reduce((sum, state) => sum + state.rounds, 0),
    whole: clusters.every(
      ({ round }) => round.report.members.filter(({ state }) => state === 'up').length === 3,
    ),
    historyProblem: history.health.problem,
    heapBytes: heapUsed,
    residentBytes: rss,
    files: readdirSync('/proc/self/fd').length,
    series: scrape.match(/^planeprobe_/gm).length,
  });
});
process.send('ready');
