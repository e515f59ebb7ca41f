import type { LinkFacts } from '../../core/facts.ts';
import { readingsOf, shareOf } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';
import { losesLargePings, somePassLargePings } from './rules/large-packets.ts';

export function pairName({ a, b }: Pick<LinkFacts, 'a' | 'b'>): string {
  return `${a} – ${b}`;
}

const ofLinks = readingsOf(
  ({ links }) => links,
  ['a', 'b'],
  ({ a, b }) => ({ subject: pairName({ a, b }), hosts: [a, b], labels: { a, b } }),
);

const at = ['network', 'network'] as const;
const errors = { at, kind: 'errors', unit: 'percent' } as const;

export const networkFigures: FigureTypes = {
  peer_loss_ratio: {
    ...errors,
    title: 'Pings lost',
    says: '{value} of the pings are lost',
    from: ofLinks(
      ({ ping }) => ping?.lossPercent,
      (link, { pingFiltered }) => (pingFiltered.includes(pairName(link)) ? 0 : link.ping?.lost),
    ),
    floor: 1,
    limit: 'lossPercent',
    decisive: true,
    warns: 'fault',
    signal: 'lossPercent',
    prominent: true,
  },
  peer_large_loss_ratio: {
    ...errors,
    title: 'Full-size pings lost',
    says: '{value} of the full-size pings are lost',
    from: ofLinks(
      ({ largePing }) => shareOf(largePing?.lost, largePing?.sent),
      (link, { links }) => (losesLargePings(link) && somePassLargePings(links) ? link.largePing?.lost : 0),
    ),
    floor: 80,
    limit: 80,
    decisive: true,
    warns: 'fault',
  },
  peer_resent_ratio: {
    ...errors,
    title: 'Peer segments sent again',
    says: "{value} of the members' segments are sent again",
    from: ofLinks(
      ({ sockets }) => shareOf(sockets?.retransmits, sockets?.segments),
      ({ sockets }) => sockets?.retransmits,
    ),
    floor: 1,
    limit: 'retransmitPercent',
    signal: 'retransmitPercent',
  },
  peer_rtt_seconds: {
    title: 'Round trip of pings, mean',
    says: 'a round trip takes {value}',
    at,
    kind: 'latency',
    unit: 'ms',
    from: ofLinks(({ ping }) => ping?.rttMs),
    floor: 15,
    limit: 'peerRttMs',
    decisive: true,
  },
};
