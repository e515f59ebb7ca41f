import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { AccessError } from '../../../src/access/failure.ts';
import { measured, unmeasured } from '../../../src/access/probe.ts';
import { ProbeRunner } from '../../../src/sources/live/probe-runner.ts';
import { runRound } from '../../../src/sources/live/run-round.ts';

const context = { config: { etcd: { endpoints: [] } }, topology: { apiServers: [{}] } } as never;

/** Two timed probes, one of counters and one that rests, under a diagnosis that the test sets. */
function world(deeper = undefined) {
  const events: string[] = [];
  const state = { status: 'ok', findings: [], outcomes: [], figures: [], readsMs: 5, refused: false };
  const runner = (name: string, more: object = {}) => {
    const run = async () => {
      events.push(name);
      if (name !== 'reads') return [];
      await sleep(state.readsMs);
      events.push('reads done');
      return state.refused
        ? [unmeasured('etcd-reads', { subject: 'a' }, new AccessError('refused', ''))]
        : [];
    };
    return new ProbeRunner({ name, cadence: 'round', applies: () => true, start: () => run, ...more });
  };
  const prober = {
    calm: true,
    report: { status: 'ok', findings: [], figures: [] },
    runners: [
      runner('counters'),
      runner('pods', { rests: 3 }),
      runner('reads', { timed: true }),
      runner('connections', { timed: true }),
      ...(deeper ? [runner('deeper', { [deeper]: true })] : []),
    ],
    discover: async () => ({ finished: Promise.resolve() }),
    run: (runners) => Promise.all(runners.map((it) => it.run(context, 60_000, 0))),
    look: () => ({ report: (prober.report = { ...state }) }),
    conclude: (seen = undefined) => seen ?? prober.look(),
  };
  const round = async (change = {}) => {
    Object.assign(state, change);
    await runRound(prober as never);
    return events.splice(0);
  };
  return { round, prober };
}

test('a calm round runs the timed probes first, each alone', async () => {
  expect(await world().round()).toEqual(['reads', 'reads done', 'connections', 'counters', 'pods']);
});

test('on an unhealthy cluster, no probe waits for another', async () => {
  const { round, prober } = world();
  prober.calm = false;
  expect((await round()).at(-1)).toBe('reads done');
});

test('a probe that rests runs twice, and then in every fourth round', async () => {
  const { round } = world();
  const ran = [];
  for (let count = 1; count <= 10; count++) if ((await round()).includes('pods')) ran.push(count);
  expect(ran).toEqual([1, 2, 6, 10]);
});

test.each([
  ['every other round', () => false, [1, 2, 4, 6]],
  ['every round while it has a hint', () => true, [1, 2, 3, 4, 5, 6]],
])('a probe of counters runs twice, and then in %s', async (_name, isHint, expected) => {
  const { round, prober } = world();
  const ran = [];
  let count = 1;
  const run = async () => (ran.push(count), [measured('probe', { subject: 'a' }, {})]);
  const probe = { name: 'pages', cadence: 'counters', rests: 1, isHint, applies: () => true } as const;
  prober.runners.push(new ProbeRunner({ ...probe, start: () => run }));
  for (; count <= 6; count++) await round();
  expect(ran).toEqual(expected);
});

test('a probe whose servers take turns runs again at a sign of trouble, unless it has read them all', async () => {
  const { round, prober } = world();
  Object.assign(prober.runners[0].probe, { takesTurns: true });
  const runs = async (change = {}) => (await round(change)).filter((name) => name === 'counters').length;
  expect([await runs(), await runs({ status: 'warning' }), await runs()]).toEqual([1, 2, 1]);
});

test('nothing rests in the round after a figure was unusual', async () => {
  const { round } = world();
  await round();
  await round({ figures: [{ mayHurt: true }] });
  expect(await round({ figures: [] })).toContain('pods');
});

test.each([
  ['a timed probe is late', { readsMs: 600 }],
  ['a timed probe fails', { refused: true }],
  ['the diagnosis is not OK', { status: 'warning' }],
  ['a figure is unusual', { figures: [{ unusual: { by: ['past'] } }] }],
  ['the diagnosis has a new note', { findings: [{ id: 'apiserver-restarting', subject: 'a' }] }],
])('it runs in the same round in which %s', async (_name, change) => {
  const { round } = world();
  await round();
  await round();
  expect(await round(change)).toContain('pods');
});

test.each(['optional', 'explains'])(
  'a probe that waits for trouble (%s) runs again in the round that first sees it, and only then',
  async (kind) => {
    const { round } = world(kind);
    const runs = async (change = {}) => (await round(change)).filter((name) => name === 'deeper').length;
    const findings = [{ id: 'cause-not-found', subject: 'a' }];
    const trouble = { status: 'warning', findings, outcomes: [{ state: 'slow' }] };
    expect([await runs(), await runs(trouble), await runs()]).toEqual([1, 2, 1]);
  },
);
