import { hasJustRestarted } from '../../core/facts.ts';
import { flag, ofApiServers } from '../../core/figure.ts';
import type { FigureTypes } from '../../core/figure.ts';
import { seriesOf } from '../../core/series.ts';

const { mean, share } = seriesOf('apiserver');
const ofOneObject = { operation: /^(?:get|create|update|delete)$/ };
const at = ['etcd', 'calls'] as const;

/** The datastore, as each API server sees it. */
export const datastoreFigures: FigureTypes = {
  datastore_silent: {
    ...flag,
    title: 'Datastore silent',
    says: 'it does not answer the API server',
    at,
    from: ofApiServers((server, { datastore, observedAt }) => {
      const isSilent = datastore.servers.some(({ id, answers }) => id === server.id && answers === false);
      // A server that starts has not connected to etcd yet.
      return Number(isSilent && !hasJustRestarted(server, observedAt));
    }),
  },
  datastore_request_mean_seconds: {
    title: "API server's request to etcd, mean",
    says: "the API server's requests for one object take {value}",
    at,
    kind: 'latency',
    unit: 'ms',
    from: mean('etcd_request_duration_seconds', { where: ofOneObject }),
    floor: 30,
    limit: 'slowDatastoreMs',
  },
  datastore_errors_ratio: {
    title: "API server's requests to etcd that fail",
    says: "{value} of the API server's requests fail",
    at,
    kind: 'errors',
    unit: 'percent',
    from: share({ series: 'etcd_request_errors_total' }, { series: 'etcd_requests_total' }),
    floor: 2,
    limit: 10,
  },
};
