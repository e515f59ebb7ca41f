import { describe, expect, test } from 'vitest';
import { analyzed, fixture } from './analyzed.ts';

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

  test('with the older columns, Ready Machines under an unavailable deployment have Nodes that are not', async () => {
    const rows = (age: string) =>
      [
        'NAME                       READY  SEVERITY  REASON                       SINCE  MESSAGE',
        '/prod                      True                                          2h',
        '└─Workers',
        '  └─MachineDeployment/md   False  Warning   WaitingForAvailableMachines  2h     current 0 available',
        `    └─3 Machines...        True                                          ${age}    See md-a, md-b, ...\n`,
      ].join('\n');
    expect((await analyzed(rows('2m'))).found).toEqual([]);
    expect((await analyzed(rows('50m'))).findings).toMatchObject([
      {
        summary: expect.stringContaining('50 minutes: the Node has joined but is not known to be Ready'),
        next: expect.stringContaining('CNI'),
      },
    ]);
  });

  test('a row that groups Machines counts them all', async () => {
    const grouped = tree.replace('Machine/prod-gpu-7d9fb-x2x4q', '2 Machines...');
    expect((await analyzed(grouped)).findings[0].summary).toContain('cannot be scheduled on 2 Machines');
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

describe('a control plane that is not ready, with Machines that are', () => {
  const rows = (reason, machineAge) =>
    [
      'NAME                                      READY  SEVERITY  REASON     SINCE  MESSAGE',
      `Cluster/prod                              False  Warning   ${reason}  3h     At work`,
      `└─ControlPlane - KubeadmControlPlane/cp   False  Warning   ${reason}  3h     At work`,
      '  ├─Machine/cp-a                          True                        4h',
      `  └─Machine/cp-b                          True                        ${machineAge}\n`,
    ].join('\n');

  test.each(['ScalingUp', 'ScalingDown', 'RollingUpdateInProgress'])(
    '%s stalls when no Machine is new',
    async (reason) => {
      expect((await analyzed(rows(reason, '2h'))).headline).toContain(
        'KubeadmControlPlane cp has been stalled for 2 hours',
      );
      expect((await analyzed(rows(reason, '1m'))).findings).toEqual([]);
    },
  );

  test('a reason that no rule knows is not OK', async () => {
    expect((await analyzed(rows('SomethingNew', '2h'))).status).toBe('unknown');
  });
});
