import { lookup } from 'node:dns/promises';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { withDeadline } from '../../../access/failure.ts';
import { hasHostAccess } from '../../../core/config/hosts.ts';
import { readSockets } from '../readers/sockets.ts';
import { paths } from './paths.ts';
import { observe, type Probe } from '../../../access/probe.ts';

/** Ping can be clean while the peer port drops packets. The members' own connections show that. */
export const peerSockets: Probe = {
  name: 'peer-sockets',
  rests: 1,
  cadence: 'counters',
  applies: hasHostAccess,
  start: () => (context) => {
    const perHost = new Map<string, Promise<ReturnType<typeof readSockets>>>();
    return Promise.all(
      paths(context).map(({ hosts, about, target, port }) => {
        const listed =
          perHost.get(about.subject) ??
          hosts.run(about.subject, 'peer-sockets', [port]).then(outputOf).then(readSockets);
        perHost.set(about.subject, listed);
        return observe('peer-sockets', about, async () => {
          const byRemote = await listed;
          const addresses = await withDeadline(context.config.timeout, () => lookup(target, { all: true }));
          return Object.fromEntries(
            addresses.flatMap(({ address }) => Object.entries(byRemote.get(address) ?? {})),
          );
        });
      }),
    );
  },
};
