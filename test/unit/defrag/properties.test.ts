import fc from 'fast-check';
import { expect, test } from 'vitest';
import { address, id } from '../../support/cluster.ts';
import { each, fragmented, lead, makeLearner, planOf, type Written } from './written.ts';

const seeded = { seed: 4, numRuns: 100 };

const shapes = fc.integer({ min: 1, max: 7 }).chain((size) =>
  fc.record({
    leader: fc.integer({ min: 1, max: size }),
    members: fc.array(fc.constantFrom('fragmented', 'fragmented', 'tidy', 'learner'), {
      minLength: size,
      maxLength: size,
    }),
    noSpace: fc.boolean(),
    options: fc.record({ all: fc.boolean(), moveLeader: fc.boolean() }),
  }),
);
type Shape = typeof shapes extends fc.Arbitrary<infer T> ? T : never;

function build({ leader, members, noSpace }: Shape) {
  const cluster = lead(fragmented(members.length), leader);
  const numbers = members.map((_, index) => index + 1);
  const voters = numbers.filter((n) => n === leader || members[n - 1] !== 'learner');
  for (const n of numbers) {
    if (!voters.includes(n)) makeLearner(cluster, n);
    if (members[n - 1] === 'tidy') cluster.set('etcd-status', id(n), { dbSizeBytes: 102e6 });
    if (noSpace) cluster.set('etcd-status', id(n), { alarms: ['NOSPACE'] });
  }
  return { cluster, voters };
}

test('each voter in need comes once, the leader last, between checks and after the snapshot', () => {
  const property = fc.property(shapes, (shape) => {
    const { leader, members, noSpace, options } = shape;
    const { cluster, voters } = build(shape);
    const { status, steps } = planOf(cluster, options);
    const wanted = voters.filter((n) => options.all || noSpace || members[n - 1] !== 'tidy');
    const order = [...wanted.filter((n) => n !== leader), ...wanted.filter((n) => n === leader)];
    expect(steps.filter(({ kind }) => kind === 'defrag').map(({ memberId }) => memberId)).toEqual(
      order.map(id),
    );
    expect(status).toBe(order.length > 0 ? 'ready' : 'not-needed');
    if (order.length === 0) return void expect(steps).toEqual([]);

    const moves = options.moveLeader && wanted.includes(leader) && voters.length > 1;
    const turns = order
      .map((n) => `${n === leader && moves ? 'move-leader check ' : ''}defrag check`)
      .join(' ');
    expect(steps.map(({ kind }) => kind).join(' ')).toBe(
      noSpace ? `check snapshot compact ${turns} disarm check` : `check snapshot ${turns}`,
    );
    for (const { kind, memberId, command } of steps) {
      const n = voters.find((voter) => id(voter) === memberId)!;
      const target = (at: number) => [`--endpoints=https://${address(at)}:2379`];
      if (kind === 'defrag') expect(command.match(/--endpoints=\S+|--cluster/g)).toEqual(target(n));
      if (kind !== 'move-leader') continue;
      expect(voters.filter((voter) => voter !== leader)).toContain(n);
      expect(command.match(/--endpoints=\S+/g)).toEqual(target(leader));
      expect(command.endsWith(`move-leader ${id(n)}`)).toBe(true);
    }
  });
  fc.assert(property, seeded);
});

const kinds = ['etcd-status', 'etcd-reads', 'etcd-metrics'] as const;
const faults: [RegExp, (cluster: Written, n: number) => unknown][] = [
  [/is down|may be down/, (cluster, n) => cluster.fail([...kinds], id(n), 'refused')],
  [/could not be asked/, (cluster, n) => cluster.fail([...kinds], id(n), 'tls')],
  [/is defragmenting/, (cluster, n) => cluster.set('etcd-metrics', id(n), { defragmenting: true })],
  [/no linearizable read/, (cluster, n) => cluster.fail(['etcd-reads'], id(n), 'timeout')],
  [/failed 1 linearizable read/, (cluster, n) => cluster.set('etcd-reads', id(n), { ms: [], failed: 1 })],
  [/is lagging/, (cluster, n) => cluster.set('etcd-status', id(n), { appliedIndex: 7000 })],
  [
    /no stable leader/,
    (cluster, n) => cluster.set('etcd-status', id(n), { hasLeader: false, role: 'follower' }),
  ],
  [/CORRUPT/, (cluster, n) => cluster.set('etcd-status', id(n), { alarms: ['CORRUPT'] })],
  [/lacks room/, (cluster, n) => cluster.set('host-disk', address(n), { freeBytes: 99e6 })],
];

test('any fault of any voter blocks, with its reason and no command', () => {
  const property = fc.property(
    shapes,
    fc.nat(),
    fc.constantFrom(...faults),
    (shape, pick, [reason, spoil]) => {
      const { cluster, voters } = build(shape);
      spoil(cluster, voters[pick % voters.length]);
      const plan = planOf(cluster, { ...shape.options, all: true });
      expect(plan).toMatchObject({ status: 'blocked', steps: [] });
      expect(plan.blockers.join('\n')).toMatch(reason);
    },
  );
  fc.assert(property, { ...seeded, numRuns: 200 });
});

test('writes, the order of the member list and a dead learner leave the ID as it is', () => {
  const property = fc.property(shapes, fc.integer({ min: 1, max: 10e6 }), (shape, written) => {
    const { cluster, voters } = build(shape);
    const before = planOf(cluster, shape.options);
    const later = { raftIndex: 9000 + written, appliedIndex: 9000 + written, revision: 8000 + written };
    each(cluster, (member) =>
      cluster.set('etcd-status', member, { ...later, dbSizeInUseBytes: 100e6 + written }),
    );
    each(cluster, (member) => voters.map(id).includes(member) || cluster.fail([...kinds], member, 'refused'));
    cluster.topology.members.reverse();
    expect(planOf(cluster, shape.options).id).toBe(before.id);
  });
  fc.assert(property, seeded);
});
