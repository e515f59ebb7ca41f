import { expect, test } from 'vitest';
import { largePackets } from '../../../src/features/network/probes/large-packets.ts';
import { ping } from '../../../src/features/network/probes/ping.ts';

const members = ['a', 'b', 'c'].map((host) => ({ host, peerUrl: `https://${host}:2380` }));

/** The directions pinged in each of two rounds. `lossy` loses a packet, `slow` is late, and SSH does not reach `unreached`. */
async function rounds({ calm = true, lossy = '', slow = '', unreached = '' }) {
  const hosts = {
    reaches: (host) => host !== unreached,
    run: async (from, _verb, [to]) => ({
      stdout: `80 packets transmitted, ${from + to === lossy ? 79 : 80} received\nrtt min/avg/max = 0/${from + to === slow ? 25 : 24}/30 ms`,
    }),
  };
  const run = ping.start();
  const round = async () => {
    const config = { thresholds: { peerRttMs: 50 } };
    const found = await run({ config, access: { hosts }, topology: { members }, spanMs: 2000, calm });
    return found.map(({ subject, peer }) => subject + peer).sort();
  };
  return [(await round()).join(' '), (await round()).join(' ')];
}

test.each([
  [{}, ['ab ac bc', 'ba ca cb']],
  [{ calm: false }, Array(2).fill('ab ac ba bc ca cb')],
  [{ lossy: 'ac' }, ['ab ac bc ca', 'ba ca cb']],
  [{ slow: 'cb' }, ['ab ac bc', 'ba bc ca cb']],
  [{ unreached: 'a' }, ['ba bc ca', 'ba ca cb']],
])('every pair is pinged in every round: %j', async (setting, expected) => {
  expect(await rounds(setting)).toEqual(expected);
});

test('a calm round sends large pings too, one way for each pair', async () => {
  const run = async () => ({ stdout: 'segment 1448\n3 packets transmitted, 0 received' });
  const access = { hosts: { reaches: () => true, run } };
  const found = await largePackets.start()({ access, topology: { members }, calm: true });
  expect(found.map(({ subject, peer, value }) => [subject + peer, value])).toEqual(
    ['ab', 'ac', 'bc'].map((pair) => [pair, { bytes: 1448, sent: 3, received: 0 }]),
  );
});
