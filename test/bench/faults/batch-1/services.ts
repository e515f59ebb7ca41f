import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { faults, program, request, type Lab } from '../../../lab/index.ts';
import { blame, withUser } from '../scenario.ts';
import { userGroup, userSpace } from '../user.ts';
import { withKms } from './parts.ts';

const newSigner = () => ({ kid: randomUUID(), ...generateKeyPairSync('ec', { namedCurve: 'P-256' }) });
const encoded = (object: object) => Buffer.from(JSON.stringify(object)).toString('base64url');

async function startIssuer(lab: Lab) {
  const { address } = lab.operator;
  const url = `https://${address}:5556`;
  const tls = lab.kube.ca.issue({ commonName: 'issuer', sans: [address], usage: 'server' });
  let [signer, keysDown] = [newSigner(), false];
  const pems = { cert: readFileSync(tls.cert), key: readFileSync(tls.key) };
  const server = createServer(pems, (incoming, outgoing) => {
    if (incoming.url !== '/keys')
      return outgoing.end(JSON.stringify({ issuer: url, jwks_uri: `${url}/keys` }));
    if (keysDown) return outgoing.writeHead(503).end('no healthy upstream');
    const key = { ...signer.publicKey.export({ format: 'jwk' }), kid: signer.kid, alg: 'ES256' };
    outgoing.end(JSON.stringify({ keys: [key] }));
  });
  await once(server.listen(5556, address), 'listening');
  lab.site.scope.onStop(() => server.close().closeAllConnections());
  const token = () => {
    const exp = Math.floor(Date.now() / 1000) + 600;
    const claims = { iss: url, aud: 'kubernetes', sub: 'developer', groups: [userGroup], exp };
    const signed = `${encoded({ alg: 'ES256', kid: signer.kid })}.${encoded(claims)}`;
    const signature = sign('sha256', Buffer.from(signed), {
      key: signer.privateKey,
      dsaEncoding: 'ieee-p1363',
    });
    return `${signed}.${signature.toString('base64url')}`;
  };
  return { url, ca: tls.ca, token, rotateAndFail: () => ([signer, keysDown] = [newSigner(), true]) };
}

export const serviceFaults = [
  // kubernetes-sigs/aws-encryption-provider#46
  withUser(
    { name: 'kms-plugin-slow', places: ['service/calls', 'service/process'], alsoTrue: ['apiserver-down'] },
    async (lab) => {
      const { plugins, user } = await withKms(lab);
      const inject = async () => {
        plugins[1].delayMs = 2000;
        return { what: 'master-2, 2 s', causes: blame({}, lab.member(2).host) };
      };
      return { user, inject };
    },
  ),

  // k3s-io/k3s#5278
  withUser(
    { name: 'oidc-keys-unreachable', places: ['service/calls', 'service/network', 'service/process'] },
    async (lab) => {
      const issuer = await startIssuer(lab);
      await faults.restartApiServers(lab, () => [
        `--oidc-issuer-url=${issuer.url}`,
        `--oidc-ca-file=${issuer.ca}`,
        '--oidc-client-id=kubernetes',
        '--oidc-groups-claim=groups',
        '--oidc-signing-algs=ES256',
      ]);
      const inject = async () => {
        issuer.rotateAndFail();
        return { what: 'the issuer has a new key, and answers 503 for it', causes: blame({}) };
      };
      return { user: { token: issuer.token }, inject };
    },
  ),

  // kubernetes/kubernetes#57440
  withUser(
    {
      name: 'events-etcd-hangs',
      places: [
        'etcd/process',
        'etcd/calls',
        'etcd/network',
        'service/process',
        'service/calls',
        'service/network',
      ],
      alsoTrue: ['datastore-unavailable', 'datastore-slow'],
    },
    async (lab) => {
      const host = await lab.site.addHost('events-1');
      const url = `http://${host.address}:2379`;
      const etcd = host.spawn([
        program('etcd'),
        `--data-dir=${host.path('/var/lib/etcd')}`,
        `--listen-client-urls=${url}`,
        `--advertise-client-urls=${url}`,
        `--listen-peer-urls=http://${host.address}:2380`,
        '--unsafe-no-fsync',
      ]);
      await etcd.until(() => request(`${url}/health`));
      await faults.restartApiServers(lab, () => [`--etcd-servers-overrides=/events#${url}`]);
      const event = {
        metadata: { generateName: 'deployed-' },
        involvedObject: { kind: 'Pod', namespace: 'shop', name: 'web' },
      };
      const calls = {
        events: (send) => send(`${userSpace}/events?limit=20`),
        event: (send) => send(`${userSpace}/events`, 'POST', event),
      };
      const inject = async () => {
        etcd.freeze();
        return { what: 'the etcd of Events is frozen', causes: blame({}) };
      };
      return { user: { calls }, inject };
    },
  ),
];
