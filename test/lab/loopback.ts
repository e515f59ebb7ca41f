import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Host, type Site } from './host.ts';
import type { Scope } from './scope.ts';

/** Picks a `127.x.y` that no other lab has. The claim is a listening socket, so it ends with this process. */
export async function claimSubnet(scope: Scope): Promise<string> {
  for (let tries = 1; ; tries++) {
    const subnet = `127.${randomInt(16, 250)}.${randomInt(256)}`;
    const claim = createServer((socket) => socket.destroy()).unref();
    try {
      await once(claim.listen(23790, `${subnet}.1`), 'listening');
      scope.onStop(() => claim.close());
      return subnet;
    } catch (error) {
      if (tries === 20) throw new Error('The lab needs all of 127.0.0.0/8, as on Linux', { cause: error });
    }
  }
}

export async function loopbackSite(scope: Scope): Promise<Site> {
  const subnet = await claimSubnet(scope);
  let next = 11;
  return {
    scope,
    operator: new Host(scope, 'operator', `${subnet}.2`),
    sshPort: 2222,
    addHost: async (name) => new Host(scope, name, `${subnet}.${next++}`),
    reach: async (address, port) => `${address}:${port}`,
  };
}
