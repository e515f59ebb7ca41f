import { expect, test } from 'vitest';
import { ProbeRunner } from '../../../src/sources/live/probe-runner.ts';
import { Window } from '../../../src/sources/live/window.ts';
import type { Observation } from '../../../src/core/observation.ts';
import { hour, minute, writtenCluster } from '../../support/cluster.ts';

const seen = (kind: string, to: number) =>
  ({ kind, subject: 'a', from: to, to, source: '', expiresAt: to + 45_000, value: {} }) as Observation;

test('a day of rounds leaves the window, and a thinned trend of six hours', () => {
  const window = new Window(minute);
  let kept: Observation[] = [];
  for (let at = 0; at <= 24 * hour; at += 15_000) {
    window.add([seen('ping', at), seen('etcd-status', at)]);
    kept = window.at(at);
  }
  const statuses = kept.filter(({ kind }) => kind === 'etcd-status');
  expect([kept.length - statuses.length, statuses.length, statuses[0].to]).toEqual([7, 41 + 70, 18 * hour]);
});

test('after the clock steps back, the new observations are the newest', () => {
  const window = new Window(minute);
  window.add([seen('ping', 2 * hour), seen('ping', hour)]);
  expect(window.at(hour).map(({ to }) => to)).toEqual([hour]);
});

test('a probe that overruns is reported, and is not started again while it runs', async () => {
  let runs = 0;
  const hang = () => new Promise<Observation[]>(() => (runs += 1));
  const runner = new ProbeRunner({ name: 'stuck', cadence: 'round', applies: () => true, start: () => hang });
  const context = { config: { etcd: { endpoints: [] } }, topology: writtenCluster().topology } as never;
  expect(await runner.run(context, 10, 1000)).toMatchObject([
    { kind: 'probe', source: 'stuck', missing: { reason: 'timeout' } },
  ]);
  await runner.run(context, 10, 1000);
  expect([runs, runner.outcome?.success]).toEqual([1, false]);
});
