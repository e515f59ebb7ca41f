import { flag, readingsOf } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';

const ofControllers = readingsOf(
  ({ controllers }) => controllers,
  [],
  ({ name }) => ({ subject: name, hosts: [], labels: {} }),
);

export const controllerFigures: FigureTypes = {
  controller_lease_lapsed: {
    ...flag,
    title: 'Lease lapsed',
    says: 'nobody renews its lease',
    at: ['controller', 'process'],
    from: ofControllers(({ lease }) => Number(lease?.state === 'lapsed')),
  },
};
