import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { handshake } from '../../../src/access/handshake.ts';

test.each(['http', 'https'])('a server that hangs up on %s is a failure, not a crash', async (scheme) => {
  const server = createServer((socket) => socket.resume().end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await expect(handshake(url, {}, 20_000)).rejects.toThrow('closed the connection at once');
});
