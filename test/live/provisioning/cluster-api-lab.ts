// A real API server that holds Cluster API's kinds. No controller runs: the tests write what one would.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { parseAllDocuments } from 'yaml';
import { waitFor, type Lab } from '../../lab/index.ts';
import type { Version } from '../../unit/provisioning/objects.ts';

interface Written {
  apiVersion: string;
  kind: string;
  metadata: { name?: unknown; namespace?: unknown };
}

const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const within = (properties: object) => ({ ...open, properties });

/** Enough of KubeadmConfig's validation for the API server to refuse one in its own words. */
const kubeadmConfig = within({
  spec: within({
    joinConfiguration: within({ nodeRegistration: { ...open, minProperties: 1 } }),
    files: { type: 'array', items: within({ content: { type: 'string', pattern: '^#' } }) },
  }),
});

const groups = {
  'cluster.x-k8s.io': ['Cluster', 'MachineDeployment', 'MachineSet', 'Machine'],
  'controlplane.cluster.x-k8s.io': ['KubeadmControlPlane'],
  'bootstrap.cluster.x-k8s.io': ['KubeadmConfig'],
  'infrastructure.cluster.x-k8s.io': ['KubevirtMachine'],
};

const pluralOf = (kind: string) => `${kind.toLowerCase()}s`;

function collection({ apiVersion, kind, metadata: { namespace } }: Written): string {
  const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return `${base}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(kind)}`;
}

export async function put(lab: Lab, ...objects: (Written & Record<string, unknown>)[]): Promise<void> {
  for (const object of objects) {
    const metadata = { ...object.metadata, creationTimestamp: undefined };
    await lab.kube.request(`${collection(object)}/${object.metadata.name}?fieldManager=test&force=true`, {
      method: 'PATCH',
      headers: { 'content-type': 'application/apply-patch+yaml' },
      body: JSON.stringify({ ...object, metadata }),
      timeoutMs: 20_000,
    });
  }
}

export async function remove(lab: Lab, ...objects: Written[]): Promise<void> {
  for (const object of objects)
    await lab.kube.request(`${collection(object)}/${object.metadata.name}`, {
      method: 'DELETE',
      timeoutMs: 20_000,
    });
}

/** As in a real upgrade, v1beta2 is served beside v1beta1 and becomes the stored version. */
export async function installCrds(lab: Lab, version: Version): Promise<void> {
  const all = Object.entries(groups).flatMap(([group, kinds]) => kinds.map((kind) => ({ group, kind })));
  const installs = all.map(async ({ group, kind }) => {
    const newest = kind.startsWith('Kubevirt') ? 'v1alpha1' : version;
    const versions = (newest === 'v1beta2' ? ['v1beta1', newest] : [newest]).map((name) => ({
      name,
      served: true,
      storage: name === newest,
      schema: { openAPIV3Schema: kind === 'KubeadmConfig' ? kubeadmConfig : open },
    }));
    await put(lab, {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${pluralOf(kind)}.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind, plural: pluralOf(kind) }, versions },
    });
    const served = async () =>
      (await lab.kube.request(`/apis/${group}/${newest}`)).includes(`"${kind}"`) &&
      lab.kube.request(`/apis/${group}/${newest}/${pluralOf(kind)}?resourceVersion=0`);
    await waitFor(served, { what: `${kind} to be served` });
  });
  await Promise.all(installs);
}

/** Gives `user` the roles that deploy/ ships, or only the first rule of them. */
export async function grant(lab: Lab, user: string, onlyRequired = false): Promise<void> {
  const shipped = readFileSync(
    new URL('../../../deploy/components/cluster-api/roles.yaml', import.meta.url),
    'utf8',
  );
  const roles = parseAllDocuments(shipped)
    .map((document) => document.toJS())

    // The control plane provider's log stays denied, which the tests expect as a gap.
    .filter(({ rules, metadata }) => rules && metadata.namespace !== 'capi-kubeadm-control-plane-system');
  for (const {
    apiVersion,
    kind,
    metadata: { namespace },
    rules,
  } of roles.slice(0, onlyRequired ? 1 : undefined)) {
    const metadata = { name: user, namespace };
    const apiGroup = 'rbac.authorization.k8s.io';
    await put(
      lab,
      { apiVersion, kind, metadata, rules: rules.slice(0, onlyRequired ? 1 : undefined) },
      {
        apiVersion,
        kind: `${kind}Binding`,
        metadata,
        roleRef: { apiGroup, kind, name: user },
        subjects: [{ apiGroup, kind: 'User', name: user }],
      },
    );
  }
}

/** A controller's pod, on a Node whose kubelet is a stub that serves `log`. */
export async function serveControllerLog(lab: Lab, log: () => string): Promise<void> {
  const { address } = lab.operator;
  const pems = lab.kube.ca.issue({ commonName: 'kubelet', sans: [address], usage: 'server' });
  const kubelet = createServer({ cert: readFileSync(pems.cert), key: readFileSync(pems.key) }, (_, reply) =>
    reply.end(log()),
  );
  await once(kubelet.listen(0, address), 'listening');
  lab.site.scope.onStop(() => kubelet.close().closeAllConnections());
  const status = {
    addresses: [{ type: 'InternalIP', address }],
    daemonEndpoints: { kubeletEndpoint: { Port: (kubelet.address() as AddressInfo).port } },
  };
  await lab.kube.request('/api/v1/nodes', {
    method: 'POST',
    body: JSON.stringify({ metadata: { name: 'stub' }, status }),
  });
  const metadata = {
    name: 'capi-controller-manager-0',
    namespace: 'capi-system',
    labels: { 'cluster.x-k8s.io/provider': 'cluster-api' },
  };
  await put(lab, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    spec: { nodeName: 'stub', containers: [{ name: 'manager', image: 'none' }] },
  });
  await lab.kube.request(`/api/v1/namespaces/capi-system/pods/${metadata.name}/status`, {
    method: 'PATCH',
    headers: { 'content-type': 'application/merge-patch+json' },
    body: JSON.stringify({ status: { phase: 'Running' } }),
  });
}
