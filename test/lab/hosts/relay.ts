import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Host, Site } from '../host.ts';

/** Unix sockets cross network namespaces, so the machine needs no interface or route into the lab. */
export async function startRelay(operator: Host): Promise<Site['reach']> {
  const path = join(operator.dir, 'relay.sock');
  const script = fileURLToPath(new URL('relay-far-end.js', import.meta.url));
  const farEnd = operator.spawn([process.execPath, script, path], {
    name: 'relay',
    env: { NODE_OPTIONS: '' },
  });
  await farEnd.until(() => farEnd.log().includes('listening'), { intervalMs: 20 });

  const carry = (client: Socket, target: string) => {
    const relay = connect({ path, allowHalfOpen: true });
    relay.on('error', () => client.destroy()).on('close', () => client.destroySoon());
    client.on('error', () => {}).on('close', () => relay.destroySoon());
    relay.write(`${target}\n`);
    client.pipe(relay).pipe(client);
  };
  const listen = async (target: string) => {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => carry(client, target));
    operator.scope.onStop(() => server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${(server.address() as AddressInfo).port}`;
  };

  const open = new Map<string, Promise<string>>();
  return (address, port) => {
    const target = `${address} ${port}`;
    if (!open.has(target)) open.set(target, listen(target));
    return open.get(target)!;
  };
}
