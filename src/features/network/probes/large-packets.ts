import { AccessError } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { observe, type Probe, type ProbeContext } from '../../../access/probe.ts';
import { hasHostAccess } from '../../../core/config/hosts.ts';
import type { Observation } from '../../../core/observation.ts';
import { readPing } from '../../../parse/ping.ts';
import { paths } from './paths.ts';

/** A reply is as large as its request, so one direction tests both. */
function pingLarge(context: ProbeContext): Promise<Observation[]> {
  const all = paths(context);
  const once = all.filter(
    ({ about: { subject, peer } }) => subject < peer || !all.some(({ about }) => about.subject === peer),
  );
  return Promise.all(
    once.map(({ hosts, about, target, port }) =>
      observe('large-ping', about, async () => {
        const result = await hosts.run(about.subject, 'ping-large', [target, port], 2500);
        const bytes = /^segment (?<bytes>\d+)/m.exec(result.stdout)?.groups?.bytes;
        const summary = readPing(result.stdout);
        if (bytes && summary) return { bytes: Number(bytes), sent: summary.sent, received: summary.received };
        outputOf(result);
        if (bytes) throw new AccessError('invalid', 'ping printed no summary');
        // The members have no connection, so there is no size to try.
        return { bytes: 0, sent: 0, received: 0 };
      }),
    ),
  );
}

/** Small pings pass a path that silently drops full packets, as when a tunnel has a smaller MTU than its hosts. */
export const largePackets: Probe = {
  name: 'large-ping',
  rests: 3,
  cadence: 'round',
  applies: hasHostAccess,
  start: () => pingLarge,
};
