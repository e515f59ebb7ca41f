import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../src/package-root.ts';
import {
  needs,
  repeating,
  request,
  startExtensions,
  startNodeLab,
  waitFor,
  type NodeLab,
} from '../lab/index.ts';
import { check, despiteLoad, etcdAccess, fullAccess, planeprobe } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { lastingGaps } from './install/gaps.ts';
import { allows, grantsIn, objectsIn, requestsIn } from './install/grants.ts';
import { buildImage } from './install/image.ts';
import { installCrds, put } from './provisioning/cluster-api-lab.ts';

describe.runIf(needs('nodes', 'podman', 'buildah'))('deploy/ and the image', () => {
  let lab: NodeLab;
  let rendered: ReturnType<typeof objectsIn>;
  let applied: string;

  const tokenOf = async (...flags: string[]) =>
    (await lab.kube.kubectl(['--namespace=planeprobe', 'create', 'token', 'planeprobe', ...flags])).trim();

  beforeAll(async () => {
    lab = await startNodeLab({ members: 1, etcdPods: true, apiserverFlags: ['--vmodule=httplog=3'] });
    const open = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const group = 'monitoring.coreos.com';
    for (const kind of ['ServiceMonitor', 'PrometheusRule']) {
      const plural = `${kind.toLowerCase()}s`;
      const versions = [{ name: 'v1', served: true, storage: true, schema: open }];
      await put(lab, {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `${plural}.${group}` },
        spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
      });
    }
    for (const name of ['capi-system', 'capi-kubeadm-control-plane-system']) {
      await put(lab, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    }
    await installCrds(lab, 'v1beta2');

    // With every option turned on.
    const folder = join(lab.dir, 'deploy');
    cpSync(packagePath('deploy'), folder, { recursive: true });
    const file = join(folder, 'kustomization.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('# - components', '  - components'));
    rendered = objectsIn(await lab.kube.kubectl(['kustomize', folder]));
    applied = await lab.kube.kubectl(['apply', '--validate=strict', '--warnings-as-errors', '-k', folder]);
  });
  afterAll(() => lab?.stop());

  test('a real API server accepts the manifests, under the restricted Pod Security level', () => {
    expect(applied.trim().split('\n')).toHaveLength(rendered.length);
    const kinds = ['Deployment', 'PersistentVolumeClaim', 'ServiceMonitor', 'PrometheusRule'];
    expect(rendered.map(({ kind }) => kind)).toEqual(expect.arrayContaining(kinds));
    const monitoring = rendered.filter(({ apiVersion }) => apiVersion.startsWith('monitoring.coreos.com/'));
    expect(monitoring.map(({ metadata }) => metadata.labels.release)).toEqual(
      Array(2).fill('kube-prometheus-stack'),
    );
    // A selector cannot change, so the label must stay out of it.
    expect(rendered.find(({ kind }) => kind === 'Deployment').spec.selector.matchLabels).not.toHaveProperty(
      'release',
    );
    expect(
      grantsIn(rendered).filter(
        (grant) => !/^(get|list|watch) /.test(grant) || /secrets|exec|proxy|^\w+ (\*\/|\/\*)/.test(grant),
      ),
    ).toEqual([]);
  });

  test(
    'every probe works with that account’s token, and every grant of deploy/rbac is used',
    { timeout: 300_000 },
    async () => {
      // A silent node draws the requests that a well cluster never sees. Its address is a real host's.
      const { address } = await lab.addHost('silent');
      const long = new Date(Date.now() - 600_000).toISOString();
      const conditions = [
        { type: 'Ready', status: 'Unknown', lastHeartbeatTime: long, lastTransitionTime: long },
      ];
      const labels = { staged: '' };
      const add = (node: object) =>
        lab.kube.request('/api/v1/nodes', { method: 'POST', body: JSON.stringify(node), timeoutMs: 30_000 });
      await add({
        metadata: { name: 'silent', labels },
        status: { conditions, addresses: [{ type: 'InternalIP', address }] },
      });

      const kubernetes = { kubeconfig: lab.kube.kubeconfigFor({ token: await tokenOf() }) };
      const { etcd, ...access } = etcdAccess(lab);
      const cluster = {
        ...access,
        etcd: { ...etcd, log: { source: 'pod' } },
        kubernetes,
        timeout: '5s',
        thresholds: despiteLoad,
      };
      await eventually(async () => {
        const alone = await check(lab, cluster, ['--window', '1s', '--workloads']);
        expect(alone.report.notMeasured).toEqual([]);
        expect(alone.report.findings).toContainEqual(
          expect.objectContaining({ area: 'nodes', subject: 'silent' }),
        );
      });
      // Only above 200 are Nodes read one by one, and only with SSH is the client CA needed.
      const ready = { conditions: [{ ...conditions[0], status: 'True' }] };
      for (let n = 0; n < 200; n++) await add({ metadata: { name: `well-${n}`, labels }, status: ready });
      // Only a webhook that fails has its CRD and its Service looked up.
      const extensions = await startExtensions(lab);
      const undos = [
        repeating(() => extensions.writeConverted('brokens')),
        await extensions.conversion('brokens', { service: 'no-pods' }),
        extensions.stop,
      ];
      const requests = await eventually(async () => {
        // Only without etcd access is the API server asked about etcd.
        await check(lab, { name: 'lab', kubernetes }, ['--window', '1s']);
        await check(lab, { ...cluster, ssh: fullAccess(lab).ssh }, ['--window', '1s']);
        const requests = requestsIn(lab.kube.apiserver(1).daemon.log());
        expect(requests.map(({ asked }) => asked)).toContain('list cluster.x-k8s.io/machines - -');
        const grants = grantsIn(
          rendered.filter(({ metadata }) => !/cluster-api|deep-look/.test(metadata.name)),
        );
        expect(grants.filter((grant) => !requests.some(({ asked }) => allows(grant, asked)))).toEqual([]);
        return requests;
      });
      for (const undo of undos) await undo();
      await lab.kube.request('/api/v1/nodes?labelSelector=staged', { method: 'DELETE', timeoutMs: 60_000 });
      expect(requests.filter(({ status }) => status === 403)).toEqual([]);
    },
  );

  test('on a master with real static pods, check needs no flag and misses nothing', async () => {
    await eventually(async () => {
      const argv = [...planeprobe, 'check', '--window', '1s', '-o', 'json'];
      const { stdout, stderr } = await lab.member(1).host.exec(argv, { check: false });
      expect(stderr).toMatch(/Found kubeadm[^]*manifests\/etcd\.yaml[^]*admin\.conf/);
      const [report] = JSON.parse(stdout).clusters;
      expect(report.members).toMatchObject([{ host: 'cp-1', state: 'up' }]);
      expect(lastingGaps(report)).toEqual([]);
    });
  });

  test('the image probes the lab as the Deployment would run it', { timeout: 600_000 }, async () => {
    const host = await lab.addHost('runner');
    const podman = await buildImage(host);
    const [container] = rendered.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
    const config = rendered.find(({ kind }) => kind === 'ConfigMap').data['planeprobe.yaml'];
    const [scrape] = rendered.find(({ kind }) => kind === 'ServiceMonitor').spec.endpoints;
    const account = '/var/run/secrets/kubernetes.io/serviceaccount';
    const files = {
      '/etc/planeprobe/config/planeprobe.yaml': config.replace(/https:[\d./]+:2379/, lab.endpoints[0]),
      '/etc/planeprobe/secrets/ca.crt': readFileSync(lab.tls.ca),
      '/etc/planeprobe/secrets/client.crt': readFileSync(lab.tls.cert),
      '/etc/planeprobe/secrets/client.key': readFileSync(lab.tls.key),
      '/etc/planeprobe/secrets/password': 'a-password',
      [`/etc/planeprobe/secrets/${scrape.authorization.credentials.key}`]: 'a-token',
      [`${account}/ca.crt`]: readFileSync(lab.kube.ca.cert),
      [`${account}/token`]: await tokenOf(),
    };
    await host.exec([
      ...podman,
      ...'run --detach --name=probe --pull=never --network=host --read-only'.split(' '),
      ...'--read-only-tmpfs=false --cap-drop=all --security-opt=no-new-privileges'.split(' '),
      ...Object.entries(files).map(
        ([path, text]) => `--volume=${host.writeFile(`/run/pod${path}`, text)}:${path}:ro`,
      ),
      `--env=KUBERNETES_SERVICE_HOST=${lab.member(1).host.address}`,
      '--env=KUBERNETES_SERVICE_PORT=6443',
      'planeprobe',
      ...container.args,
    ]);
    const url = await lab.expose(9847, host.address);
    const logs = async () => JSON.stringify(await host.exec([...podman, 'logs', 'probe']));
    await waitFor(() => request(`${url}${container.readinessProbe.httpGet.path}`)).catch(async () =>
      expect.fail(await logs()),
    );
    await expect(request(`${url}/report.json`)).rejects.toThrow('answered 401');
    const person = { headers: { authorization: `Basic ${btoa('planeprobe:a-password')}` } };
    const prometheus = { headers: { authorization: 'Bearer a-token' } };
    await eventually(async () => {
      const [report] = JSON.parse(await request(`${url}/report.json`, person)).clusters;
      expect(report.members).toMatchObject([{ host: 'cp-1', state: 'up' }]);
      expect(lastingGaps(report)).toEqual([]);
    });
    await waitFor(async () =>
      /planeprobe_history_rounds_stored_total\S* [1-9]/.test(await request(`${url}/metrics`, prometheus)),
    );
    expect(await request(`${url}/playbooks/etcd-fragmented`, person)).toContain('defrag');
    await eventually(() => host.exec([...podman, 'healthcheck', 'run', 'probe']));
    expect((await host.exec([...podman, 'exec', 'probe', 'id', '-u'])).stdout).toBe('65532\n');
    await host.exec([...podman, 'stop', '--time=45', 'probe']);
    expect((await host.exec([...podman, 'inspect', '--format={{.State.ExitCode}}', 'probe'])).stdout).toBe(
      '0\n',
    );
  });
});
