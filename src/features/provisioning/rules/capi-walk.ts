import type { Evidence } from '../../../core/evidence.ts';
import { groupBy } from '../../../core/group.ts';
import { lowest } from '../../../core/numbers.ts';
import type { Measured } from '../../../core/observation.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import type { CapiError, CapiObject, CapiRef } from '../observations.ts';
import {
  CapiObjects,
  condition,
  isControlPlane,
  lastCreatedAt,
  refLabel,
  unhealthyConditions,
  wordsOf,
} from './capi-objects.ts';
import { layers, type Stop } from './capi-machine-stop.ts';
import { stopOf } from './capi-stops.ts';

/** Controllers retry a failure at least every 17 minutes, and events about it may be held back for five more. */
const eventQuietMs = 25 * 60_000;

/** One step of a rollout takes a new Machine through several layers, and then deletes an old one. */
const layersInStep = 4;

export const unschedulable = /Unschedulable|Insufficient (?:cpu|memory)|\d+\/\d+ nodes are available/;
// Not every reason that ends in Failed: providers report BootstrapFailed while a VM is still booting.
const providerError = /(?:Creat|Provision|Clon|Generat)\w*Failed|(?:does|do) not exist/;

export interface Halt extends Stop {
  /** `unproven`: too long by today's clock, in a dump that does not say when it was taken. */
  state: 'in-progress' | 'unproven' | 'stalled';
  /** It names an error, where others only say "not yet". */
  hasError: boolean;
  /** How long it has stood there at the least. */
  forMs: number | null;
  errors: CapiError[];
}

export interface Walk {
  objects: CapiObjects;
  /** Earliest layer first, then oldest first. */
  halts: Halt[];
  /** Errors about objects that no halt accounts for. */
  unattached: CapiError[];
}

/** clusterctl's age of a worker includes its wait for the control plane, so it is capped at the control plane's. */
function ownAgeMs({ object, ageMs }: Stop, objects: CapiObjects): number | null {
  const ready = condition(objects.controlPlaneOf(object), 'Ready', 'Available');
  return ageMs !== null && ready?.status === 'True' ? lowest([ageMs, ready.ageMs]) : ageMs;
}

function hasFailed({ object, behind }: Stop): boolean {
  return (object.failure ?? behind?.failure ?? null) !== null || object.phase === 'Failed';
}

/** In its first hour, a control plane may still be coming up. */
function hasLostHealth({ layer, since, object }: Stop): boolean {
  return layer === 'health' && (since ?? Infinity) - (object.createdAt ?? 0) > 3_600_000;
}

function limitMinutes({ isBlind }: Stop, hasError: boolean, limits: Thresholds): number {
  if (isBlind) return layersInStep * limits.capiStallMinutes;
  return hasError ? limits.capiErrorMinutes : limits.capiStallMinutes;
}

function judge(
  stop: Stop,
  errors: CapiError[],
  taken: Measured<'capi-objects'>,
  objects: CapiObjects,
  limits: Thresholds,
): Halt {
  const words = wordsOf([...stop.conditions, ...unhealthyConditions(stop.behind)]);
  const hasError =
    stop.layer === 'cni' || hasLostHealth(stop) || unschedulable.test(words) || providerError.test(words);
  const limitMs = limitMinutes(stop, hasError, limits) * 60_000;
  const ageMs = hasError ? stop.ageMs : ownAgeMs(stop, objects);
  const forMs = stop.since === null ? ageMs : Math.max(0, taken.to - stop.since);
  const failed = hasFailed(stop);
  const halt = { ...stop, hasError: hasError || failed, forMs, errors };
  if ((failed && stop.layer !== 'deletion') || (forMs ?? 0) >= limitMs) return { ...halt, state: 'stalled' };
  const mayBeLate = taken.value.takenBy - (stop.since ?? Infinity) >= limitMs;
  return { ...halt, state: mayBeLate ? 'unproven' : 'in-progress' };
}

function clusterKey({ namespace, cluster }: CapiObject): string {
  return `${namespace ?? ''}/${cluster ?? ''}`;
}

/** Joins the objects, events and log lines of every source, and finds each object that is not done. */
export function walk(evidence: Evidence, limits: Thresholds): Walk {
  // Whole objects say more than clusterctl's rows, and newer ones more than older.
  const rowsOnly = ({ value }: Measured<'capi-objects'>): number =>
    Number(value.objects[0]?.conditions[0]?.list === null);
  const sources = evidence
    .each('capi-objects')
    .filter((item) => !item.missing)
    .toSorted((a, b) => rowsOnly(a) - rowsOnly(b) || b.to - a.to);
  const objects = new CapiObjects(sources.flatMap(({ value }) => value.objects));
  const errors = evidence
    .each('capi-errors')
    .flatMap(({ value, to }) =>
      (value?.errors ?? []).map((error) =>
        error.origin === 'event' && to - (error.lastAt ?? to) > eventQuietMs
          ? { ...error, ended: true }
          : error,
      ),
    );
  // A refused change leaves the object as it was, so it is no part of any halt.
  const errorsByObject = groupBy(errors, ({ origin, object }) =>
    origin === 'kubectl' ? undefined : nearestKnown(object, objects),
  );

  const found = sources.flatMap((taken) =>
    taken.value.objects.flatMap((object) => {
      const stop = objects.get(object) === object ? stopOf(object, objects) : null;
      if (!stop) return [];
      // An error from before the newest Machine no longer holds anything up.
      const lastCreated = lastCreatedAt(objects.children(object, 'Machine'));
      const own = [object, ...(stop.behind ? [stop.behind] : [])].flatMap(
        (about) => errorsByObject.get(about) ?? [],
      );
      const current = own.filter(({ ended, lastAt }) => !ended && (lastAt ?? Infinity) >= lastCreated);
      return judge(stop, current, taken, objects, limits);
    }),
  );

  // Waiting is by design while what it waits for is itself on the list.
  const upstream = found.filter(
    ({ object }) => object.kind === 'Cluster' || isControlPlane(objects.top(object)),
  );
  const held = new Set(upstream.filter(({ waiting }) => !waiting).map(({ object }) => clusterKey(object)));
  const halts = found
    .map((halt): Halt =>
      halt.waiting && held.has(clusterKey(halt.object)) ? { ...halt, state: 'in-progress' } : halt,
    )
    .toSorted(
      (a, b) =>
        layers.indexOf(a.layer) - layers.indexOf(b.layer) ||
        (b.forMs ?? 0) - (a.forMs ?? 0) ||
        refLabel(a.object).localeCompare(refLabel(b.object)),
    );
  return { objects, halts, unattached: errorsByObject.get(undefined) ?? [] };
}

function nearestKnown(ref: CapiRef | null, objects: CapiObjects): CapiObject | undefined {
  return ref
    ? objects
        .path(ref)
        .flatMap((step) => objects.get(step) ?? [])
        .at(-1)
    : undefined;
}

/** By the object that people edit, in the order given. */
export function bySubject(halts: Halt[], objects: CapiObjects): Map<string, [Halt, ...Halt[]]> {
  return groupBy(halts, ({ object }) => refLabel(objects.top(object)));
}
