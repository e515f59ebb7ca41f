import { pino } from 'pino';
import { expect, test } from 'vitest';
import { jsonRoutes } from '../../../src/app/server/http/json-routes.ts';
import { pageRoutes } from '../../../src/app/server/http/page-routes.ts';
import { queuedRoutes } from '../../../src/app/server/http/queue.ts';
import { createServer } from '../../../src/app/server/http/server.ts';
import { clusterConfig } from '../defrag/written.ts';
import { folder } from '../history/rounds.ts';
import { down, ready, withoutQuorum, type Written } from '../planned/support.ts';

/** The real routes, on one round of a written cluster. */
function get(cluster: Written, url: string) {
  const state = { name: 'prod', round: { report: cluster.report() }, stale: false, intervalMs: 15_000 };
  const history = { read: async () => null, health: { problem: null } };
  const service = { watchers: [{ config: clusterConfig(), state }], shared: { history, dataDir: folder() } };
  const app = createServer({ answersTo: () => true }, 'localhost', pino({ enabled: false }));
  const { page, json } = queuedRoutes(app);
  pageRoutes(app, page, service);
  jsonRoutes(json, service);
  return app.inject(url);
}

const lostTwo = () => withoutQuorum(ready(), 1, 3);

test.each([
  ['replace=ETCD3&login=ops', down(ready(), 3), 'ready', '--replace ETCD3 --login ops'],
  ['replace=master-02', down(ready(), 3), 'blocked', 'etcd3 is down'],
  ['restore=true', lostTwo(), 'blocked', '--lost master-01,master-03'],
  ['restore=1&lost=master-01,+master-03', lostTwo(), 'ready', '--restore --lost master-01,master-03'],
  ['restore=yes&snapshot=/b/s.db', ready(), 'blocked', 'add --roll-back'],
  ['restore=true&snapshot=/b/s.db&roll-back=true&from=etcd2', ready(), 'ready', 'is restored on master-02'],
])('/plan?%s', async (query, cluster, status, words) => {
  const page = await get(cluster, `/plan?${query}`);
  expect([page.statusCode, page.body]).toEqual([200, expect.stringContaining(words)]);
  expect(page.body.includes('ssh ')).toBe(status === 'ready');
  expect((await get(cluster, `/plan.json?${query}`)).json()).toMatchObject({ status });
});

test.each([
  ['replace=master-9', 'is not a master'],
  ['replace=master-01&restore=true', 'not both'],
  ['snapshot=/b/s.db&roll-back=true', 'only for a plan to restore'],
  ['restore=true&roll-back=true', 'name the snapshot'],
  ['restore=true&snapshot=s.db', 'full path'],
  ['restore=master-01', 'is true or false'],
])('/plan?%s is refused', async (query, words) => {
  const { statusCode, body } = await get(ready(), `/plan?${query}`);
  expect([statusCode, body]).toEqual([400, expect.stringContaining(words)]);
});
