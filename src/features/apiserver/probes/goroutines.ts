import { kubeProbe } from '../../../access/probe.ts';
import { pageOf } from '../../../access/reply.ts';
import { isTroubled, OptionalReads } from '../../../access/optional.ts';
import { readGoroutines } from '../goroutines.ts';

/** Never `debug=2`, which stops the server for the whole dump. */
const path = '/debug/pprof/goroutine?debug=1';
const pace = { everyMs: 10_000, holdsMs: 0 };

export const apiServerGoroutines = kubeProbe({
  name: 'apiserver-goroutines',
  cadence: 'counters',
  optional: true,
  start: () => {
    const reads = new OptionalReads();
    return async (kube, context) => {
      if (!isTroubled(context)) return [];
      const answering =
        context.report?.apiServers.filter(({ state }) => state === 'up' || state === 'not-ready') ?? [];
      const found = answering.flatMap(({ id, url: server }) =>
        server === null
          ? []
          : reads.observe('apiserver-waits', { subject: id }, pace, async () =>
              readGoroutines(pageOf(await kube.get(path, { server, accept: 'text/plain' }))),
            ),
      );
      return (await Promise.all(found)).flat();
    };
  },
});
