// Cluster API objects as its controllers write them, in either version.
export type Version = 'v1beta1' | 'v1beta2';
export const versions: Version[] = ['v1beta1', 'v1beta2'];

/** Type, status, minutes ago, reason, message. */
export type Said = [string, string, number, string?, string?];

export const noCni =
  '* Node.Ready: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized';
export const noRoom = '0/3 nodes are available: 3 Insufficient memory.';
export const blockedBecause = 'waiting for etcd cluster to become healthy';
export const emptyField = 'spec.joinConfiguration.nodeRegistration';
export const refusal = `KubeadmConfig.bootstrap.cluster.x-k8s.io "md-0-abc12-x2x4q" is invalid: ${emptyField}: Invalid value: 0: ${emptyField} in body should have at least 1 properties`;

export type Stage = 'waiting' | 'booting' | 'unschedulable' | 'joining' | 'no-cni' | 'ready';

export function capi(version: Version, now: number, namespace = 'default') {
  const old = version === 'v1beta1';
  const ago = (minutes: number) => new Date(now - minutes * 60_000).toISOString().replace(/\.\d+/, '');
  const conditions = (all: Said[]) =>
    all.map(([type, status, minutes, reason, message]) => ({
      type,
      status,
      lastTransitionTime: ago(minutes),
      reason,
      message,
    }));
  const groupOf = (kind: string) =>
    `${kind.startsWith('Kubevirt') ? 'infrastructure.' : kind === 'KubeadmConfig' ? 'bootstrap.' : kind === 'KubeadmControlPlane' ? 'controlplane.' : ''}cluster.x-k8s.io`;
  const apiVersion = (kind: string) =>
    `${groupOf(kind)}/${kind.startsWith('Kubevirt') ? 'v1alpha1' : version}`;
  const ref = (kind: string, name: string) => ({
    kind,
    name,
    ...(old ? { apiVersion: apiVersion(kind) } : { apiGroup: groupOf(kind) }),
  });

  /** `owner` is `Kind/name`. */
  function object(
    kind: string,
    name: string,
    owner: string | null,
    age: number,
    spec: object,
    status: object,
  ) {
    const [ownerKind = '', ownerName] = owner?.split('/') ?? [];
    const ownerReferences = owner
      ? [
          {
            apiVersion: apiVersion(ownerKind),
            kind: ownerKind,
            name: ownerName,
            uid: ownerName,
            controller: true,
          },
        ]
      : [];
    const labels = { 'cluster.x-k8s.io/cluster-name': 'prod' };
    return {
      apiVersion: apiVersion(kind),
      kind,
      metadata: { name, namespace, creationTimestamp: ago(age), labels, ownerReferences } as Record<
        string,
        unknown
      >,
      spec: spec as Record<string, unknown>,
      status: status as Record<string, unknown>,
    };
  }

  /** `legacy` holds v1beta1's conditions, `modern` v1beta2's. Each version carries the other's aside. */
  const both = (legacy: Said[], modern: Said[]) =>
    old
      ? { conditions: conditions(legacy), v1beta2: { conditions: conditions(modern) } }
      : { conditions: conditions(modern), deprecated: { v1beta1: { conditions: conditions(legacy) } } };

  function cluster(infrastructure: Said = ['InfrastructureReady', 'True', 200]) {
    const spec = {
      controlPlaneRef: ref('KubeadmControlPlane', 'cp'),
      infrastructureRef: ref('KubevirtCluster', 'prod'),
    };
    return object('Cluster', 'prod', null, 200, spec, both([infrastructure], [infrastructure]));
  }

  function owner(
    kind: string,
    name: string,
    [current, desired]: [number, number],
    minutes: number,
    legacy: Said[] = [],
    blocked = '',
  ) {
    const scaling = `Scaling up from ${current} to ${desired} replicas${blocked && ` is blocked because:\n* ${blocked}`}`;
    const short = current < desired;
    const modern: Said[] = [
      ['Paused', 'False', 200, 'NotPaused'],
      short
        ? ['ScalingUp', 'True', minutes, 'ScalingUp', scaling]
        : ['ScalingUp', 'False', minutes, 'NotScalingUp'],
    ];
    const parent = kind === 'MachineSet' ? `MachineDeployment/${name.replace(/-\w+$/, '')}` : 'Cluster/prod';
    const status = { replicas: old && current === 0 ? undefined : current, ...both(legacy, modern) };
    return object(kind, name, parent, 200, { clusterName: 'prod', replicas: desired }, status);
  }

  /** A MachineDeployment and its MachineSet `NAME-abc12`. */
  const deployment = (
    name: string,
    replicas: [number, number],
    minutes: number,
    legacy: Said[] = [],
    blocked = '',
  ) => [
    owner('MachineDeployment', name, replicas, minutes),
    owner('MachineSet', `${name}-abc12`, replicas, minutes, legacy, blocked),
  ];

  /** It reached `stage` so many minutes ago, and was created at `age`. */
  function machine(name: string, parent: string, stage: Stage, minutes: number, age = minutes) {
    const joined = stage === 'no-cni' || stage === 'ready';
    const bootstrap: [string, number, string?, string?] =
      stage === 'waiting'
        ? [
            'False',
            age,
            'WaitingForControlPlaneAvailable',
            'Waiting for Cluster control plane to be initialized',
          ]
        : ['True', minutes];
    const infrastructure: Said =
      joined || stage === 'joining'
        ? ['InfrastructureReady', 'True', minutes]
        : [
            'InfrastructureReady',
            'False',
            age,
            ...((stage === 'unschedulable'
              ? ['Unschedulable', noRoom]
              : ['VMNotReady', 'VM is not ready']) as [string, string]),
          ];
    const node = (type: string, reason: string, message: string): Said =>
      stage === 'ready'
        ? [type, 'True', minutes]
        : joined
          ? [type, 'False', minutes, reason, message]
          : [type, 'Unknown', age, 'InspectionFailed', 'Waiting for Cluster control plane to be initialized'];
    const spec = {
      clusterName: 'prod',
      bootstrap: { configRef: ref('KubeadmConfig', name) },
      infrastructureRef: ref('KubevirtMachine', name),
    };
    const legacyNode: Said = joined
      ? node('NodeHealthy', 'NodeConditionsFailed', 'Node condition Ready is False')
      : ['NodeHealthy', 'False', age, 'WaitingForNodeRef'];
    const modernNode = node('NodeReady', 'NodeNotReady', noCni);
    if (!joined && !parent.includes('ControlPlane'))
      modernNode[4] = 'Waiting for KubevirtMachine to report spec.providerID';
    return object('Machine', name, parent, age, spec, {
      phase: joined
        ? 'Running'
        : ({ waiting: 'Pending', joining: 'Provisioned' }[stage as string] ?? 'Provisioning'),
      nodeRef: joined ? { name } : undefined,
      ...both(
        [['BootstrapReady', ...bootstrap], infrastructure, legacyNode],
        [
          ['BootstrapConfigReady', ...bootstrap],
          infrastructure,
          modernNode,
          ['Deleting', 'False', age, 'NotDeleting'],
        ],
      ),
    });
  }

  /** A control plane that has waited so many minutes to remove an old Machine, and its four Machines. */
  function rollout(minutes: number, newest: Stage = 'ready', newestMinutes = minutes) {
    const said: Said[] = [
      ['RollingOut', 'True', minutes, 'RollingOut', 'Rolling out 3 not up-to-date replicas'],
      [
        'ScalingDown',
        'True',
        minutes,
        'ScalingDown',
        `Scaling down from 4 to 3 replicas is blocked because:\n* ${blockedBecause}`,
      ],
      [
        'EtcdClusterHealthy',
        'False',
        minutes,
        'NotHealthy',
        '* Machine cp-0: Etcd member reports alarms: NOSPACE',
      ],
    ];
    const status = { replicas: 4, [old ? 'updatedReplicas' : 'upToDateReplicas']: 1, ...both([], said) };
    const parent = 'KubeadmControlPlane/cp';
    return [
      object('KubeadmControlPlane', 'cp', 'Cluster/prod', 200, { replicas: 3 }, status),
      ...[0, 1, 2].map((n) => machine(`cp-${n}`, parent, 'ready', 190)),
      machine('cp-3', parent, newest, newestMinutes),
    ];
  }

  const provider = (kind: string, name: string, said: Said, spec = {}) =>
    object(kind, name, `Machine/${name}`, said[2], spec, { conditions: conditions([said]) });

  function event(kind: string, name: string, message: string, minutes: number) {
    return {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: `${name}.1`, namespace },
      involvedObject: { apiVersion: apiVersion(kind), kind, name, namespace },
      ...{ type: 'Warning', reason: 'FailedCreate', message, count: 7 },
      ...{ firstTimestamp: ago(minutes + 10), lastTimestamp: ago(minutes) },
    };
  }

  return { ago, cluster, owner, deployment, machine, rollout, provider, event };
}

export const cloningFailed = (minutes: number, message = refusal): Said[] => [
  ['MachinesCreated', 'False', minutes, 'BootstrapTemplateCloningFailed', message],
];
