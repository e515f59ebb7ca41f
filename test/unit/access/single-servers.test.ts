import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { openKube } from '../../../src/access/kube/kube.ts';
import { leasesProbe } from '../../../src/features/controllers/probes.ts';
import { createAuthority } from '../../lab/index.ts';

/** A server on 127.0.0.1, and a kubeconfig that names it as localhost. */
async function setUp({
  names = ['localhost'],
  verify = true,
  listed = false,
  answer = (path) => [200, { path }],
}) {
  const dir = mkdtempSync(join(tmpdir(), 'servers-'));
  const tls = createAuthority(dir, 'ca').issue({ commonName: 'server', sans: names });
  const requests = [];
  const server = createServer(
    { cert: readFileSync(tls.cert), key: readFileSync(tls.key) },
    (request, reply) => {
      requests.push({ name: request.socket['servername'], token: request.headers.authorization });
      const [status, body] = answer(request.url);
      reply.writeHead(status as number).end(JSON.stringify(body));
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [usual, own] = ['localhost', '127.0.0.1'].map(
    (host) => `https://${host}:${server.address()['port']}`,
  );
  const trust = verify ? { 'certificate-authority': tls.ca } : { 'insecure-skip-tls-verify': true };
  const kubeconfig = join(dir, 'config');
  const content = {
    clusters: [{ name: 'a', cluster: { server: usual, ...trust } }],
    users: [{ name: 'a', user: { token: 'secret' } }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    'current-context': 'a',
  };
  writeFileSync(kubeconfig, stringify(content));
  const kube = openKube({ kubeconfig, apiServers: listed ? [own] : undefined } as never, 30_000);
  onTestFinished(() => {
    kube.close();
    server.close();
    rmSync(dir, { recursive: true });
  });
  return { kube, own, requests };
}

test.each(['localhost', '127.0.0.1'])(
  "a single server gets the kubeconfig's name, and may hold a certificate for %s",
  async (name) => {
    const { kube, own, requests } = await setUp({ names: [name] });
    await kube.get('/version', { server: own });
    expect((await kube.connect(own)).failure).toBeNull();
    expect(requests.map((request) => request.name)).toEqual(['localhost', 'localhost']);
  },
);

test('a certificate for neither is refused', async () => {
  const { kube, own, requests } = await setUp({ names: ['other.example'] });
  await expect(kube.get('/version', { server: own })).rejects.toThrow('does not match');
  expect(requests).toEqual([]);
});

test('without verification, the token goes to no address that was merely found', async () => {
  const { kube, own, requests } = await setUp({ verify: false });
  await expect(kube.get('/version', { server: own })).rejects.toThrow('list kubernetes.apiServers');
  await expect(kube.connect(own)).rejects.toThrow('list kubernetes.apiServers');
  expect(requests).toEqual([]);
});

test('without verification, it goes to an address that the config names', async () => {
  const { kube, own, requests } = await setUp({ verify: false, listed: true });
  await kube.get('/version', { server: own });
  expect(requests).toMatchObject([{ token: 'Bearer secret' }]);
});

test.each([
  [200, { holder: 'master-0_1' }],
  [404, null],
  [403, null],
])("where OpenShift keeps the scheduler's lease, a %i gives %j", async (status, lease) => {
  const answer = (path) =>
    path.endsWith('/openshift-kube-scheduler/leases/kube-scheduler')
      ? [status, { metadata: {}, spec: { holderIdentity: 'master-0_1' } }]
      : [path === '/apis/config.openshift.io' ? 200 : 404, {}];
  const { kube } = await setUp({ answer });
  const found = await leasesProbe.start([])({ access: { kube } } as never);
  expect(found.find(({ subject }) => subject === 'kube-scheduler')).toMatchObject({ value: { lease } });
});
