import { highest, lowest } from '../../../core/numbers.ts';
import type { CapiCondition, CapiObject, ProviderRef } from '../observations.ts';
import { machineStop, sinceOf, stopAt } from './capi-machine-stop.ts';
import type { Layer, Stop } from './capi-machine-stop.ts';
import {
  condition,
  conditionsOf,
  isControlPlane,
  lastCreatedAt,
  ownsMachines,
  unhealthyConditions,
  wordsOf,
} from './capi-objects.ts';
import type { CapiObjects } from './capi-objects.ts';
import { isRefusal } from './capi-template.ts';

/** A hosted control plane has replicas too, but they are pods. */
const runsOnMachines = /^(?:Kubeadm|RKE2|KThrees|Talos)/;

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
  return lowest([own?.ageMs ?? 0, ...ages]) ?? 0;
}

/** clusterctl's older columns have no counts. An owner that is not ready, while all its Machines are, has stopped. */
function uncountedStop(owner: CapiObject, machines: CapiObject[]): Stop | null {
  const ready = condition(owner, 'Ready');
  const layer = ready?.status === 'False' ? layerOfReason[ready.reason ?? ''] : undefined;
  if (!layer) return null;
  return { ...stopAt(layer, owner, [ready], null), ageMs: idleMs(ready, machines) };
}

/** It has all its Machines and none is under way, yet it neither adds the next nor removes an old one. */
function rolloutStop(owner: CapiObject, machines: CapiObject[]): Stop {
  const having = (status: string, ...types: string[]): CapiCondition[] =>
    conditionsOf(owner, ...types).filter((it) => it.status === status);
  const steps = [...having('True', 'ScalingDown', 'ScalingUp'), ...having('False', 'Resized')];
  const rolling = [...having('True', 'RollingOut'), ...having('False', 'MachinesSpecUpToDate')];
  const checks = unhealthyConditions(owner).filter(({ type }) => type.endsWith('Healthy'));
  const progress = machines.flatMap((machine) => [
    machine.createdAt,
    condition(machine, 'NodeReady', 'NodeHealthy')?.since,
  ]);
  const began = (steps[0] ?? rolling[0])?.since ?? null;
  const since = began === null ? null : highest([began, rolling[0]?.since, ...progress]);
  // clusterctl's age is that of the whole rollout, which may be long and healthy. Its last step counts.
  const ageMs = since === null ? idleMs(steps[0] ?? rolling[0], machines) : null;
  return { ...stopAt('rollout', owner, [...steps, ...checks, ...rolling], since), ageMs };
}

/**
 * Without its Machines, only the control plane's own conditions show progress. Each Machine that comes or goes flips
 * the one about scaling, and each that gets ready flips MachinesReady. RollingOut alone stands for the whole rollout.
 */
function blindRolloutStop(owner: CapiObject, untimed: Stop): Stop {
  const steps = conditionsOf(owner, 'ScalingDown', 'ScalingUp', 'Resized').filter(
    ({ since }) => since !== null,
  );
  const stop = rolloutStop(owner, []);
  if (steps.length === 0 || stop.since === null) return untimed;
  const changes = [...steps, ...conditionsOf(owner, 'MachinesReady')].map(({ since }) => since);
  return { ...stop, since: highest([stop.since, ...changes]), isBlind: true };
}

function creationStop(owner: CapiObject, machines: CapiObject[]): Stop {
  const lastCreated = lastCreatedAt(machines);
  // It stays False after the template has been fixed, until every Machine is ready.
  const failing = conditionsOf(owner, 'MachinesCreated').filter(
    ({ status, since }) => status === 'False' && (since ?? Infinity) >= lastCreated,
  );
  const scaling = owner.conditions.filter(
    ({ type, status }) =>
      (type === 'ScalingUp' && status === 'True') || (type === 'Resized' && status === 'False'),
  );
  const own = [...failing, ...scaling];
  if (own.length > 0) return stopAt('creation', owner, own, lowest(own.map(({ since }) => since)));
  const summary = unhealthyConditions(owner).filter(({ type }) => type === 'Ready' || type === 'Available');
  return stopAt(
    'creation',
    owner,
    summary,
    owner.conditions.length === 0 ? owner.createdAt : sinceOf(summary),
  );
}

/** A control plane makes one Machine at a time, so its wait for the next one starts when the last is done. */
function afterLastMachine(stop: Stop, machines: CapiObject[]): Stop {
  const done = machines.flatMap((machine) => condition(machine, 'NodeReady', 'NodeHealthy', 'Ready') ?? []);
  const since = stop.since === null ? null : highest([stop.since, ...done.map((found) => found.since)]);
  const ageMs = stop.ageMs === null ? null : lowest([stop.ageMs, ...done.map((found) => found.ageMs)]);
  return { ...stop, since, ageMs };
}

/** A control plane that has all its Machines, and reports that etcd, a component or a Machine is not healthy. */
function healthStop(owner: CapiObject): Stop | null {
  const faults = conditionsOf(owner, 'EtcdClusterHealthy', 'ControlPlaneComponentsHealthy').filter(
    ({ status }) => status === 'False',
  );
  if (faults.length > 0) return stopAt('health', owner, faults, sinceOf(faults));
  if ((owner.ready ?? Infinity) >= (owner.desired ?? 0)) return null;
  // A count has no time of its own.
  const lastChange = highest(owner.conditions.map(({ since }) => since));
  return stopAt('health', owner, unhealthyConditions(owner), lastChange);
}

function controlPlaneStop(owner: CapiObject, machines: CapiObject[], underWay: boolean): Stop | null {
  if (machines.length === 0 && !runsOnMachines.test(owner.kind)) return null;
  const creation = creationStop(owner, machines);
  const untimed = { ...creation, since: null, ageMs: null };
  if (lacksMachines(owner, machines)) return underWay ? untimed : afterLastMachine(creation, machines);
  const { desired, current, upToDate } = owner;
  if (desired === null) return underWay ? null : uncountedStop(owner, machines);
  // A control plane that rolls out adds a Machine before it removes one.
  const rollsOut = (upToDate ?? Infinity) < desired || (current ?? 0) > desired;
  if (!rollsOut) return underWay ? null : healthStop(owner);
  if (underWay || isRefusal(wordsOf(owner.conditions))) return untimed;
  return machines.length > 0 ? rolloutStop(owner, machines) : blindRolloutStop(owner, untimed);
}

function ownerStop(owner: CapiObject, objects: CapiObjects): Stop | null {
  if (owner.deleting || objects.children(owner, 'MachineSet').length > 0) return null;
  const machines = objects.children(owner, 'Machine');
  const underWay = (): boolean => machines.some((machine) => machineStop(machine, objects));
  if (isControlPlane(owner)) return controlPlaneStop(owner, machines, underWay());
  if (lacksMachines(owner, machines)) return creationStop(owner, machines);
  return owner.desired === null && !underWay() ? uncountedStop(owner, machines) : null;
}

function clusterStop(cluster: CapiObject, objects: CapiObjects): Stop | null {
  const behind = objects.get(cluster.infrastructure);
  const ready = condition(cluster, 'InfrastructureReady') ?? condition(behind, 'Ready');
  if (cluster.deleting || !ready || ready.status === 'True') return null;
  const own = conditionsOf(cluster, 'InfrastructureReady');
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
