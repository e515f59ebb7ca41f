import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configSchema } from '../../../src/app/config/schema.ts';
import { Watcher } from '../../../src/app/server/watcher.ts';
import { folder } from '../history/rounds.ts';

/** A watcher of a server that hangs up, with a history that never finishes a write. */
async function watching() {
  const server = createServer((socket) => socket.resume().end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoints = [`http://127.0.0.1:${(server.address() as AddressInfo).port}`];
  const [config] = configSchema.parse({ clusters: [{ name: 'prod', etcd: { endpoints } }] }).clusters;
  const history = { read: async () => undefined, record: () => new Promise(() => {}) };
  const watcher = new Watcher(
    config,
    { history, dataDir: folder(), intervalMs: 15_000 },
    pino({ enabled: false }),
  );
  onTestFinished(() => {
    vi.restoreAllMocks();
    watcher.close();
    server.close();
  });
  return watcher;
}

test('rounds neither overlap nor wait for history', async () => {
  const watcher = await watching();
  await watcher.turn();
  await Promise.all([watcher.turn(), watcher.turn()]);
  expect(watcher.state).toMatchObject({
    rounds: 2,
    skipped: 1,
    stored: 0,
    round: { report: { status: 'unknown' } },
  });
});

test.each([
  ['wall', Date],
  ['steady', performance],
])('a round is stale after 40 s on the %s clock', async (_name, clock) => {
  const watcher = await watching();
  await watcher.turn();
  const ended = clock.now();
  const now = vi.spyOn(clock, 'now').mockReturnValue(ended + 35_000);
  expect(watcher.state.stale).toBe(false);
  now.mockReturnValue(ended + 40_001);
  expect(watcher.state.stale).toBe(true);
});
