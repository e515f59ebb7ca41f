import { copyFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { kubeconfigText } from '../lab/kubernetes/kubeconfig.ts';
import { createAuthority, needs, startLab, waitFor, type Lab } from '../lab/index.ts';
import { etcdAccess } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { serve } from '../support/served.ts';

describe.runIf(needs('lab', 'kube-apiserver'))('under a running service', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ members: 1, apiservers: 1 });
  });
  afterAll(() => lab?.stop());

  async function tokenOf(name: string): Promise<string> {
    const post = (path: string, body: object) =>
      lab.kube.request(path, { method: 'POST', body: JSON.stringify(body), timeoutMs: 30_000 });
    const accounts = '/api/v1/namespaces/default/serviceaccounts';
    await post(accounts, { metadata: { name } });
    await post('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
      metadata: { name },
      roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', name, namespace: 'default' }],
    });
    return JSON.parse(await post(`${accounts}/${name}/token`, { spec: {} })).status.token;
  }

  test('a rotated etcd certificate and Kubernetes token are taken up', { timeout: 300_000 }, async () => {
    const { url } = lab.kube.apiserver(1);
    const tokenFile = lab.site.scope.write('token', await tokenOf('old'));
    const kubeconfig = lab.site.scope.write(
      'kubeconfig',
      kubeconfigText(url, lab.kube.ca.cert, { tokenFile: 'token' }),
    );
    // A certificate that etcd refuses, so that only the new one can explain success.
    const { cert, key } = createAuthority(lab.dir, 'retired').issue({
      commonName: 'planeprobe',
      usage: 'client',
    });
    const { name, etcd } = etcdAccess(lab);
    const cluster = { name, etcd: { ...etcd, cert, key }, kubernetes: { kubeconfig, apiServers: [url] } };
    const { daemon, report } = await serve(lab, cluster);
    const { pid } = daemon;
    const failing = async () =>
      (await report()).notMeasured.map(({ source, reason }) => `${source} ${reason}`);
    await eventually(async () => expect(await failing()).toEqual(['etcd-members tls']));

    copyFileSync(lab.tls.cert, cert);
    copyFileSync(lab.tls.key, key);
    await waitFor(async () => (await report()).members[0]?.state === 'up', { what: 'the new certificate' });

    await lab.kube.request('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/old', {
      method: 'DELETE',
    });
    await waitFor(async () => (await failing()).includes('apiserver-health denied'), {
      what: 'the old token to fail',
    });
    writeFileSync(tokenFile, `${await tokenOf('new')}\n`);
    // A rare probe that has failed is tried again only after 30 s.
    await eventually(async () => expect(await failing()).toEqual([]), 150_000);
    expect(daemon.pid).toBe(pid);
  });
});
