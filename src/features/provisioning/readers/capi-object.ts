import { z } from 'zod';
import { printable } from '../../../core/format.ts';
import { redactProvisioning } from '../../../core/redact.ts';
import { parseTime } from '../../../parse/times.ts';
import type { CapiCondition, CapiError, CapiObject, CapiRef, ProviderRef } from '../observations.ts';

// Providers shape their status as they like, so a field of another type counts as absent.
const lenient = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodDefault<z.ZodNullable<T>>> =>
  schema.nullable().default(null).catch(null);
const name = z.string().max(253).transform(printable);
const message = lenient(z.string().min(1).transform(redactProvisioning));
const count = lenient(z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]));
const timestamp = lenient(z.string().transform(parseTime));
const ref = lenient(z.object({ kind: name, name, apiGroup: lenient(name), apiVersion: lenient(name) }));

const conditions = lenient(
  z.array(
    lenient(
      z.object({
        type: name,
        // Unquoted in YAML, True is a boolean.
        status: z.coerce
          .string()
          .transform(
            (status) =>
              ['True', 'False'].find((word) => word.toLowerCase() === status.trim().toLowerCase()) ??
              'Unknown',
          ),
        reason: message,
        message,
        lastTransitionTime: timestamp,
      }),
    ),
  ),
);
const nested = lenient(z.object({ conditions, failureMessage: message, upToDateReplicas: count }));

const objectSchema = z.object({
  kind: name,
  metadata: z.object({
    name,
    namespace: lenient(name),
    creationTimestamp: timestamp,
    deletionTimestamp: timestamp,
    labels: lenient(z.object({ 'cluster.x-k8s.io/cluster-name': lenient(name) })),
    annotations: lenient(z.object({ 'cluster.x-k8s.io/paused': lenient(z.string()) })),
    ownerReferences: lenient(z.array(z.object({ kind: name, name, controller: lenient(z.boolean()) }))),
  }),
  spec: lenient(
    z.object({
      clusterName: lenient(name),
      paused: lenient(z.boolean()),
      replicas: count,
      bootstrap: lenient(z.object({ configRef: ref })),
      infrastructureRef: ref,
      controlPlaneRef: ref,
    }),
  ),
  status: lenient(
    z.object({
      phase: lenient(name),
      nodeRef: lenient(z.object({ name })),
      replicas: count,
      readyReplicas: count,
      updatedReplicas: count,
      upToDateReplicas: count,
      failureMessage: message,
      conditions,
      v1beta2: nested,
      deprecated: lenient(z.object({ v1beta1: nested })),
    }),
  ),
});

export function isCapiGroup(apiVersion: string): boolean {
  return /^(?:[\w.-]+\.)?cluster\.x-k8s\.io(?:\/|$)/.test(apiVersion);
}

function listed(found: z.infer<typeof conditions> | undefined, list: string): CapiCondition[] {
  return (found ?? []).slice(0, 64).flatMap((condition) => {
    if (!condition) return [];
    const { lastTransitionTime: since, ...rest } = condition;
    return { ...rest, since, ageMs: null, list };
  });
}

type Parsed = z.infer<typeof objectSchema>;

function conditionsOf({ status }: Parsed): CapiCondition[] {
  return [
    ...listed(status?.v1beta2?.conditions, 'status.v1beta2.conditions'),
    ...listed(status?.conditions, 'status.conditions'),
    ...listed(status?.deprecated?.v1beta1?.conditions, 'status.deprecated.v1beta1.conditions'),
  ];
}

function clusterNameOf({ kind, metadata, spec }: Parsed): string | null {
  if (kind === 'Cluster') return metadata.name;
  return spec?.clusterName ?? metadata.labels?.['cluster.x-k8s.io/cluster-name'] ?? null;
}

function referencesOf({
  metadata,
  spec,
}: Parsed): Pick<CapiObject, 'owner' | 'bootstrap' | 'infrastructure' | 'controlPlane'> {
  const { namespace, ownerReferences: owners } = metadata;
  const provider = (to: z.infer<typeof ref> | undefined): ProviderRef | null =>
    to
      ? {
          kind: to.kind,
          namespace,
          name: to.name,
          group: to.apiGroup ?? to.apiVersion?.split('/')[0] ?? null,
        }
      : null;
  const owner = owners?.find(({ controller }) => controller) ?? owners?.[0];
  return {
    owner: owner ? { kind: owner.kind, namespace, name: owner.name } : null,
    bootstrap: provider(spec?.bootstrap?.configRef),
    infrastructure: provider(spec?.infrastructureRef),
    controlPlane: provider(spec?.controlPlaneRef),
  };
}

function isPaused({ kind, metadata, spec }: Parsed, all: CapiCondition[]): boolean {
  return (
    typeof metadata.annotations?.['cluster.x-k8s.io/paused'] === 'string' ||
    // A MachineDeployment's spec.paused only holds back rollouts.
    (kind === 'Cluster' && spec?.paused === true) ||
    all.some(({ type, status }) => type === 'Paused' && status === 'True')
  );
}

function replicasOf({
  spec,
  status,
}: Parsed): Pick<CapiObject, 'desired' | 'current' | 'upToDate' | 'ready'> {
  const desired = spec?.replicas ?? null;
  if (!status) return { desired, current: null, upToDate: null };
  const upToDate = status.upToDateReplicas ?? status.v1beta2?.upToDateReplicas ?? status.updatedReplicas;
  // v1beta1 leaves out a count of zero.
  return {
    desired,
    current: desired === null ? null : (status.replicas ?? 0),
    upToDate,
    ready: status.readyReplicas,
  };
}

function failureOf({ kind, status }: Parsed, all: CapiCondition[]): string | null {
  if (!status) return null;
  // From v1beta2 on a failure is not final, and the Machine keeps its message after the provider has recovered.
  const providerReady = all.find(({ type }) => type === 'InfrastructureReady')?.status === 'True';
  if (kind === 'Machine' && status.phase !== 'Failed' && providerReady) return null;
  return status.failureMessage ?? status.deprecated?.v1beta1?.failureMessage ?? null;
}

function capiObjectOf(parsed: Parsed, cite: string | null): CapiObject {
  const { kind, metadata, status } = parsed;
  const all = conditionsOf(parsed);
  return {
    kind,
    namespace: metadata.namespace,
    name: metadata.name,
    cluster: clusterNameOf(parsed),
    ...referencesOf(parsed),
    createdAt: metadata.creationTimestamp,
    deleting: metadata.deletionTimestamp !== null,
    deletedAt: metadata.deletionTimestamp,
    paused: isPaused(parsed, all),
    phase: status?.phase ?? null,
    node: status?.nodeRef?.name ?? null,
    ...replicasOf(parsed),
    failure: failureOf(parsed, all),
    conditions: all,
    cite,
  };
}

/** Reads v1beta1 and v1beta2 alike. Each carries the other's conditions in a list of its own. */
export function readCapiObject(raw: unknown, cite: string | null): CapiObject | null {
  const { data } = objectSchema.safeParse(raw);
  return data ? capiObjectOf(data, cite) : null;
}

const blank = objectSchema.parse({ kind: '', metadata: { name: '' } });

/** An object of which only the name is known so far. */
export function bareObject(named: CapiRef, cite: string | null): CapiObject {
  return { ...capiObjectOf(blank, cite), ...named };
}

const eventSchema = z.object({
  type: z.literal('Warning'),
  involvedObject: z.object({
    apiVersion: z.string().refine(isCapiGroup),
    kind: name,
    name,
    namespace: lenient(name),
  }),
  message: z.string().transform(redactProvisioning),
  count,
  firstTimestamp: timestamp,
  lastTimestamp: timestamp,
  eventTime: timestamp,
  series: lenient(z.object({ count, lastObservedTime: timestamp })),
});

/** A Warning event about a Cluster API object. Any other event is null. */
export function readCapiEvent(raw: unknown, cite: string | null): CapiError | null {
  const { data: event } = eventSchema.safeParse(raw);
  if (!event) return null;
  const { kind, namespace, name: named } = event.involvedObject;
  return {
    object: { kind, namespace, name: named },
    origin: 'event',
    message: event.message,
    count: event.series?.count ?? event.count ?? 1,
    firstAt: event.firstTimestamp ?? event.eventTime,
    lastAt: event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime,
    ended: false,
    cite,
  };
}
