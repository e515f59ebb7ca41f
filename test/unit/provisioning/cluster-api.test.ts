import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { analyzed, clock, fixture } from './analyzed.ts';
import { capi, cloningFailed, emptyField, noRoom, refusal, versions } from './objects.ts';

const set = 'MachineSet/md-0-abc12';
const cp = 'KubeadmControlPlane/cp';
const stalled = 'capi-machine-stalled MachineDeployment default/md-0';

describe.each(versions)('objects of %s', (version) => {
  const { ago, cluster, owner, deployment, machine, provider, event } = capi(version, clock);
  const dump = (...items: object[]) =>
    analyzed(stringify({ apiVersion: 'v1', items, kind: 'List' }, { aliasDuplicateObjects: false }));
  /** With an object that has just changed, which proves when the dump was taken. */
  const fresh = (...items: object[]) =>
    dump(...items, machine('other', 'MachineSet/other-abc12', 'ready', 0));
  const md = deployment('md-0', [1, 1], 60);

  test('a refused template is named with its field and rule, at once', async () => {
    const { found, findings } = await dump(...deployment('md-0', [0, 3], 0, cloningFailed(0)));
    expect(found).toEqual(['capi-template-invalid MachineDeployment default/md-0 warning cause']);
    expect(findings[0].summary).toContain(`bootstrap template is refused at ${emptyField}`);
    const list = version === 'v1beta1' ? 'status.conditions' : 'status.deprecated.v1beta1.conditions';
    expect(findings[0].evidence[0]).toContain(
      `creation layer since ${new Date(clock).toISOString()}: MachineDeployment md-0 → MachineSet md-0-abc12 (in:`,
    );
    expect(findings[0].evidence[1]).toContain(
      `MachinesCreated=False in ${list}, reason BootstrapTemplateCloningFailed: ${refusal} (in:`,
    );
    expect(findings[0].next).toContain('criSocket');
  });

  test("an event gives the reason for the control plane's missing Machine", async () => {
    const said = event(
      'KubeadmControlPlane',
      'cp',
      `Failed to create initial control plane Machine for cluster default/prod control plane: ${refusal}`,
      1,
    );
    const { found } = await fresh(cluster(), owner('KubeadmControlPlane', 'cp', [0, 3], 2), said);
    expect(found).toEqual(['capi-template-invalid KubeadmControlPlane default/cp warning cause']);
  });

  test('a webhook that is down is not an invalid template', async () => {
    const down = cloningFailed(
      20,
      'Internal error occurred: failed calling webhook "default.kubeadmconfig": connection refused',
    );
    const { findings } = await fresh(...deployment('md-0', [0, 3], 20, down));
    expect(findings).toMatchObject([
      { id: 'capi-machine-stalled', summary: expect.stringContaining('never created (0 of 3 exist)') },
    ]);
  });

  test('a template that does not exist', async () => {
    const missing = (minutes: number) =>
      fresh(...deployment('md-0', [0, 3], minutes, [], 'KubevirtMachineTemplate does not exist'));
    expect((await missing(1)).found).toEqual([]);
    expect((await missing(6)).findings).toMatchObject([
      {
        id: 'capi-template-invalid',
        summary: expect.stringContaining('KubevirtMachineTemplate does not exist'),
      },
    ]);
  });

  test('VMs that cannot be scheduled make one finding, quoting the provider', async () => {
    const machines = ['a', 'b', 'c'].map((name) => machine(name, set, 'unschedulable', 6));
    const { found, findings } = await fresh(
      ...md,
      ...machines,
      provider('KubevirtMachine', 'a', ['VMProvisioned', 'False', 6, 'Unschedulable', noRoom]),
    );
    expect(found).toEqual([`${stalled} warning cause`]);
    expect(findings[0].summary).toContain('for 6 minutes: the VM cannot be scheduled on 3 Machines');
    expect(findings[0].evidence[0]).toContain(
      'MachineDeployment md-0 → MachineSet md-0-abc12 → Machine a → KubevirtMachine a',
    );
    expect(findings[0].evidence[1]).toContain(
      `KubevirtMachine default/a has VMProvisioned=False in status.conditions, reason Unschedulable: ${noRoom}`,
    );
  });

  test.each([
    ['no-cni', 5, 'has no CNI'],
    ['joining', 15, 'no Node has joined'],
    ['booting', 15, 'infrastructure is not ready'],
  ] as const)('%s becomes a finding after %i minutes', async (stage, minutes, words) => {
    expect(await fresh(...md, machine('a', set, stage, minutes - 1))).toMatchObject({
      status: 'ok',
      found: [],
    });
    const { findings } = await fresh(...md, machine('a', set, stage, minutes));
    expect(findings).toMatchObject([{ severity: 'warning', summary: expect.stringContaining(words) }]);
  });

  test('a failureMessage counts at once', async () => {
    const failed = machine('a', set, 'booting', 0);
    const failure = { failureMessage: 'instance quota exceeded' };
    Object.assign(failed.status, version === 'v1beta1' ? failure : { deprecated: { v1beta1: failure } });
    expect((await dump(...md, failed)).findings[0].evidence[1]).toContain('instance quota exceeded');
  });

  test('a deletion that does not end', async () => {
    const going = machine('a', set, 'ready', 100);
    going.metadata.deletionTimestamp = ago(20);
    expect((await fresh(...md, going)).findings[0].summary).toContain(
      'for 20 minutes: deletion has not finished',
    );
  });

  test('the stalled control plane is blamed, not the workers that wait for it', async () => {
    const waiting = [...md, machine('w', set, 'waiting', 40), owner('KubeadmControlPlane', 'cp', [1, 3], 40)];
    expect((await fresh(cluster(), ...waiting, machine('m', cp, 'joining', 38))).found).toEqual([
      'capi-machine-stalled KubeadmControlPlane default/cp warning symptom',
    ]);
    const { findings } = await fresh(...md, machine('w', set, 'waiting', 40));
    expect(findings[0].summary).toContain('waits for the control plane');
  });

  test("the cluster's infrastructure", async () => {
    const { found } = await fresh(
      cluster(['InfrastructureReady', 'False', 30, 'NotReady', 'no load balancer']),
      ...md,
      machine('w', set, 'waiting', 30),
    );
    expect(found).toEqual(['capi-machine-stalled Cluster default/prod warning symptom']);
  });

  const paused = cluster();
  paused.spec.paused = true;
  test.each([
    ['a finished cluster', [cluster(), ...md, machine('a', set, 'ready', 60)]],
    ['a worker that has only just stopped waiting', [...md, machine('a', set, 'booting', 1, 40)]],
    [
      'workers waiting for a control plane that advances',
      [
        cluster(),
        ...md,
        machine('w', set, 'waiting', 40),
        owner('KubeadmControlPlane', 'cp', [1, 3], 40),
        machine('m', cp, 'joining', 2, 39),
      ],
    ],
    [
      'a control plane between two Machines',
      [owner('KubeadmControlPlane', 'cp', [1, 3], 40), machine('m', cp, 'ready', 1, 39)],
    ],
    [
      'a control plane whose template was mended',
      [
        owner('KubeadmControlPlane', 'cp', [1, 3], 40, cloningFailed(40)),
        machine('m', cp, 'booting', 2),
        event('KubeadmControlPlane', 'cp', `failed to create Machine: ${refusal}`, 3),
      ],
    ],
    ['a broken MachineSet that was scaled to zero', deployment('md-0', [0, 0], 60, cloningFailed(60))],
    ['a paused cluster', [paused, ...md, machine('a', set, 'booting', 60)]],
  ])('%s is no finding', async (_, items) => {
    expect(await fresh(...items)).toMatchObject({ status: 'ok', found: [] });
  });

  test('a dump that may be old is only a suspicion', async () => {
    expect(await dump(...md, machine('a', set, 'booting', 1))).toMatchObject({ status: 'ok', found: [] });
    expect(await dump(...md, machine('a', set, 'booting', 60))).toMatchObject({
      status: 'unknown',
      found: [`${stalled} info suspected`],
    });
    expect((await dump(...md, machine('a', set, 'no-cni', 60))).found).toEqual([
      `${stalled} warning suspected`,
    ]);
  });

  test('a manifest with no status is not ok', async () => {
    const { apiVersion, kind, spec } = md[0];
    expect(await dump({ apiVersion, kind, metadata: { name: 'md-0' }, spec })).toMatchObject({
      status: 'unknown',
      found: [],
    });
  });

  test("nothing of a bootstrap config's spec is kept", async () => {
    const spec = {
      files: [{ content: 'hunter2' }],
      joinConfiguration: { discovery: { bootstrapToken: { token: 'hunter2' } } },
    };
    const { everything, uses } = await dump(provider('KubeadmConfig', 'a', ['Ready', 'True', 1], spec));
    expect(uses[0].takenFor).toEqual(['Cluster API objects']);
    expect(everything).not.toContain('hunter2');
  });
});

describe("the controller's log", () => {
  const log = fixture('controller.log');
  const err = `failed to clone bootstrap configuration from KubeadmConfigTemplate md-0 while creating a machine: ${refusal}`;
  const about = {
    controllerGroup: 'cluster.x-k8s.io',
    controllerKind: 'MachineSet',
    namespace: 'default',
    name: 'md-0-abc12',
  };
  const pairs = (fields: object) =>
    Object.entries(fields)
      .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
      .join(' ');
  const klog = (minute: number, message: string, fields: object) =>
    `E1225 07:${String(minute).padStart(2, '0')}:00.000000       1 controller.go:353] "${message}" ${pairs({ ...about, ...fields })}\n`;
  const repeated = (text: string, minutes: number[], more = {}) =>
    minutes.map((minute) => klog(minute, 'Reconciler error', { err: text, ...more })).join('');

  test('groups retries whose generated names differ', async () => {
    const { found, findings } = await analyzed(log);
    expect(found).toEqual(['capi-template-invalid MachineSet default/prod-md-0-7d9fb warning cause']);
    expect(findings[0].summary).toContain(`KubeadmConfigTemplate prod-md-0 is refused at ${emptyField}`);
    expect(findings[0].evidence).toEqual([
      expect.stringMatching(
        /4 times from 2026-12-25T07:12:01.200Z to 2026-12-25T07:31:30.200Z: .* at least 1 properties \(in:9\)$/,
      ),
    ]);
  });

  test.each([
    [
      'old pairs',
      `E1225 07:00:00.000000       1 controller.go:317] controller/machineset "msg"="Reconciler error" "error"=${JSON.stringify(err)} "name"="md-0-abc12" "namespace"="default" "reconciler group"="cluster.x-k8s.io" "reconciler kind"="MachineSet"`,
    ],
    [
      'JSON',
      JSON.stringify({
        ts: 1798182000000.5,
        caller: 'controller/controller.go:353',
        msg: 'Reconciler error',
        ...about,
        err,
      }),
    ],
    [
      'zap console',
      `2026-12-25T07:00:00Z\tERROR\tReconciler error\t${JSON.stringify({ ...about, error: err })}`,
    ],
    [
      'folded klog',
      `E1225 07:00:00.000000       1 controller.go:353] "Reconciler error" err=<\n\t${err}\n > controller="machineset" ${pairs(about)}`,
    ],
  ])('as %s', async (_, line) => {
    const { found, findings } = await analyzed(`${line}\n`);
    expect(found).toEqual(['capi-template-invalid MachineSet default/md-0-abc12 warning cause']);
    expect(findings[0].evidence[0]).toContain(`${err} (in:1)`);
  });

  test('several errors in brackets name every field', async () => {
    const text =
      'failed to clone infrastructure machine from VSphereMachineTemplate big while creating a machine: VSphereMachine "x" is invalid: [spec.template: Required value, spec.network.devices[0].mtu: Invalid value: -1: too small]';
    expect((await analyzed(repeated(text, [0]))).findings[0].summary).toContain(
      'VSphereMachineTemplate big is refused at spec.template and spec.network.devices[0].mtu',
    );
  });

  test.each([
    ['an error that does not repeat', repeated('etcdserver: leader changed', [0])],
    [
      'conflicts',
      repeated(
        'the object has been modified; please apply your changes to the latest version',
        [0, 5, 9, 20],
      ),
    ],
    [
      'a workload cluster that is still starting',
      repeated('connection to the workload cluster is down', [0, 1, 3, 7]),
    ],
    [
      'a refusal followed by a Machine',
      repeated(err, [0, 1]) + klog(2, 'Machine created (scale up, creating 1 of 3)', {}),
    ],
    ['a refusal that stopped long before the end', repeated(err, [0, 1]) + klog(40, 'Reconciling', {})],
    ["another operator's errors", repeated('boom', [0, 5, 9], { controllerGroup: 'example.org' })],
  ])('%s: no finding', async (_, text) => {
    expect((await analyzed(text)).found).toEqual([]);
  });

  test('any other error that lasts', async () => {
    expect((await analyzed(repeated('no such host', [0, 2, 6]))).found).toEqual([
      'capi-reconcile-failing MachineSet default/md-0-abc12 warning suspected',
    ]);
  });

  test('objects that are done overrule it', async () => {
    const objects = JSON.stringify(capi('v1beta2', clock).deployment('md-0', [3, 3], 1), null, 2);
    expect((await analyzed({ log: repeated(err, [0]), objects })).found).toEqual([]);
  });

  test('it explains what clusterctl only shows as missing', async () => {
    const { findings } = await analyzed({ log, tree: fixture('describe-v1beta2.txt') });
    const about = findings.filter(({ subject }) => subject.includes('prod-md-0'));
    expect(about).toMatchObject([{ id: 'capi-template-invalid', subject: 'MachineDeployment prod-md-0' }]);
    expect(about[0].evidence.join()).toMatch(/\(tree:\d+\).*\(log:9\)/);
  });
});

describe('clusterctl describe', () => {
  const tree = fixture('describe-v1beta2.txt');

  test.each([
    ['as printed', tree],
    [
      'as newer releases print it',
      tree
        .replace(/(?:Ready|Available): (?=[TFU][a-z]+ )/g, '')
        .replace(/(?:\w+ - )?(\w+)\/(prod\S*)/g, '$1 default/$2, v1.34.1'),
    ],
  ])('with counts, %s', async (_, text) => {
    const { findings, provisioning } = await analyzed(text);
    expect(findings.map(({ summary }) => summary.replace('default/', ''))).toEqual([
      'MachineDeployment prod-gpu has been stalled for 52 minutes: the VM cannot be scheduled on 1 Machine.',
      'MachineDeployment prod-md-0 has been stalled for 41 minutes: a Machine was never created (0 of 3 exist).',
    ]);
    expect(findings[0].evidence[1]).toContain('preemption: 0/3 nodes are available: 3 No preemption victims');
    expect(provisioning.clusterApi.machines).toEqual({ total: 5, ready: 3 });
  });

  test('with the older columns', async () => {
    const { found, findings } = await analyzed(fixture('describe-v1beta1.txt'));
    expect(found).toEqual(['capi-machine-stalled KubeadmControlPlane prod-cp warning cause']);
    expect(findings[0].evidence[1]).toBe(
      'KubevirtMachine prod-cp-hq8zn has Ready=False, reason Unschedulable: 0/3 nodes are available: 3 Insufficient cpu. (in:6)',
    );
  });

  test('with --show-conditions, where False may be healthy', async () => {
    const rows = (node: string) =>
      [
        'NAME  REPLICAS  AVAILABLE  READY  UP TO DATE  STATUS  REASON  SINCE  MESSAGE',
        'Cluster/prod  1/1  1  1  1',
        '│           ├─Paused     False  NotPaused  2h',
        '│           └─ScalingUp  False  NotScalingUp  2h',
        '└─Machine/prod-a  1  1  1  1',
        '              ├─InfrastructureReady  True  Ready  2h',
        `              ├─NodeReady  ${node}`,
        '              └─Deleting  False  NotDeleting  2h\n',
      ].join('\n');
    expect(await analyzed(rows('True  NodeReady  2h'))).toMatchObject({ status: 'ok', found: [] });
    const { findings } = await analyzed(
      rows('False  NodeNotReady  2h  * Node.Ready: cni plugin not initialized'),
    );
    expect(findings).toMatchObject([
      {
        subject: 'Machine prod-a',
        summary: expect.stringContaining('for 2 hours: the Node has joined but has no CNI'),
      },
    ]);
  });
});
