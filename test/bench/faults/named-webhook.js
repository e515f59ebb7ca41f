// A webhook that keeps no connection open, a name server that leads every name to it, and one that is silent.
// Arguments: address, the silent one's address, certificate, key.
import { Buffer } from 'node:buffer';
import { createSocket } from 'node:dgram';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import process from 'node:process';
import { json } from 'node:stream/consumers';

const [address, silent, cert, key] = process.argv.slice(2);

function answerTo(query) {
  // The question follows a header of 12 bytes: a name that ends in 0, then its type and class.
  const end = query.indexOf(0, 12) + 5;
  const wantsAddress = query.readUInt16BE(end - 4) === 1;
  const header = [query[0], query[1], 0x85, 0x80, 0, 1, 0, Number(wantsAddress), 0, 0, 0, 0];
  const record = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 30, 0, 4, ...address.split('.').map(Number)];
  return Buffer.from([...header, ...query.subarray(12, end), ...(wantsAddress ? record : [])]);
}

const resolver = createSocket('udp4').bind(53, address);
resolver.on('message', (query, from) => resolver.send(answerTo(query), from.port, from.address));
createSocket('udp4').bind(53, silent);

createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (incoming, outgoing) => {
  json(incoming).then(
    ({ apiVersion, kind, request }) =>
      outgoing
        .writeHead(200, { 'content-type': 'application/json', connection: 'close' })
        .end(JSON.stringify({ apiVersion, kind, response: { uid: request?.uid, allowed: true } })),
    () => outgoing.destroy(),
  );
}).listen(9443, address, () => process.stdout.write('listening\n'));
