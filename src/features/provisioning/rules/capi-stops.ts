import type { CapiCondition, CapiObject, ProviderRef } from '../observations.ts';
import { condition, isControlPlane, ownsMachines, unhealthyConditions, wordsOf } from './capi-objects.ts';
import type { CapiObjects } from './capi-objects.ts';
import { isRefusal } from './capi-template.ts';

/** In the order in which a Machine passes them. */
export const layers = [
  'cluster-infrastructure',
  'creation',
  'bootstrap',
  'infrastructure',
  'join',
  'cni',
  'node-ready',
  'deletion',
  'rollout',
] as const;
export type Layer = (typeof layers)[number];

/** Where one object stands that is not done. Whether that is trouble depends on how long it has stood there. */
export interface Stop {
  object: CapiObject;
  layer: Layer;
  /** The object's own conditions that say so. */
  conditions: CapiCondition[];
  /** The provider's object behind that layer. */
  behind: CapiObject | undefined;
  /** When it reached this layer, or how long ago if only that is known. */
  since: number | null;
  ageMs: number | null;
  /** It waits, by design, for the control plane or for the cluster's infrastructure. */
  waiting: boolean;
}

export const cniMissing =
  /NetworkPluginNotReady|cni plugin not initialized|cni config uninitialized|no CNI configuration/i;
const waitsForCluster = /WaitingForClusterInfrastructure|Waiting for Cluster status\./;
const waitsForControlPlane =
  /WaitingForControlPlane|Waiting for Cluster control plane|ControlPlane \S+ (?:is provisioning|is upgrading|has a pending)/;
/** A hosted control plane has replicas too, but they are pods. */
const runsOnMachines = /^(?:Kubeadm|RKE2|KThrees|Talos)/;

function newest(times: (number | null | undefined)[]): number | null {
  return times.reduce<number | null>(
    (latest, at) => (typeof at === 'number' ? Math.max(latest ?? at, at) : latest),
    null,
  );
}

function stopAt(
  layer: Layer,
  object: CapiObject,
  said: (CapiCondition | undefined)[],
  since: number | null,
  behind?: CapiObject,
): Stop {
  const conditions = [...new Set(said)].filter((found) => found !== undefined);
  const words = wordsOf([...conditions, ...unhealthyConditions(behind)]);
  // The first control plane Machine says that it waits for the control plane too, but that is itself.
  const worker = !isControlPlane(object) && !isControlPlane(object.owner);
  const waiting = waitsForCluster.test(words) || (worker && waitsForControlPlane.test(words));
  return { object, layer, conditions, behind, since, ageMs: conditions[0]?.ageMs ?? null, waiting };
}

/** The object's conditions of these types, or else its Ready summary where that speaks for one of them. */
function about(object: CapiObject, types: string[], inSummary: RegExp): CapiCondition[] {
  const own = types.flatMap((type) => object.conditions.filter((found) => found.type === type));
  const ready = condition(object, 'Ready');
  return own.length === 0 && ready && ready.status !== 'True' && inSummary.test(wordsOf([ready]))
    ? [ready]
    : own;
}

function machineStop(machine: CapiObject, objects: CapiObjects): Stop | null {
  const { phase } = machine;
  if (machine.deleting) {
    const why = [condition(machine, 'Deleting') ?? condition(machine, 'DrainingSucceeded', 'Ready')];
    const stop = stopAt('deletion', machine, why, machine.deletedAt);
    return why[0]?.status === 'True' && why[0].type === 'Ready' ? { ...stop, ageMs: null } : stop;
  }
  const bootstrap = about(
    machine,
    ['BootstrapConfigReady', 'BootstrapReady'],
    /\* BootstrapConfigReady:|WaitingFor(?:BootstrapData|ControlPlane|ClusterInfra)|DataSecret|0 of 2 completed/,
  );
  const infrastructure = about(
    machine,
    ['InfrastructureReady'],
    /\* InfrastructureReady:|1 of 2 completed|^(?!Node|Unhealthy|\w*Remediat|NotReady|ReadyUnknown)\w/,
  );
  const node = about(machine, ['NodeReady', 'NodeHealthy'], /\* NodeHealthy:|^(?:Node|UnhealthyNode)/);
  const open = ([first]: CapiCondition[], inPhase: string): boolean =>
    first ? first.status !== 'True' : phase === inPhase;
  const joined =
    machine.node !== null ||
    phase === 'Running' ||
    /\* Node\.|NodeConditionsFailed|UnhealthyNode/.test(wordsOf(node));
  // A condition's own time moves whenever a provider rewords its error, so count from the end of the layer before.
  const after = (...done: CapiCondition[][]): number | null =>
    newest([machine.createdAt, ...done.map(([first]) => first?.since)]);

  if (!joined && open(bootstrap, 'Pending')) {
    return stopAt('bootstrap', machine, bootstrap, after(), objects.get(machine.bootstrap));
  }
  if (open(infrastructure, 'Provisioning') || machine.failure !== null || phase === 'Failed') {
    const since = joined ? (infrastructure[0]?.since ?? null) : after(bootstrap);
    return stopAt('infrastructure', machine, infrastructure, since, objects.get(machine.infrastructure));
  }
  if (!open(node, 'Provisioned')) return null;
  if (!joined) return stopAt('join', machine, node, after(bootstrap, infrastructure));
  const words = wordsOf(node);
  if (/Pressure/.test(words) && !/\bReady\b|AllConditions/.test(words)) return null;
  return stopAt(cniMissing.test(words) ? 'cni' : 'node-ready', machine, node, node[0]?.since ?? null);
}

function lacksMachines(owner: CapiObject, machines: CapiObject[]): boolean {
  const { desired, current, createdAt } = owner;
  if (desired !== null) return (current ?? (createdAt === null ? desired : 0)) < desired;
  // clusterctl's older columns have no counts.
  const ready = condition(owner, 'Ready');
  const short = /WaitingForAvailableMachines|ScalingUp/.test(wordsOf([ready])) && machines.length === 0;
  return short || /CloningFailed/.test(wordsOf([ready]));
}

/** By the reason of an owner that is not ready. */
const layerOfReason: Record<string, Layer> = {
  // In those columns a Machine is Ready whatever its Node's state, which only its deployment shows.
  WaitingForAvailableMachines: 'node-ready',
  ScalingUp: 'creation',
  ScalingDown: 'rollout',
  RollingUpdateInProgress: 'rollout',
};

/** How long ago the owner or any of its Machines last changed, by clusterctl's ages. */
function idleMs(own: CapiCondition | undefined, machines: CapiObject[]): number {
  const ages = machines.map((machine) => condition(machine, 'Ready')?.ageMs ?? 0);
  return ages.reduce((a, b) => Math.min(a, b), own?.ageMs ?? 0);
}

/** clusterctl's older columns have no counts. An owner that is not ready, while all its Machines are, has stopped. */
function uncountedStop(owner: CapiObject, machines: CapiObject[], objects: CapiObjects): Stop | null {
  const ready = condition(owner, 'Ready');
  const layer = ready?.status === 'False' ? layerOfReason[ready.reason ?? ''] : undefined;
  if (!layer || machines.some((machine) => machineStop(machine, objects))) return null;
  return { ...stopAt(layer, owner, [ready], null), ageMs: idleMs(ready, machines) };
}

/** It has all its Machines and none is under way, yet it neither adds the next nor removes an old one. */
function rolloutStop(owner: CapiObject, machines: CapiObject[]): Stop {
  const having = (status: string, ...types: string[]): CapiCondition[] =>
    types.flatMap((type) => owner.conditions.filter((it) => it.type === type && it.status === status));
  const steps = [...having('True', 'ScalingDown', 'ScalingUp'), ...having('False', 'Resized')];
  const rolling = [...having('True', 'RollingOut'), ...having('False', 'MachinesSpecUpToDate')];
  const checks = unhealthyConditions(owner).filter(({ type }) => type.endsWith('Healthy'));
  const progress = machines.flatMap((machine) => [
    machine.createdAt,
    condition(machine, 'NodeReady', 'NodeHealthy')?.since,
  ]);
  const began = (steps[0] ?? rolling[0])?.since ?? null;
  const since = began === null ? null : newest([began, rolling[0]?.since, ...progress]);
  // clusterctl's age is that of the whole rollout, which may be long and healthy. Its last step counts.
  const ageMs = since === null ? idleMs(steps[0] ?? rolling[0], machines) : null;
  return { ...stopAt('rollout', owner, [...steps, ...checks, ...rolling], since), ageMs };
}

function ownerStop(owner: CapiObject, objects: CapiObjects): Stop | null {
  if (owner.deleting || objects.children(owner, 'MachineSet').length > 0) return null;
  const machines = objects.children(owner, 'Machine');
  if (machines.length === 0 && isControlPlane(owner) && !runsOnMachines.test(owner.kind)) return null;
  const lacks = lacksMachines(owner, machines);
  if (!lacks && owner.desired === null) return uncountedStop(owner, machines, objects);
  // A control plane that rolls out adds a Machine before it removes one.
  const desired = owner.desired ?? 0;
  const rolls =
    isControlPlane(owner) && ((owner.upToDate ?? Infinity) < desired || (owner.current ?? 0) > desired);
  if (!lacks && !rolls) return null;
  const underWay = machines.some((machine) => machineStop(machine, objects));
  // Without its Machines, the input cannot show that it has stopped.
  if (!lacks && !underWay && machines.length > 0 && !isRefusal(wordsOf(owner.conditions)))
    return rolloutStop(owner, machines);
  const lastCreated = newest(machines.map(({ createdAt }) => createdAt)) ?? 0;
  const said = [
    // It stays False after the template has been fixed, until every Machine is ready.
    ...owner.conditions.filter(
      ({ type, status, since }) =>
        type === 'MachinesCreated' && status === 'False' && (since ?? Infinity) >= lastCreated,
    ),
    ...owner.conditions.filter(
      ({ type, status }) => status === (type === 'ScalingUp' ? 'True' : type === 'Resized' && 'False'),
    ),
  ];
  const summary = unhealthyConditions(owner).filter(({ type }) => type === 'Ready' || type === 'Available');
  const why = said.length > 0 ? said : summary;
  const began = said.flatMap(({ since }) => since ?? []).toSorted((a, b) => a - b)[0];
  const stop = stopAt(
    'creation',
    owner,
    why,
    began ?? why[0]?.since ?? (owner.conditions.length === 0 ? owner.createdAt : null),
  );
  if (!isControlPlane(owner)) return stop;
  // It makes one Machine at a time, each when the last is done.
  if (!lacks || underWay) return { ...stop, since: null, ageMs: null };
  const done = machines.flatMap((machine) => condition(machine, 'NodeReady', 'NodeHealthy', 'Ready') ?? []);
  const since = stop.since === null ? null : newest([stop.since, ...done.map((found) => found.since)]);
  const ageMs =
    stop.ageMs === null ? null : Math.min(stop.ageMs, ...done.map((found) => found.ageMs ?? Infinity));
  return { ...stop, since, ageMs };
}

function clusterStop(cluster: CapiObject, objects: CapiObjects): Stop | null {
  const behind = objects.get(cluster.infrastructure);
  const ready = condition(cluster, 'InfrastructureReady') ?? condition(behind, 'Ready');
  if (cluster.deleting || !ready || ready.status === 'True') return null;
  const own = cluster.conditions.filter(({ type }) => type === 'InfrastructureReady');
  return {
    ...stopAt('cluster-infrastructure', cluster, own, ready.since, behind),
    ageMs: ready.ageMs,
    waiting: false,
  };
}

/** Null if the object is done, paused, or not one that is judged by itself. */
export function stopOf(object: CapiObject, objects: CapiObjects): Stop | null {
  if (object.paused || objects.clusterOf(object)?.paused) return null;
  if (object.kind === 'Machine') return machineStop(object, objects);
  if (object.kind === 'Cluster') return clusterStop(object, objects);
  return ownsMachines(object) ? ownerStop(object, objects) : null;
}

/** The provider's object that a layer waits for. */
export function providerOf({ object, layer }: Stop): ProviderRef | null {
  if (layer === 'bootstrap') return object.bootstrap;
  return layer.endsWith('infrastructure') ? object.infrastructure : null;
}

export function isReadyMachine(object: CapiObject, objects: CapiObjects): boolean {
  const known = object.conditions.length > 0 || object.phase !== null;
  return object.kind === 'Machine' && known && machineStop(object, objects) === null;
}
