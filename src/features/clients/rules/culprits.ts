import type { Measurements } from '../../../core/rule.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import type { ClientFacts } from '../facts.ts';
import { loopbackUser } from '../flows.ts';
import { measureServers } from '../measure.ts';
import type { ServerFacts } from '../measure.ts';

// When etcd or a webhook is slow, the busiest ordinary client holds most of the seats. Open requests alone therefore
// accuse nobody: it must also send many, or fetch much. client-go sends 5 a second by default, controllers 20 to 50.
const listsPerSecond = 5;
const listedBytesPerSecond = 2e6;
const busyPerSecond = 50;
const stormPerSecond = 200;
/** A small request that runs for longer is waiting for something else. */
const quickMs = 100;

type Volume = Pick<ClientFacts, 'verb' | 'perSecond' | 'bytesPerSecond' | 'runningMs'> & {
  open: number;
};

type Weight = 'confirmed' | 'unconfirmed' | null;

function weighLists({ open, perSecond, bytesPerSecond }: Volume, limits: Thresholds): Weight {
  if (open < limits.clientLists) return null;
  const much = (perSecond ?? 0) >= listsPerSecond || (bytesPerSecond ?? 0) >= listedBytesPerSecond;
  // A few lists with a selector can be costly and still bring little. So can lists of an aggregated API that hangs.
  return much ? 'confirmed' : 'unconfirmed';
}

function weighOthers({ open, perSecond, runningMs }: Volume, limits: Thresholds): Weight {
  if (open < limits.clientRequests) return null;
  const quick = runningMs !== null && runningMs < quickMs;
  if (perSecond === null) return (runningMs ?? 0) < quickMs ? 'unconfirmed' : null;
  if (perSecond >= (quick ? busyPerSecond : stormPerSecond)) return 'confirmed';
  // On a server that is short of CPU even a storm is slow, but no controller has this many workers.
  const crowd = open >= 10 * limits.clientRequests && (runningMs ?? 0) < 10 * quickMs;
  return quick || crowd || perSecond >= busyPerSecond ? 'unconfirmed' : null;
}

/** Whether the requests are too many, and not merely slow. Null if they are not. */
export function weigh(volume: Volume, limits: Thresholds): Weight {
  return volume.verb === 'list' ? weighLists(volume, limits) : weighOthers(volume, limits);
}

export interface Heavy {
  client: ClientFacts;
  server: ServerFacts;
  proof: 'confirmed' | 'unconfirmed';
}

/** The clients that send too much now, whether or not that hurts. The surest and heaviest come first. */
export function heavyClients(measurements: Measurements): Heavy[] {
  const { limits, past, windowMs } = measurements;
  return measureServers({ ...measurements, spanMs: past ? windowMs : 0 })
    .flatMap((server) =>
      server.clients.flatMap((client): Heavy[] => {
        const { user, sharePercent, seats, waiting, logged } = client;
        // A log counts a request's whole time in the stretch in which it ends.
        const lone = logged !== null && logged.requests < 5;
        if (user === loopbackUser || sharePercent < limits.clientSharePercent || lone) return [];
        const proof = weigh({ ...client, open: seats + waiting }, limits);
        return proof ? [{ client, server, proof }] : [];
      }),
    )
    .sort((a, b) => a.proof.localeCompare(b.proof, 'en') || b.client.sharePercent - a.client.sharePercent);
}
