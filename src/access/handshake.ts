import { once } from 'node:events';
import { connect as connectTcp, isIP } from 'node:net';
import type { Socket } from 'node:net';
import { TLSSocket, connect as connectTls } from 'node:tls';
import type { ConnectionOptions } from 'node:tls';
import type { X509Certificate } from 'node:crypto';
import { hostOf, portOf } from '../core/urls.ts';
import { AccessError, withDeadline } from './failure.ts';

// The HTTP/2 client preface and an empty SETTINGS frame, to which a server answers with its own.
const greeting = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0', 'latin1');

function open(url: string, tls: ConnectionOptions): Socket {
  const target = { host: hostOf(url), port: portOf(url) };
  if (!url.startsWith('https:')) return connectTcp(target);
  const servername = tls.servername ?? (isIP(target.host) ? undefined : target.host);
  return connectTls({ ...target, ALPNProtocols: ['h2'], ...tls, servername });
}

/** Waits for the first bytes of a server that speaks HTTP/2. */
export async function greet(socket: Socket): Promise<void> {
  socket.write(greeting);
  await once(socket, 'readable');
  if (socket.read() === null) {
    const hint = socket instanceof TLSSocket ? '' : ': if it expects TLS, use https://';
    throw new AccessError('unreachable', `the server closed the connection at once${hint}`);
  }
}

/**
 * Connects, waits for the server's first bytes and hangs up. Waiting matters: under TLS 1.3 a refused client
 * certificate shows only after the handshake. Returns the server's certificate, if it speaks TLS.
 */
export async function handshake(
  url: string,
  tls: ConnectionOptions,
  timeoutMs: number,
): Promise<X509Certificate | undefined> {
  // A hang-up in mid-handshake is 'readable' first, and an error before this function gets to run again.
  const socket = open(url, tls).on('error', () => undefined);
  try {
    return await withDeadline(timeoutMs, async () => {
      await greet(socket);
      return socket instanceof TLSSocket ? socket.getPeerX509Certificate() : undefined;
    });
  } finally {
    socket.destroy();
  }
}
