import { readFileSync } from 'node:fs';
import { Pool } from 'undici';
import type { Lab } from '../lab/index.ts';

// Nodes and Pods as kubelets and controllers leave them. None has an address, so nothing is ever dialled.

const stamp = (at: number) => new Date(at).toISOString().replace(/\.\d+/, '');

export interface NodeShape {
  ready?: 'True' | 'False' | 'Unknown';
  message?: string;
  /** When Ready last changed. */
  since?: number;
  createdAt?: number;
  taintedAt?: number;
  diskPressure?: boolean;
}

const messages = {
  True: 'kubelet is posting ready status',
  False: 'container runtime is down',
  Unknown: 'Kubelet stopped posting node status.',
};

export function nodeObject(name: string, shape: NodeShape = {}) {
  const { ready = 'True', createdAt = Date.UTC(2020, 0), since = createdAt, taintedAt } = shape;
  const condition = (type: string, status: string, at: number, message = '') => ({
    type,
    status,
    message,
    reason: 'Reported',
    lastTransitionTime: stamp(at),
    lastHeartbeatTime: stamp(since),
  });
  const pressure = (type: string, on = false) =>
    ready === 'Unknown'
      ? condition(type, ready, since)
      : condition(type, on ? 'True' : 'False', on ? Date.now() : createdAt);
  const key = `node.kubernetes.io/${ready === 'Unknown' ? 'unreachable' : 'not-ready'}`;
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, creationTimestamp: stamp(createdAt) },
    spec: taintedAt ? { taints: [{ key, effect: 'NoExecute', timeAdded: stamp(taintedAt) }] } : {},
    status: {
      conditions: [
        pressure('DiskPressure', shape.diskPressure),
        pressure('PIDPressure'),
        condition('Ready', ready, since, shape.message ?? messages[ready]),
      ],
      // Most of a real node's size is its list of images.
      images: Array.from({ length: 25 }, (_, index) => ({
        names: [`registry.example/team/image-${index}@sha256:${'0123456789abcdef'.repeat(4)}`],
        sizeBytes: 1e8,
      })),
    },
  };
}

export interface PodShape {
  /** `Kind/name`. */
  owner?: string;
  /** Null tolerates for ever. */
  seconds?: number | null;
  ready?: boolean;
  deleting?: boolean;
}

export function podObject(name: string, nodeName: string, shape: PodShape = {}) {
  const { owner, seconds = 300, ready = true, deleting } = shape;
  const [kind, ownerName] = owner?.split('/') ?? [];
  const direct =
    kind === 'Deployment' ? { kind: 'ReplicaSet', name: `${ownerName}-5d4f8` } : { kind, name: ownerName };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace: 'default',
      labels: kind === 'Deployment' ? { 'pod-template-hash': '5d4f8' } : {},
      ownerReferences: owner ? [{ apiVersion: 'apps/v1', uid: owner, controller: true, ...direct }] : [],
      ...(deleting ? { deletionTimestamp: stamp(Date.UTC(2020, 0)) } : {}),
    },
    spec: {
      nodeName,
      containers: [{ name: 'app', image: 'app' }],
      tolerations: ['not-ready', 'unreachable'].map((key) => ({
        key: `node.kubernetes.io/${key}`,
        operator: 'Exists',
        effect: 'NoExecute',
        ...(seconds === null ? {} : { tolerationSeconds: seconds }),
      })),
    },
    status: {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
      containerStatuses: [{ name: 'app', image: 'app', imageID: '', restartCount: 0, ready: true }],
    },
  };
}

type Written = ReturnType<typeof nodeObject> | ReturnType<typeof podObject>;

/** Needs `--disable-admission-plugins=ServiceAccount`. A pod's status takes a second request. */
export async function create(lab: Lab, objects: Written[], { podStatus = true } = {}): Promise<void> {
  // The lab's own requests shake hands each time, which is too slow for thousands.
  const { ca, cert, key } = lab.kube.admin;
  const connect = { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
  const pool = new Pool(lab.kube.apiserver(1).url, { connections: 8, connect });
  const post = async (object: Written) => {
    const path = object.kind === 'Node' ? '/api/v1/nodes' : '/api/v1/namespaces/default/pods';
    const headers = { 'content-type': 'application/json' };
    const { statusCode, body } = await pool.request({
      path,
      method: 'POST',
      headers,
      body: JSON.stringify(object),
    });
    const answer = await body.text();
    if (statusCode !== 201) throw new Error(answer);
    if (object.kind === 'Pod' && podStatus)
      await patch(lab, `${path}/${object.metadata.name}/status`, { status: object.status });
  };
  await Promise.all(objects.map(post)).finally(() => pool.destroy());
}

function patch(lab: Lab, path: string, change: object): Promise<string> {
  const headers = { 'content-type': 'application/merge-patch+json' };
  return lab.kube.request(path, {
    method: 'PATCH',
    headers,
    body: JSON.stringify(change),
    timeoutMs: 30_000,
  });
}

/** Makes an existing node look like `nodeObject(name, shape)`. */
export async function reshape(lab: Lab, name: string, shape: NodeShape): Promise<void> {
  const { spec, status } = nodeObject(name, shape);
  await patch(lab, `/api/v1/nodes/${name}`, { spec: { taints: null, ...spec } });
  await patch(lab, `/api/v1/nodes/${name}/status`, { status });
}
