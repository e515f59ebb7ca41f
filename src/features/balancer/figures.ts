import { readingsOf, shareOf } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';

const ofBalancer = readingsOf(
  ({ routes }) => routes.filter(({ to }) => to === 'balancer'),
  ['subject'],
  ({ subject }) => ({ subject, hosts: [], labels: { subject } }),
);

const ofPaths = readingsOf(
  ({ routes }) => routes.filter(({ to }) => to !== 'balancer'),
  ['to', 'subject'],
  ({ to, subject }) => ({ subject, part: to, labels: { to, subject } }),
);

const errors = { kind: 'errors', unit: 'percent', floor: 10, limit: 10 } as const;

export const routeFigures: FigureTypes = {
  balancer_bad_connections_ratio: {
    ...errors,
    title: 'New connections through the balancer that fail or are slow',
    says: '{value} of the new connections fail or are slow',
    at: ['balancer', 'queue'],
    from: ofBalancer(
      ({ failed, slow, connections }) => shareOf(failed + slow, connections),
      (it) => it.failed + it.slow,
    ),
  },
  connections_lost_ratio: {
    ...errors,
    title: 'New connections whose first packet is lost',
    says: 'the first packet of {value} of the new connections to its {part} is lost',
    at: ['network', 'network'],
    from: ofPaths(
      ({ lost, connections }) => shareOf(lost, connections),
      ({ lost }) => lost,
    ),
  },
};
