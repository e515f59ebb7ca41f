// Stands in for webhooks and aggregated APIs. Arguments: address, port, certificate, key.
// A webhook's path says how it behaves: /allow/MS, /deny/MS or /error/MS, each after that many milliseconds.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import process from 'node:process';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const [address, port, cert, key] = process.argv.slice(2);

async function answer(incoming) {
  const [, behaviour, ...rest] = incoming.url.split('?')[0].split('/');
  if (incoming.method === 'GET') {
    const discovery = {
      kind: 'APIResourceList',
      apiVersion: 'v1',
      groupVersion: rest.join('/'),
      resources: [],
    };
    return behaviour === 'apis' && rest.length === 2 ? [200, discovery] : [404, {}];
  }
  const { apiVersion, kind, request } = await json(incoming);
  await sleep(Number(rest[0]));
  const response = {
    uid: request.uid,
    allowed: behaviour === 'allow',
    result: { status: 'Success' },
    convertedObjects: request.objects?.map((it) => ({ ...it, apiVersion: request.desiredAPIVersion })),
  };
  return [behaviour === 'error' ? 500 : 200, { apiVersion, kind, response }];
}

createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (incoming, outgoing) => {
  answer(incoming).then(
    ([status, body]) =>
      outgoing.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
    () => outgoing.destroy(),
  );
}).listen(Number(port), address, () => process.stdout.write('listening\n'));
