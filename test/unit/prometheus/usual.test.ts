import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openPrometheus } from '../../../src/access/prometheus.ts';
import { defaultThresholds } from '../../../src/features/features.ts';
import { bundleText, parseBundle } from '../../../src/sources/bundle.ts';
import { checkPrometheus } from '../../../src/sources/prometheus/check-alone.ts';
import { GapFiller } from '../../../src/sources/prometheus/gap-filler.ts';
import { emptyTopology } from '../../../src/core/topology.ts';

const [minute, hour] = [60, 3600];
const target = { job: 'apiserver', instance: '192.0.2.11:6443' };
const reads = { verb: 'GET', resource: 'pods', subresource: '', scope: 'resource' };
const now = Math.floor(Date.now() / 1000 / minute) * minute;

/** One API server that serves ten reads a second. Times are in seconds before now. */
interface Story {
  readMs: (ago: number) => number;
  /** Its starts, the oldest first. */
  starts?: number[];
  retention?: number;
  past?: 'refused' | 'hangs';
}
let story: Story;
let queries: string[];

function pageAt(time: number): [labels: object, value: number][] {
  const startedAt = now - (story.starts ?? [48 * hour]).findLast((ago) => now - ago < time)!;
  let seconds = 0;
  for (let at = startedAt + 15; at <= time; at += 15) seconds += (150 * story.readMs(now - at)) / 1000;
  return [
    [{ __name__: 'process_start_time_seconds' }, startedAt],
    [{ __name__: 'go_goroutines' }, 2000],
    [{ __name__: 'apiserver_request_duration_seconds_sum', ...reads }, seconds],
    [{ __name__: 'apiserver_request_duration_seconds_count', ...reads }, 10 * (time - startedAt)],
  ];
}

/** The times of a range, which are multiples of its step. */
function timesIn(end: number, span: number, step: number): number[] {
  const times = [];
  for (let at = end - (end % step); at > end - span; at -= step) times.unshift(at);
  return times.filter((at) => at >= now - (story.retention ?? Infinity));
}

function answer(query: string, time: number): object[] {
  if (query.startsWith('count without') && query.includes('apiserver_request_total'))
    return [{ metric: target, value: [time, '1'] }];
  if (/^(?:up|apiserver_request_total)\{[^/]*\[3600s\]$/.test(query))
    return [{ metric: target, values: timesIn(time, hour, 15).map((at) => [at, '1']) }];
  const [, span, step] = /\[(\d+)s:(\d+)s\]$/.exec(query) ?? [];
  const pages = (span ? timesIn(time, +span, +step) : [time]).map((at) => ({ at, page: pageAt(at) }));
  const parts = query.matchAll(/__name__=~"([^"]+)".*?"planeprobe_part","(\d+)"/g);
  return [...parts].flatMap(([, names, part]) =>
    (pages[0]?.page ?? []).flatMap(([labels], index) =>
      new RegExp(`^${names}$`).test(labels.__name__)
        ? {
            metric: { ...labels, planeprobe_part: part },
            values: pages.map(({ at, page }) => [at, String(page[index][1])]),
          }
        : [],
    ),
  );
}

const isOfPast = (query: string) => /s:\d+s\]$/.test(query);
const server = createServer((request, response) => {
  const { query, time } = Object.fromEntries(new URL(request.url!, 'http://localhost').searchParams);
  queries.push(query);
  if (isOfPast(query) && story.past === 'hangs') return;
  const refuses = isOfPast(query) && story.past === 'refused';
  const body = refuses
    ? { status: 'error', error: 'query processing would load too many samples' }
    : { status: 'success', data: { result: answer(query, Number(time)) } };
  response.writeHead(refuses ? 422 : 200).end(JSON.stringify(body));
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void server.close().closeAllConnections());

function configFor(given: Story) {
  [story, queries] = [given, []];
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const prometheus = { url, selector: [], timeout: given.past === 'hangs' ? 3000 : 30_000 };
  const rest = { name: 'prod', hosts: [], etcd: { endpoints: [] }, timeout: 30_000 };
  return { ...rest, prometheus, thresholds: defaultThresholds };
}

async function check(given: Story) {
  const config = configFor(given);
  const { report, input } = await checkPrometheus(config, config.prometheus, { at: now * 1000 });
  const figure = (name: string) => report.figures.find((it) => it.name === name)!;
  return { input, figure, read: figure('apiserver_get_mean_seconds') };
}

const slowFor = (span: number) => (ago: number) => (ago < span ? 100 : 5);

test.each<[string, Story]>([
  ['a fault of ten minutes', { readMs: slowFor(10 * minute) }],
  ['a fault that has filled a third of the day', { readMs: slowFor(8 * hour) }],
  ['a fault that began with a restart', { readMs: slowFor(2 * hour), starts: [48 * hour, 2 * hour] }],
  [
    'a fault after a far worse one',
    { readMs: (ago) => (ago > 5 * hour && ago < 9 * hour ? 9000 : slowFor(hour)(ago)) },
  ],
])('the usual value is that of the healthy hours: %s', async (_name, given) => {
  const { read } = await check(given);
  expect(read).toMatchObject({ value: 100, usual: 5, unusual: { by: ['past'] } });
});

test('a server that has been as slow all day is not unusual, however quick it was before', async () => {
  const { read } = await check({ readMs: slowFor(26 * hour), starts: [400 * hour] });
  expect([read.usual, read.unusual]).toEqual([100, undefined]);
});

test('a gauge gets a usual value too, which a bundle keeps, from few more queries', async () => {
  const { figure, input } = await check({ readMs: () => 5 });
  expect(figure('apiserver_goroutines').usual).toBe(2000);
  expect(parseBundle(JSON.parse(bundleText(input)), 'saved').observations).toEqual(input.observations);
  expect(queries.filter(isOfPast).length).toBeLessThanOrEqual(3);
  for (const query of queries) expect(String(new URLSearchParams({ query })).length).toBeLessThan(4000);
});

test.each<[string, Partial<Story>]>([
  ['too short', { retention: 3 * hour }],
  ['refused', { past: 'refused' }],
  ['late', { past: 'hangs' }],
])('with a past that is %s, the mean since the start stands in', async (_name, more) => {
  const { read, figure } = await check({ readMs: slowFor(10 * minute), ...more });
  expect(read.unusual?.by).toEqual(['past']);
  expect(figure('apiserver_goroutines').usual).toBeNull();
});

test('beside the probes, the past is read once and serves the later rounds', async () => {
  const config = configFor({ readMs: () => 5 });
  const [filler, prometheus] = [new GapFiller(config, true), openPrometheus(config.prometheus)];
  const topology = emptyTopology('prod', 'live');
  const run = filler.probe.start([]);
  for (let round = 0; round < 2; round++) await run({ access: { prometheus }, config, topology });
  prometheus.close();
  const { observations } = filler.fill({ topology, observations: [] }, Date.now());
  expect(observations.filter(({ kind }) => kind === 'usual-figures')).toHaveLength(1);
  const ofPast = queries.filter(isOfPast);
  expect(ofPast).toEqual([...new Set(ofPast)]);
});
