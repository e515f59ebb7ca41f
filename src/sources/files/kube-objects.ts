import type { KubeDocument } from '../../parse/reader.ts';

export type KubeObject = Omit<KubeDocument, 'number' | 'block'>;
type Type = Pick<KubeObject, 'kind' | 'apiVersion'>;

/** client-go drops the kind of what it reads, so collectors save objects without one. Each has a field of its own. */
const shapes: [part: string, field: string, Type][] = [
  ['status', 'nodeInfo', { kind: 'Node', apiVersion: 'v1' }],
  ['spec', 'containers', { kind: 'Pod', apiVersion: 'v1' }],
  ['involvedObject', 'kind', { kind: 'Event', apiVersion: 'v1' }],
  ['spec', 'holderIdentity', { kind: 'Lease', apiVersion: 'coordination.k8s.io/v1' }],
  ['spec', 'groupPriorityMinimum', { kind: 'APIService', apiVersion: 'apiregistration.k8s.io/v1' }],
];

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function typeOf(object: Record<string, unknown>): Type | undefined {
  const { kind, apiVersion } = object;
  if (typeof kind === 'string' && kind && typeof apiVersion === 'string') return { kind, apiVersion };
  if (!isRecord(object.metadata)) return undefined;
  return shapes.find(([part, field]) => isRecord(object[part]) && field in object[part])?.[2];
}

function itemsOf(items: unknown[], itemType?: Type): KubeObject[] {
  return items.filter(isRecord).flatMap((object) => {
    const type = typeOf(object) ?? itemType;
    return type ? [{ ...type, object }] : [];
  });
}

function withLowerKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withLowerKeys);
  if (!isRecord(value)) return value;
  const lower = (key: string): string => key.charAt(0).toLowerCase() + key.slice(1);
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [lower(key), withLowerKeys(it)]));
}

/** `cluster-info dump` of Kubernetes 1.9 prints Go's own field names, with the metadata's among them. */
function oldItemsOf(items: unknown[]): KubeObject[] {
  const objects = items.map(withLowerKeys).filter(isRecord);
  return itemsOf(objects.map((object) => ({ ...object, metadata: object })));
}

/** The objects of a parsed document, which may be one object, a list or an array. */
export function kubeObjects(value: unknown): KubeObject[] {
  if (Array.isArray(value)) return value.filter(isRecord).flatMap(kubeObjects);
  if (!isRecord(value)) return [];
  if (Array.isArray(value.Items)) return oldItemsOf(value.Items);
  const type = typeOf(value);
  if (type && !type.kind.endsWith('List')) return [{ ...type, object: value }];
  if (!Array.isArray(value.items)) return [];
  // The API's own lists, such as a PodList, leave the kind and version out of their items.
  const kind = type?.kind.slice(0, -'List'.length);
  return itemsOf(value.items, type && kind ? { ...type, kind } : undefined);
}
