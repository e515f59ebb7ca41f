import { afterEach, expect, test, vi } from 'vitest';
import { AccessError } from '../../../src/access/failure.ts';
import { unmeasured } from '../../../src/access/probe.ts';
import { apiServerMetrics } from '../../../src/features/apiserver/probes/metrics.ts';
import { listed } from '../../../src/features/features.ts';
import { ProbeRunner } from '../../../src/sources/live/probe-runner.ts';
import { metricsPage } from '../../support/metrics-page.ts';

afterEach(() => vi.useRealTimers());

const page = metricsPage([{ verb: 'GET', resource: 'pods', count: 9, seconds: 0.1 }]);
const megabyte = `# ${'x'.repeat(1e6 - 3)}\n`;

function contextOf(megabytes: number, calm: boolean) {
  const get = async (_path, { sink }) => {
    const write = sink();
    for (const piece of [page, ...Array(megabytes).fill(megabyte)]) write(piece);
    return { status: 200, body: '' };
  };
  const topology = { members: [{}], apiServers: [{ id: 'a', url: 'https://192.0.2.11:6443' }] };
  return {
    config: { timeout: 2500, etcd: { endpoints: [] } },
    access: { kube: { get } },
    topology,
    spanMs: 0,
    calm,
  } as never;
}

test.each([
  [2, true, [0, 15, 30, 45, 60, 75, 90]],
  [29, true, [0, 15, 75]],
  [29, false, [0, 15, 30, 45, 60, 75, 90]],
])('a page of %i MB, calm: %s, is read at %j s', async (megabytes, calm, expected) => {
  vi.useFakeTimers({ toFake: ['performance', 'Date'] });
  const runner = new ProbeRunner(apiServerMetrics);
  const read = [];
  let current = Infinity;
  for (let at = 0; at <= 90; at += 15, vi.advanceTimersByTime(15_000)) {
    expect(current, 'the last page still holds').toBeGreaterThan(Date.now());
    const [found] = await runner.run(contextOf(megabytes, calm), 60_000, 40_000);
    if (found) [current] = [found.expiresAt, read.push(at)];
  }
  expect(read).toEqual(expected);
});

test.each([
  [15, ['abc', 'abc', 'ac', 'b', 'ac'], 'b'],
  [30, ['abc', 'abc', 'abc', 'abc', 'abc'], ''],
])('in sparing rounds %i s apart, the pages of %j are read', async (seconds, expected, rest) => {
  vi.useFakeTimers({ toFake: ['performance', 'Date'] });
  const context: object = contextOf(0, true);
  const apiServers = ['a', 'b', 'c'].map((id) => ({ id, url: `https://${id}:6443` }));
  const run = apiServerMetrics.start(listed(({ mappings }) => mappings));
  const read = async (more: object) => {
    const found = await run({ ...context, topology: { apiServers }, ...more } as never);
    return found.flatMap(({ kind, subject }) => (kind === 'apiserver-started' ? subject : [])).join('');
  };
  const rounds = [];
  for (let round = 0; round < 5; round++) {
    vi.advanceTimersByTime(seconds * 1000);
    rounds.push(await read({ sparing: true }));
  }
  expect(rounds).toEqual(expected);
  expect(await read({ again: true }), 'a sign of trouble').toBe(rest);
  expect(await read({ sparing: false })).toBe('abc');
});

// An API server that has just started denies everything until it has read its RBAC rules.
test.each(['refused', 'denied'] as const)(
  '%s ends with a run that finds nothing to observe',
  async (reason) => {
    const answers = [[unmeasured('apiserver-pod', { subject: 'a' }, new AccessError(reason, reason))], []];
    const runner = new ProbeRunner({ ...apiServerMetrics, start: () => async () => answers.shift() });
    const run = () => runner.run(contextOf(0, true), 60_000, 40_000);
    const [failure] = await run();
    expect(failure.expiresAt).toBeGreaterThan(Date.now());
    await run();
    expect(failure.expiresAt).toBeLessThanOrEqual(Date.now());
  },
);
