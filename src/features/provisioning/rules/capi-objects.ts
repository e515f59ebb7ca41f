import { highest } from '../../../core/numbers.ts';
import type { CapiCondition, CapiObject, CapiRef } from '../observations.ts';

/** As clusterctl names an object. */
export function refLabel({ kind, namespace, name }: CapiRef): string {
  return `${kind} ${namespace === null ? '' : `${namespace}/`}${name}`;
}

export function isControlPlane(ref: CapiRef | null): boolean {
  return ref?.kind.endsWith('ControlPlane') ?? false;
}

/** Whether objects of this kind stand for a number of Machines. */
export function ownsMachines(ref: CapiRef): boolean {
  return ref.kind === 'MachineSet' || ref.kind === 'MachineDeployment' || isControlPlane(ref);
}

export function machinesAmong(objects: CapiObject[]): number {
  return objects.reduce((total, { kind, current }) => total + (kind === 'Machine' ? (current ?? 1) : 0), 0);
}

export function lastCreatedAt(objects: CapiObject[]): number {
  return highest(objects.map(({ createdAt }) => createdAt)) ?? 0;
}

/** The object's conditions of these types, in that order. */
export function conditionsOf(object: CapiObject | undefined, ...types: string[]): CapiCondition[] {
  return types.flatMap((type) => object?.conditions.filter((found) => found.type === type) ?? []);
}

/** The first of `types` that the object has. */
export function condition(object: CapiObject | undefined, ...types: string[]): CapiCondition | undefined {
  return conditionsOf(object, ...types)[0];
}

// For these False is the healthy state, or merely says that work is under way.
const notAboutHealth =
  /^(?:Paused|Deleting|Scaling(?:Up|Down)|RollingOut|Remediating|Updating|\w*UpToDate|Resized)$/;

export function unhealthyConditions(object: CapiObject | undefined): CapiCondition[] {
  return (
    object?.conditions.filter(({ type, status }) => status !== 'True' && !notAboutHealth.test(type)) ?? []
  );
}

export function wordsOf(conditions: (CapiCondition | undefined)[]): string {
  return conditions.map((found) => `${found?.reason ?? ''} ${found?.message ?? ''}`).join('\n');
}

/** Objects by name, and who owns whom. A file may leave out any of them, and may leave out namespaces. */
export class CapiObjects {
  readonly all: CapiObject[] = [];
  readonly #byName = new Map<string, CapiObject[]>();
  readonly #byOwner = new Map<string, CapiObject[]>();

  /** Of two that are the same object, the first is kept. */
  constructor(objects: readonly CapiObject[]) {
    for (const object of objects) {
      if (this.get(object)) continue;
      this.all.push(object);
      addTo(this.#byName, object, object);
      if (object.owner) addTo(this.#byOwner, object.owner, object);
    }
  }

  get(ref: CapiRef | null): CapiObject | undefined {
    return ref ? lookUp(this.#byName, ref)[0] : undefined;
  }

  children(ref: CapiRef, kind: string): CapiObject[] {
    return lookUp(this.#byOwner, ref).filter((child) => child.kind === kind);
  }

  clusterOf({ namespace, cluster }: CapiObject): CapiObject | undefined {
    return cluster === null ? undefined : this.get({ kind: 'Cluster', namespace, name: cluster });
  }

  controlPlaneOf(object: CapiObject): CapiObject | undefined {
    return this.get(this.clusterOf(object)?.controlPlane ?? null);
  }

  /** From the MachineDeployment or control plane down to `ref`, as far as it is known. */
  path(ref: CapiRef): CapiRef[] {
    const path = [this.get(ref) ?? ref];
    for (let at = ref; path.length < 5;) {
      const above = this.get(at)?.owner ?? this.#deploymentOf(at);
      if (!above || !(ownsMachines(above) || above.kind === 'Machine')) break;
      path.unshift(this.get(above) ?? above);
      at = above;
    }
    return path;
  }

  /** What a finding about `ref` is about: the object that people edit. */
  top(ref: CapiRef): CapiRef {
    return this.path(ref)[0] ?? ref;
  }

  /** clusterctl hides MachineSets, and logs name nothing else. A set's name is its deployment's plus a suffix. */
  #deploymentOf({ kind, namespace, name }: CapiRef): CapiRef | null {
    if (kind !== 'MachineSet') return null;
    return this.get({ kind: 'MachineDeployment', namespace, name: name.replace(/-[^-]+$/, '') }) ?? null;
  }
}

function addTo(index: Map<string, CapiObject[]>, { kind, name }: CapiRef, object: CapiObject): void {
  const known = index.get(`${kind}/${name}`);
  if (known) known.push(object);
  else index.set(`${kind}/${name}`, [object]);
}

function lookUp(index: Map<string, CapiObject[]>, { kind, namespace, name }: CapiRef): CapiObject[] {
  const named = index.get(`${kind}/${name}`) ?? [];
  return named.filter(
    (found) => namespace === null || found.namespace === null || found.namespace === namespace,
  );
}
