import { describe, expect, test } from 'vitest';
import { analyzed, clock, fixture } from './analyzed.ts';
import { capi, emptyField, refusal } from './objects.ts';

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
  ])('%s: no finding', async (_, text) => {
    expect((await analyzed(text)).found).toEqual([]);
  });

  test("another operator's errors are not Cluster API's", async () => {
    const { found } = await analyzed(repeated('boom', [0, 5, 9], { controllerGroup: 'example.org' }));
    expect(found).toEqual([]);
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
