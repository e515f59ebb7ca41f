import { describe, expect, test } from 'vitest';
import { analyzed, clock } from './analyzed.ts';
import { blockedBecause, capi, versions } from './objects.ts';

const subject = 'KubeadmControlPlane default/cp';

describe.each(versions)('a control plane rollout in %s', (version) => {
  const { rollout, cluster, ago } = capi(version, clock);
  // The Cluster's newest condition dates the dump.
  const read = (objects: object[]) =>
    analyzed(
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'List',
        items: [cluster(['InfrastructureReady', 'True', 0]), ...objects],
      }),
    );

  test('that is blocked is named, with where it stands and why', async () => {
    const { found, headline, findings } = await read(rollout(120));
    expect(found).toEqual([`capi-machine-stalled ${subject} warning cause`]);
    expect(headline).toContain(
      'for 2 hours: its rollout is blocked at 4 Machines for 3 wanted, 1 up to date',
    );
    expect(headline).toContain(blockedBecause);
    expect(findings[0].evidence.join()).toContain('NOSPACE');
  });

  test('that stands still is named without its Machines', async () => {
    const { found, headline, findings } = await read([rollout(120)[0]]);
    expect(found).toEqual([`capi-machine-stalled ${subject} warning cause`]);
    expect(headline).toContain('for 2 hours: its rollout stands still at 4 Machines for 3 wanted');
    expect(findings[0].next).toContain('Add its Machines');
  });

  test('alone is only suspected, since nothing tells when it was saved', async () => {
    const { status, headline } = await analyzed(JSON.stringify(rollout(120)[0]));
    expect(status).toBe('unknown');
    expect(headline).not.toContain('has been stalled for');
  });

  /** A rollout of two hours without its Machines, after a change to its conditions. */
  const alone = (change) => {
    const [controlPlane] = rollout(120);
    const holder = (controlPlane.status.v1beta2 ?? controlPlane.status) as Record<string, unknown>;
    holder.conditions = change(holder.conditions);
    return [controlPlane];
  };
  const lately = (type: string) => ({ type, status: 'True', lastTransitionTime: ago(5) });
  const unscaled = (all) => all.filter(({ type }) => type !== 'ScalingDown');

  test.each([
    ['lacks its Machines, and is 40 minutes into a step', [rollout(40)[0]]],
    ['lacks its Machines, and has just added one', alone((all) => [...unscaled(all), lately('ScalingDown')])],
    ['lacks its Machines, and has just got them ready', alone((all) => [...all, lately('MachinesReady')])],
    ['lacks its Machines, and tells only when it began', alone(unscaled)],
    ['has waited three minutes', rollout(3)],
    ['began long ago, and has just got a Machine ready', rollout(120, 'ready', 2)],
    ['waits for a Machine that boots', rollout(120, 'booting', 2)],
  ])('that %s is quiet', async (_, objects) => {
    expect((await read(objects)).found).toEqual([]);
  });
});

describe('kubectl apply', () => {
  const empty =
    'spec.kubeadmConfigSpec.files: Invalid value: 0: spec.kubeadmConfigSpec.files in body should have at least 1 properties';
  const refused = `The KubeadmControlPlane "cp" is invalid: ${empty}`;

  test.each([
    refused,
    `cluster.cluster.x-k8s.io/prod created\r\n${refused}\r\n`,
    `The KubeadmControlPlane "cp" is invalid: \n* ${empty}\n* spec.version: Required value`,
    `Error from server (Invalid): error when creating "cp.yaml": KubeadmControlPlane.controlplane.cluster.x-k8s.io "cp" is invalid: ${empty}`,
  ])('%j names the object and the field', async (text) => {
    const { found, headline } = await analyzed(text);
    expect(found).toEqual(['capi-template-invalid KubeadmControlPlane cp warning cause']);
    expect(headline).toContain('was refused at spec.kubeadmConfigSpec.files');
  });

  test('a later success, or the refusal of another kind, is no finding', async () => {
    const again = `${refused}\nkubeadmcontrolplane.controlplane.cluster.x-k8s.io/cp created\nThe Deployment "web" is invalid: spec: Required value\n`;
    expect((await analyzed(again)).found).toEqual([]);
  });
});

describe('a control plane without its Machines', () => {
  const { ago } = capi('v1beta1', clock);
  const etcd = (status: string, minutes: number) => [
    { type: 'EtcdClusterHealthy', status, lastTransitionTime: ago(minutes) },
  ];

  test.each([
    ['unhealthy etcd', { conditions: etcd('False', 90) }, 1],
    ['2 of 3 ready', { conditions: etcd('True', 90), readyReplicas: 2 }, 1],
    ['good health', { conditions: etcd('True', 90) }, 0],
    ['a fault of one minute', { conditions: etcd('False', 1) }, 0],
    ['a rollout', { conditions: etcd('False', 8), replicas: 4, updatedReplicas: 1 }, 0],
  ])('with %s', async (_, status, warnings) => {
    const object = {
      apiVersion: 'controlplane.cluster.x-k8s.io/v1beta1',
      kind: 'KubeadmControlPlane',
      metadata: { name: 'cp', namespace: 'default', creationTimestamp: ago(9000) },
      spec: { replicas: 3 },
      status: { replicas: 3, readyReplicas: 3, updatedReplicas: 3, ...status },
    };
    const { findings } = await analyzed(JSON.stringify(object));
    expect(findings.map(({ severity }) => severity)).toEqual(Array(warnings).fill('warning'));
  });
});
