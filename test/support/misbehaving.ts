// Relays on loopback that pass on a real server's answers until a test tells them to spoil them.
import { once } from 'node:events';
import { createServer as createHttpServer, type ServerResponse } from 'node:http';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import type { Scope } from '../lab/index.ts';

async function listen(scope: Scope, server: Server, address: string): Promise<number> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(0, address), 'listening');
  scope.onStop(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/**
 * While `swallowing`, bytes vanish and nothing is closed. A connection that has lost bytes stays dead afterwards,
 * as it does behind a firewall that has forgotten it.
 */
export async function blackHole(scope: Scope, address: string, target: number) {
  const relay = { port: 0, swallowing: false };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: target, host: address, noDelay: true });
    let dead = false;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on('data', (chunk) => (dead ||= relay.swallowing) || to.write(chunk));
      from.on('error', () => {});
    }
    client.on('close', () => upstream.destroy());
    upstream.on('close', () => dead || client.destroy());
  });
  relay.port = await listen(scope, server, address);
  return relay;
}

type Spoil = (response: ServerResponse, page: string) => void;

const status =
  (code: number): Spoil =>
  (response) =>
    response.writeHead(code).end('{"kind":"Status"}');

const spoils = {
  '401': status(401),
  '403': status(403),
  '410': status(410),
  '429': status(429),
  'a drip'(response) {
    const timer = setInterval(() => response.write(' '), 50);
    response.on('close', () => clearInterval(timer));
  },
  'a reply that never ends': (response, page) => response.write(page.slice(0, 10)),
  'an oversized reply'(response) {
    const chunk = Buffer.alloc(2 ** 20, 'etcd_server_slow_apply_total 1\n');
    let left = 200;
    const send = () => (left-- > 0 ? response.write(chunk) : response.end());
    response.on('drain', send);
    send();
  },
  'a garbled reply': (response, page) =>
    response.end(Buffer.from(page).map((byte, at) => (at % 7 ? byte : 0xff))),
} satisfies Record<string, Spoil>;

/** Answers each path with what `real` gives for it, or as `spoil` says. */
export async function httpRelay(scope: Scope, address: string, real: (path: string) => Promise<string>) {
  const relay = { url: '', spoil: null as keyof typeof spoils | null };
  const server = createHttpServer(async (request, response) => {
    const { spoil } = relay;
    const page = await real(request.url!).catch(() => null);
    if (spoil) spoils[spoil](response, page ?? '');
    else response.writeHead(page === null ? 404 : 200).end(page ?? '');
  });
  relay.url = `http://${address}:${await listen(scope, server, address)}`;
  return relay;
}
