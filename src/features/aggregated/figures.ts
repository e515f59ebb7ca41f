import { flag, readingsOf } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';
import { failsOnSome } from './rules.ts';

const ofApiServices = readingsOf(
  ({ apiServices }) => apiServices,
  [],
  ({ name, unreachableFrom }) => ({ subject: name, part: name, hosts: unreachableFrom, labels: {} }),
);

// Many clusters live with one, and only calls to its own API pass it.
const risk = { ...flag, warns: 'risk' } as const;

export const aggregatedFigures: FigureTypes = {
  apiservice_down: {
    ...risk,
    title: 'Aggregated API unavailable',
    says: 'the aggregated API {part} is unavailable',
    at: ['service', 'process'],
    from: ofApiServices((it) => Number(!it.available && !failsOnSome(it))),
  },
  apiservice_cut_off: {
    ...risk,
    title: 'Aggregated API unavailable from some masters',
    says: 'the aggregated API {part} answers only some API servers',
    at: ['service', 'network'],
    from: ofApiServices((it) => Number(failsOnSome(it))),
  },
};
