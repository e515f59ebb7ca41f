import { highest } from '../../../core/numbers.ts';
import type { CapiCondition, CapiObject } from '../observations.ts';
import { condition, conditionsOf, isControlPlane, unhealthyConditions, wordsOf } from './capi-objects.ts';
import type { CapiObjects } from './capi-objects.ts';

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
  'health',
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
  /** The input lacks its Machines, so `since` is the start of a whole step of its rollout. */
  isBlind?: true;
}

const cniMissing =
  /NetworkPluginNotReady|cni plugin not initialized|cni config uninitialized|no CNI configuration/i;
const waitsForCluster = /WaitingForClusterInfrastructure|Waiting for Cluster status\./;
const waitsForControlPlane =
  /WaitingForControlPlane|Waiting for Cluster control plane|ControlPlane \S+ (?:is provisioning|is upgrading|has a pending)/;

export function stopAt(
  layer: Layer,
  object: CapiObject,
  reasons: (CapiCondition | undefined)[],
  since: number | null,
  behind?: CapiObject,
): Stop {
  const conditions = [...new Set(reasons)].filter((found) => found !== undefined);
  const words = wordsOf([...conditions, ...unhealthyConditions(behind)]);
  // The first control plane Machine says that it waits for the control plane too, but that is itself.
  const worker = !isControlPlane(object) && !isControlPlane(object.owner);
  const waiting = waitsForCluster.test(words) || (worker && waitsForControlPlane.test(words));
  return { object, layer, conditions, behind, since, ageMs: conditions[0]?.ageMs ?? null, waiting };
}

/** The object's conditions of these types, or else its Ready summary where that speaks for one of them. */
function layerConditions(object: CapiObject, types: string[], inSummary: RegExp): CapiCondition[] {
  const own = conditionsOf(object, ...types);
  const ready = condition(object, 'Ready');
  return own.length === 0 && ready && ready.status !== 'True' && inSummary.test(wordsOf([ready]))
    ? [ready]
    : own;
}

/** By the layer's first condition, or else by whether the Machine is in that layer's phase. */
function isUnfinished(machine: CapiObject, [first]: CapiCondition[], phase: string): boolean {
  return first ? first.status !== 'True' : machine.phase === phase;
}

export function sinceOf([first]: CapiCondition[]): number | null {
  return first?.since ?? null;
}

function deletionStop(machine: CapiObject): Stop {
  const why = condition(machine, 'Deleting', 'DrainingSucceeded', 'Ready');
  const stop = stopAt('deletion', machine, [why], machine.deletedAt);
  // The age of Ready=True says nothing about the deletion.
  return why?.type === 'Ready' && why.status === 'True' ? { ...stop, ageMs: null } : stop;
}

function nodeStop(machine: CapiObject, node: CapiCondition[]): Stop | null {
  const words = wordsOf(node);
  if (/Pressure/.test(words) && !/\bReady\b|AllConditions/.test(words)) return null;
  return stopAt(cniMissing.test(words) ? 'cni' : 'node-ready', machine, node, sinceOf(node));
}

export function machineStop(machine: CapiObject, objects: CapiObjects): Stop | null {
  if (machine.deleting) return deletionStop(machine);
  const { phase } = machine;
  const bootstrap = layerConditions(
    machine,
    ['BootstrapConfigReady', 'BootstrapReady'],
    /\* BootstrapConfigReady:|WaitingFor(?:BootstrapData|ControlPlane|ClusterInfra)|DataSecret|0 of 2 completed/,
  );
  const infrastructure = layerConditions(
    machine,
    ['InfrastructureReady'],
    /\* InfrastructureReady:|1 of 2 completed|^(?!Node|Unhealthy|\w*Remediat|NotReady|ReadyUnknown)\w/,
  );
  const node = layerConditions(
    machine,
    ['NodeReady', 'NodeHealthy'],
    /\* NodeHealthy:|^(?:Node|UnhealthyNode)/,
  );
  const joined =
    machine.node !== null ||
    phase === 'Running' ||
    /\* Node\.|NodeConditionsFailed|UnhealthyNode/.test(wordsOf(node));
  // A condition's own time moves whenever a provider rewords its error, so count from the end of the layer before.
  const after = (...done: CapiCondition[][]): number | null =>
    highest([machine.createdAt, ...done.map(sinceOf)]);

  if (!joined && isUnfinished(machine, bootstrap, 'Pending')) {
    return stopAt('bootstrap', machine, bootstrap, after(), objects.get(machine.bootstrap));
  }
  if (
    isUnfinished(machine, infrastructure, 'Provisioning') ||
    machine.failure !== null ||
    phase === 'Failed'
  ) {
    const since = joined ? sinceOf(infrastructure) : after(bootstrap);
    return stopAt('infrastructure', machine, infrastructure, since, objects.get(machine.infrastructure));
  }
  if (!isUnfinished(machine, node, 'Provisioned')) return null;
  return joined ? nodeStop(machine, node) : stopAt('join', machine, node, after(bootstrap, infrastructure));
}
