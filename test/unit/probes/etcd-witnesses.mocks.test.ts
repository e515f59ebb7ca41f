import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Witnesses } from '../../../src/features/etcd/probes/witnesses.ts';

vi.mock('node:timers/promises', () => ({
  setTimeout: async (ms: number) => vi.setSystemTime(Date.now() + ms),
}));
beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: 0 }));
afterEach(() => void vi.useRealTimers());

const members = ['a', 'b'].map((id) => ({ id, name: id })) as never;

/** What `a` says of `b` in one round, if `b` sends it something every `everyMs`. */
async function round(witnesses: Witnesses, leaderId: string | null, everyMs: number) {
  const verdicts = await witnesses.listen({
    members,
    answered: new Map([['a', { role: leaderId === 'a' ? 'leader' : 'follower', leaderId }]]),
    receivedBytes: async () => ({ b: Math.floor(Date.now() / everyMs) }),
    limitMs: 5500,
  });
  return verdicts.get('b')?.heard;
}

test.each([
  ['the leader hears heartbeats', 'a', 500, [true, true, true]],
  ['the leader hears nothing', 'a', Infinity, [false, false, false]],
  ['its leader is silent', 'b', Infinity, [false, false, false]],
  ['two followers have nothing to say', 'c', Infinity, [undefined, undefined, undefined]],
  ['campaigns are 10 s apart', null, 10_000, [undefined, true, true]],
  ['nobody campaigns', null, Infinity, [undefined, false, false]],
])('%s', async (_name, leaderId, everyMs, expected) => {
  const witnesses = new Witnesses();
  for (const heard of expected) expect(await round(witnesses, leaderId, everyMs)).toBe(heard);
});

test('the silence between two followers does not count once their leader is gone', async () => {
  const witnesses = new Witnesses();
  await round(witnesses, 'c', Infinity);
  vi.setSystemTime(60_000);
  expect(await round(witnesses, null, Infinity)).toBeUndefined();
});

test.each([
  ['whose links are all silent knows after 3 s', () => 900, false, 3020],
  ['that still has a link waits for a campaign', () => 900 + Math.floor(Date.now() / 1667), undefined, 6040],
  ['that counts no link heartbeats waits too', () => undefined, undefined, 6040],
])('a member with no leader %s', async (_name, linkBytes, heard, tookMs) => {
  const verdicts = await new Witnesses().listen({
    members,
    answered: new Map([['a', { role: 'follower', leaderId: null }]]),
    receivedBytes: async () => ({ b: 5, 0: linkBytes() }),
    limitMs: 5500,
  });
  expect([verdicts.get('b')?.heard, Date.now()]).toEqual([heard, tookMs]);
});
