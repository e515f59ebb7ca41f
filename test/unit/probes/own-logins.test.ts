import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { openKube } from '../../../src/access/kube/kube.ts';
import { ownLogins } from '../../../src/features/certificates/probes.ts';
import { createAuthority, needs } from '../../lab/index.ts';
import { now, writtenCluster } from '../../support/cluster.ts';

const day = 86_400_000;
const dir = mkdtempSync(join(tmpdir(), 'logins-'));
afterAll(() => rmSync(dir, { recursive: true }));

const tokenWith = (claims: unknown) =>
  `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;
const token = (lifeDays: number, leftDays: number) =>
  tokenWith({ iat: (now + (leftDays - lifeDays) * day) / 1000, exp: (now + leftDays * day) / 1000 });

function saved(name: string, text: string) {
  writeFileSync(join(dir, name), text);
  return join(dir, name);
}

/** Gives a function that makes a healthy cluster's report, with the logins as they are then. */
function reporter(user: object, config = {}) {
  const kubeconfig = stringify({
    clusters: [{ name: 'a', cluster: { server: 'https://127.0.0.1:6443' } }],
    users: [{ name: 'a', user }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    'current-context': 'a',
  });
  const kube = openKube({ kubeconfig: saved('config', kubeconfig), inCluster: false }, 1000);
  onTestFinished(() => kube.close());
  return () => {
    const cluster = writtenCluster();
    for (const { subject, peer, value } of ownLogins({ access: { kube }, config } as never))
      cluster.add('certificate', subject, value, { peer });
    return cluster.report();
  };
}

test('a token of 90 days warns before it ends, until its file is replaced', () => {
  const old = token(90, 10);
  const report = reporter({ tokenFile: saved('token', `${old}\n`) });
  expect(report()).toMatchObject({
    status: 'warning',
    findings: [
      {
        id: 'certificate-expiring',
        subject: 'planeprobe',
        summary: expect.stringMatching(/^The kubeconfig token of planeprobe expires in 10/),
        next: expect.stringContaining('make-kubeconfig'),
      },
    ],
  });
  expect(JSON.stringify(report())).not.toContain(old.split('.')[1]);
  saved('token', token(90, 90));
  expect(report()).toMatchObject({ status: 'ok', findings: [] });
});

test.each([
  ['a token with a month left', { token: token(90, 30) }],
  ["a person's session near its end", { token: token(1, 0.01) }],
  ['a token that never ends', { token: tokenWith({ iat: 1 }) }],
  ['a token whose dates are no dates', { token: tokenWith({ iat: -1e300, exp: 'soon' }) }],
  ['a token that is no JSON', { token: 'abcdef.0123456789abcdef' }],
  ['a token file that is gone', { tokenFile: 'absent' }],
  ['a certificate that is none', { 'client-certificate-data': 'bm8=' }],
  ['a login plugin', { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: 'false' } }],
])('%s raises nothing', (_, user) => {
  expect(reporter(user)()).toMatchObject({ status: 'ok', findings: [] });
});

test("Prometheus's token warns too", () => {
  const prometheus = { tokenFile: saved('prometheus', `${token(365, 20)}\r\n`) };
  expect(reporter({}, { prometheus })().findings).toMatchObject([
    { summary: expect.stringMatching(/^The Prometheus token of planeprobe expires/) },
  ]);
});

test.runIf(needs('openssl'))("the kubeconfig's client certificate warns too", () => {
  const { cert, key } = createAuthority(dir, 'ca').issue({
    commonName: 'me',
    notBefore: new Date(now - 360 * day),
    notAfter: new Date(now + 5 * day),
  });
  expect(reporter({ 'client-certificate': cert, 'client-key': key })().findings).toMatchObject([
    {
      severity: 'warning',
      summary: expect.stringMatching(/^The kubeconfig client certificate of planeprobe/),
    },
  ]);
});

test("planeprobe's expired login is no fault of the API server", () => {
  const { figures, findings } = reporter({ token: token(90, -1) })();
  expect(figures.filter(({ name, value }) => name.endsWith('certificate_expired') && value > 0)).toEqual([]);
  expect(findings).toMatchObject([{ id: 'certificate-expiring', severity: 'info' }]);
});
