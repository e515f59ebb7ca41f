import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { analyzed, clock } from './analyzed.ts';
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

  test.each([
    ['Running', []],
    ['Failed', [`${stalled} warning cause`]],
  ])('a failureMessage on a Machine whose infrastructure is ready, in the phase %s', async (phase, found) => {
    const once = machine('a', set, 'ready', 100);
    const failure = { failureMessage: 'instance quota exceeded' };
    Object.assign(
      once.status,
      { phase },
      version === 'v1beta1' ? failure : { deprecated: { v1beta1: failure } },
    );
    expect((await fresh(...md, once)).found).toEqual(found);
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
      'a control plane whose template was fixed',
      [
        owner('KubeadmControlPlane', 'cp', [1, 3], 40, cloningFailed(40)),
        machine('m', cp, 'booting', 2),
        event('KubeadmControlPlane', 'cp', `failed to create Machine: ${refusal}`, 3),
      ],
    ],
    ['a broken MachineSet that was scaled to zero', deployment('md-0', [0, 0], 60, cloningFailed(60))],
    ['a hosted control plane, which has no Machines', [owner('KamajiControlPlane', 'cp', [1, 2], 60)]],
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

  test('quoted numbers and unquoted statuses read the same', async () => {
    const text = stringify(deployment('md-0', [0, 3], 0, cloningFailed(0)), { aliasDuplicateObjects: false });
    const retyped = text.replace(/replicas: (\d+)/g, 'replicas: "$1"').replace(/"(True|False)"/g, '$1');
    expect(retyped).toContain('status: False');
    expect((await analyzed(retyped)).findings).toMatchObject([{ id: 'capi-template-invalid' }]);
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

test.each([
  'NAME   CLUSTER   NODENAME   PROVIDERID   PHASE          AGE   VERSION\na      prod                              Provisioning   40m   v1.30.3\n',
  'NAME   CLUSTER   AVAILABLE   DESIRED   CURRENT   READY   AVAILABLE   UP-TO-DATE   PHASE       AGE   VERSION\nmd-0   prod      False       3         0         0       0           0            ScalingUp   40m   v1.34.1\n',
])('a table of kubectl is not judged, and the note says what to give: %#', async (table) => {
  const { found, uses } = await analyzed(table);
  expect(found).toEqual([]);
  expect(uses[0]!.notes.join()).toContain('add `-o yaml`');
});
