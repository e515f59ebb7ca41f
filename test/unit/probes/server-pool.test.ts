import { expect, test } from 'vitest';
import { ServerPool } from '../../../src/features/apiserver/probes/server-pool.ts';
import { now, server, writtenCluster } from '../../support/cluster.ts';

/** Servers with long and different pasts, behind a balancer that picks by `choose` for each new connection. */
function world(choose: (made: number) => number, { perRequest = false, starts = [1e9, 2e9, 1.5e9] } = {}) {
  const servers = starts.map((startedAt, n) => ({ startedAt, ok: [9e6, 4, 7e3][n], failed: [5, 800, 0][n] }));
  const connections = new Map<number, number>();
  const pool = new ServerPool();
  let [made, pages, counted] = [0, 0, 0];
  const readPage = async (id: number, reconnect: boolean) => {
    if (perRequest || reconnect || !connections.has(id)) connections.set(id, choose(made++));
    const { startedAt, ok, failed } = servers[connections.get(id)!];
    pages++;
    const samples = [
      { name: 'process_start_time_seconds', labels: {}, value: startedAt },
      { name: 'process_cpu_seconds_total', labels: {}, value: ok },
      { name: 'apiserver_request_total', labels: { code: '200' }, value: ok },
      ...(failed ? [{ name: 'apiserver_request_total', labels: { code: '429' }, value: failed }] : []),
    ];
    return { samples, size: 1, at: 0 };
  };
  const read = async () => {
    const { samples, servers: inPage } = await pool.read(readPage, 3, 1000);
    counted = inPage;
    return Object.fromEntries(samples.map(({ name, labels, value }) => [labels['code'] ?? name, value]));
  };
  /** How each series changed while `happen` did. */
  const change = async (happen: () => void) => {
    const before = await read();
    happen();
    return Object.entries(await read()).map(([key, value]) => [key, value - (before[key] ?? 0)]);
  };
  return {
    servers,
    read,
    change: async (happen) => Object.fromEntries(await change(happen)),
    counted: () => counted,
    pages: () => pages,
  };
}

const inTurn = (made: number) => made % 3;
const uneven = (made: number) => [0, 0, 2, 0, 2, 1, 1][made % 7];

test.each([
  ['in turn', () => world(inTurn)],
  ['unevenly', () => world(uneven)],
  ['for each request', () => world(uneven, { perRequest: true })],
  ['among servers that started in the same instant', () => world(inTurn, { starts: [1e9, 1e9, 1e9] })],
])('behind a balancer that chooses %s, the change is that of all servers', async (_name, make) => {
  const { servers, change } = make();
  const grown = await change(() => {
    for (const server of servers) server.ok += 10;
    servers[2].failed += 3;
  });
  expect(grown).toEqual({ process_start_time_seconds: 0, process_cpu_seconds_total: 10, 200: 30, 429: 3 });
});

test('a server that is found late, or has restarted, brings none of its past', async () => {
  const { servers, change } = world(inTurn);
  const grown = await change(() => Object.assign(servers[1], { startedAt: 3e9, ok: 5e5, failed: 900 }));
  expect(grown).toMatchObject({ 200: 0, 429: 0 });
});

test.each([
  ['each of three servers', uneven, 3],
  ['a virtual address, which leads to one server', () => 1, 1],
])('once found, a reading costs one page for %s', async (_name, choose, expected) => {
  const { read, pages, counted } = world(choose);
  await read();
  const before = pages();
  await read();
  expect([pages() - before, counted()]).toEqual([expected, expected]);
});

test.each([
  [3, false],
  [1, true],
])('with %i of 3 servers counted, the headline names the rest as not measured: %s', (counted, named) => {
  const cluster = writtenCluster({ masters: 1 }).add('servers-behind', server(1), { listed: 3, counted });
  for (const back of [1, 0]) {
    const all = { count: 900 - 400 * back, seconds: 2 - back, slow: 0, failed: {} };
    const value = {
      startedAt: null,
      all,
      groups: {},
      cut: false,
      etcdSeconds: 0,
      queueSeconds: 0,
      admissionSeconds: 0,
    };
    cluster.add('apiserver-requests', server(1), value, { at: now - back * 15_000 });
  }
  expect(cluster.report().headline.includes('real traffic on 2 of 3 API servers')).toBe(named);
});
