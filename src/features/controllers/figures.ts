import { readingsOf } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';

const ofControllers = readingsOf(
  ({ controllers }) => controllers,
  [],
  ({ name }) => ({ subject: name, hosts: [], labels: {} }),
);

export const controllerFigures: FigureTypes = {
  controller_lease_lapsed: {
    title: 'Lease lapsed',
    says: 'nobody renews its lease',
    at: ['controller', 'process'],
    kind: 'errors',
    unit: 'flag',
    from: ofControllers(({ lease }) => Number(lease?.state === 'lapsed')),
    floor: 1,
    limit: 1,
  },
};
