import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { openAccess } from '../../src/access/open.ts';
import { configSchema } from '../../src/app/config/schema.ts';
import { emptyTopology } from '../../src/core/topology.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { clusterApiProbe } from '../../src/features/provisioning/probes/cluster-api.ts';
import { checkCluster } from '../../src/sources/live/check-cluster.ts';
import { observationSchema } from '../../src/sources/observation-schema.ts';
import { needs, startLab, type Lab } from '../lab/index.ts';
import { eventually } from '../support/eventually.ts';
import { analyzed } from '../unit/provisioning/analyzed.ts';
import {
  blockedBecause,
  capi,
  cloningFailed,
  emptyField,
  noRoom,
  refusal,
  versions,
} from '../unit/provisioning/objects.ts';
import { grant, installCrds, put, remove, serveControllerLog } from './provisioning/cluster-api-lab.ts';

const set = 'MachineSet/md-0-abc12';

describe.runIf(needs('lab', 'kube-apiserver', 'kubectl'))('Cluster API on a real API server', () => {
  let lab: Lab;
  let dir: string;
  let controllerLog = '';
  let written = [];
  const kubeconfigs: Record<string, string> = {};

  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), 'audit-'));
    const rules = [
      { level: 'Metadata', users: ['reader'], omitStages: ['ResponseStarted', 'ResponseComplete'] },
    ];
    writeFileSync(
      join(dir, 'policy'),
      JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }),
    );
    const apiserverFlags = [`--audit-policy-file=${dir}/policy`, `--audit-log-path=${dir}/log`];
    lab = await startLab({ members: 1, apiservers: 1, apiserverFlags });
    await put(lab, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'capi-system' } });
    for (const user of ['reader', 'minimal', 'nobody']) {
      kubeconfigs[user] = lab.kube.kubeconfigFor(lab.kube.ca.issue({ commonName: user, usage: 'client' }));
    }
    await Promise.all([
      grant(lab, 'reader'),
      grant(lab, 'minimal', true),
      serveControllerLog(lab, () => controllerLog),
    ]);
  });
  afterAll(async () => {
    await lab?.stop();
    rmSync(dir, { recursive: true, force: true });
  });
  afterEach(async () => {
    await remove(lab, ...written);
    [written, controllerLog] = [[], ''];
    vi.useRealTimers();
  });

  async function write(...objects) {
    written.push(...objects);
    await put(lab, ...objects);
  }

  function configOf(user: string) {
    const etcd = { endpoints: lab.endpoints, cacert: lab.tls.ca, cert: lab.tls.cert, key: lab.tls.key };
    return configSchema.parse({
      clusters: [{ name: 'lab', timeout: '10s', etcd, kubernetes: { kubeconfig: kubeconfigs[user] } }],
    }).clusters[0];
  }

  const audited = () =>
    readFileSync(join(dir, 'log'), { encoding: 'utf8', flag: 'a+' })
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));

  /** One run of the probe alone, with what the API server saw of it. */
  async function probe(user = 'reader') {
    const config = configOf(user);
    const [access, topology, before] = [
      await openAccess(config),
      emptyTopology('lab', 'live'),
      audited().length,
    ];
    const context = {
      config,
      access,
      topology,
      spanMs: 0,
      report: null,
      signal: new AbortController().signal,
    };
    const found = await clusterApiProbe.start()(context).finally(access.close);
    const observations = found.map((item) => observationSchema.parse({ ...item, source: 'cluster-api' }));
    const report = diagnose({
      topology,
      observations,
      previous: [],
      now: Date.now(),
      thresholds: config.thresholds,
    });
    const findings = report.findings.filter(({ area }) => area === 'provisioning');
    const requests = audited()
      .slice(before)
      .map(({ verb, requestURI }) => `${verb} ${requestURI}`);
    return { ...report, findings, requests, everything: JSON.stringify([observations, report]) };
  }

  /** The API server stamps a new object with the present, so planeprobe's clock moves on instead, and then stands. */
  function inTwentyMinutes(version) {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 20 * 60_000 });
    return capi(version, Date.now());
  }

  test('without the CRDs it asks one question and reports nothing', async () => {
    expect(await probe()).toMatchObject({
      requests: ['get /apis/cluster.x-k8s.io'],
      provisioning: null,
      notMeasured: [],
    });
  });

  describe.each(versions)('%s', (version) => {
    beforeAll(() => installCrds(lab, version));

    test('a rollout that is blocked is named, with its condition', async () => {
      const { cluster, rollout } = inTwentyMinutes(version);
      await write(cluster(), ...rollout(18));
      await eventually(async () => {
        expect((await probe()).findings).toMatchObject([
          { id: 'capi-machine-stalled', role: 'cause', summary: expect.stringContaining(blockedBecause) },
        ]);
      });
    });

    test('ordinary provisioning is no finding, and costs etcd nothing', async () => {
      const { cluster, owner, deployment, machine } = capi(version, Date.now());
      await write(
        cluster(),
        owner('KubeadmControlPlane', 'cp', [1, 1], 0),
        machine('m', 'KubeadmControlPlane/cp', 'joining', 0),
      );
      await write(
        ...deployment('md-0', [2, 2], 0),
        machine('a', set, 'waiting', 0),
        machine('b', set, 'ready', 0),
      );
      await eventually(async () => {
        const { findings, notMeasured, provisioning, requests } = await probe();
        expect(provisioning.clusterApi).toMatchObject({
          version,
          machines: { total: 3, ready: 1 },
          pending: [{ layer: 'bootstrap' }, { layer: 'join' }],
        });
        expect({ findings, notMeasured }).toEqual({ findings: [], notMeasured: [] });
        const lists = requests.filter((request) => request.startsWith('list '));
        expect(lists).toHaveLength(5);
        expect(lists.filter((request) => !request.endsWith('?resourceVersion=0'))).toEqual([]);
      });
    });

    test("a Machine that was never created: the API server's own refusal, less the credential in it", async () => {
      const { deployment, provider } = capi(version, Date.now());
      const spec = { joinConfiguration: { nodeRegistration: {} }, files: [{ content: 'hunter2' }] };
      const { apiVersion, kind } = provider('KubeadmConfig', 'x', ['Ready', 'True', 0]);
      const input = JSON.stringify({ apiVersion, kind, metadata: { name: 'x' }, spec });
      const reply = await lab.kube
        .kubectl(['create', '--validate=false', '-f', '-'], { input })
        .catch((error) => error.message);
      const said = reply.slice(0, reply.lastIndexOf('\n('));
      expect(said).toContain('hunter2');
      await write(...deployment('md-0', [0, 3], 0, cloningFailed(0, said)));
      await eventually(async () => {
        const { findings, everything } = await probe();
        expect(findings).toMatchObject([
          { id: 'capi-template-invalid', subject: 'MachineDeployment default/md-0' },
        ]);
        expect(findings[0].summary).toContain(emptyField);
        expect(findings[0].evidence.join()).toContain(
          `${emptyField} in body should have at least 1 properties`,
        );
        expect(everything).not.toContain('hunter2');
      });
      const dump = await lab.kube.kubectl(['get', 'machinedeployments,machinesets', '-o', 'yaml']);
      expect((await analyzed(dump)).found).toEqual([
        'capi-template-invalid MachineDeployment default/md-0 warning cause',
      ]);
    });

    test('a VM that cannot be scheduled, and Running without a CNI', async () => {
      const { deployment, machine, provider } = inTwentyMinutes(version);
      await write(...deployment('md-0', [1, 1], 20), machine('a', set, 'unschedulable', 20));
      await write(provider('KubevirtMachine', 'a', ['VMProvisioned', 'False', 20, 'Unschedulable', noRoom]));
      await write(...deployment('md-1', [1, 1], 20), machine('b', 'MachineSet/md-1-abc12', 'no-cni', 18));
      await eventually(async () => {
        const { findings } = await probe();
        expect(findings.map(({ summary }) => summary)).toEqual([
          expect.stringMatching(/md-0 has been stalled for (1\d|20) minutes: the VM cannot be scheduled/),
          expect.stringMatching(/md-1 has been stalled for 18 minutes: the Node has joined but has no CNI/),
        ]);
        expect(findings[0].evidence[1]).toContain(`KubevirtMachine default/a has VMProvisioned=False`);
      });
      const { findings, notMeasured } = await probe('minimal');
      expect(findings[0].evidence.join()).toContain(noRoom);
      expect(notMeasured.map(({ reason, subjects }) => `${reason} ${subjects}`).sort()).toEqual([
        'denied Cluster API events',
        'denied Cluster API providers',
      ]);
    });
  });

  test("the reason is taken from an event, or from the controller's log", async () => {
    const { cluster, owner, deployment, event } = capi('v1beta2', Date.now());
    const about =
      'controller="machineset" controllerGroup="cluster.x-k8s.io" controllerKind="MachineSet" namespace="default" name="md-0-abc12"';
    const error = JSON.stringify(
      `failed to clone bootstrap configuration from KubeadmConfigTemplate md-0 while creating a Machine: ${refusal}`,
    );
    controllerLog = `${new Date().toISOString()} E0101 00:00:00.000000       1 controller.go:353] "Reconciler error" err=${error} ${about}\n`;
    await write(cluster(), ...deployment('md-0', [0, 3], 2), owner('KubeadmControlPlane', 'cp', [0, 3], 2));
    await write(
      event('KubeadmControlPlane', 'cp', `Failed to create initial control plane Machine: ${refusal}`, 0),
    );
    await eventually(async () => {
      const { findings, notMeasured } = await probe();
      expect(notMeasured).toMatchObject([
        { reason: 'denied', subjects: ['the log in capi-kubeadm-control-plane-system'] },
      ]);
      expect(findings.map(({ id, evidence }) => `${id} ${evidence.at(-2)}`)).toEqual([
        expect.stringMatching(/^capi-template-invalid An event on KubeadmControlPlane default\/cp, 7 times/),
        expect.stringMatching(
          /^capi-template-invalid The controller's log on MachineSet default\/md-0-abc12/,
        ),
      ]);
    });
  });

  test('a reference to a Secret is not followed, and nothing is ever written', async () => {
    const { machine } = inTwentyMinutes('v1beta2');
    const odd = machine('a', set, 'booting', 20);
    odd.spec.infrastructureRef = { apiVersion: 'v1', kind: 'Secret', name: 'a' };
    await write(odd);
    await eventually(async () =>
      expect((await probe()).findings).toMatchObject([{ id: 'capi-machine-stalled' }]),
    );
    expect(audited().filter(({ verb }) => !['get', 'list', 'watch'].includes(verb))).toEqual([]);
    expect(audited().filter(({ requestURI }) => /secret/i.test(requestURI))).toEqual([]);
  });

  test('without RBAC it is not measured, rather than fine', async () => {
    expect(await probe('nobody')).toMatchObject({
      provisioning: null,
      notMeasured: [{ reason: 'denied', subjects: ['Cluster API'] }],
    });
  });

  test('it is part of a whole check', async () => {
    await write(...capi('v1beta2', Date.now()).deployment('md-0', [0, 3], 0, cloningFailed(0)));
    await eventually(async () => {
      const { report } = await checkCluster(configOf('reader'), { windowMs: 500 });
      expect(report.findings).toContainEqual(
        expect.objectContaining({ id: 'capi-template-invalid', area: 'provisioning' }),
      );
    });
  });
});
