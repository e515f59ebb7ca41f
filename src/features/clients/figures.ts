import { readingsOf, shareOf } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';

const ofClients = readingsOf(
  // Any client's requests pile up once something holds them, so only one that also asks for much counts.
  ({ clients }) => clients.filter((it) => (it.perSecond ?? 0) >= 20 || (it.bytesPerSecond ?? 0) >= 2e6),
  [],
  ({ subject, user }) => ({ subject, part: user, labels: {} }),
);

const ofWatches = readingsOf(
  ({ apiServerLoad }) =>
    apiServerLoad.flatMap(({ subject, watches }) => (watches ? { ...watches, subject } : [])),
  [],
  ({ subject, user, resource }) => ({ subject, part: user ?? undefined, note: resource, labels: {} }),
);

export const clientFigures: FigureTypes = {
  client_watches_ratio: {
    internal: true,
    title: 'Open watches of one resource, of the most that are usual',
    says: 'the open watches of {note} are {value} of what a cluster of this size needs at most',
    at: ['client', 'load'],
    kind: 'demand',
    unit: 'percent',
    from: ofWatches(({ count, limit }) => shareOf(count, limit)),
    floor: 100,
    limit: 100,
    warns: 'fault',
  },
  client_open_requests: {
    // A series for each user would have no bound. The feature has a chart and a metric of the worst ones.
    internal: true,
    title: "One client's requests that run or wait",
    says: '{part} keeps {value} requests open',
    at: ['client', 'load'],
    kind: 'demand',
    unit: 'number',
    from: ofClients(({ seats, waiting }) => seats + waiting),
    floor: 4,
    limit: 'clientRequests',
  },
};
