import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Undo } from '../faults/undo.ts';
import type { Lab } from '../lab.ts';

const script = fileURLToPath(new URL('extension-server.js', import.meta.url));
const port = 9443;

export interface WebhookOptions {
  does?: 'allow' | 'deny' | 'error';
  afterMs?: number;
  type?: 'mutating' | 'validating';
  failurePolicy?: 'Fail' | 'Ignore';
  timeoutSeconds?: number;
  /** In the namespace `default`. `extension` leads to the server, and `no-pods` has no endpoints. */
  service?: string;
}

/** Creates an object, and gives the way to delete it. */
export async function created(
  lab: Lab,
  path: string,
  object: { metadata: { name: string } } & Record<string, unknown>,
): Promise<Undo> {
  await lab.kube.request(path, { method: 'POST', body: JSON.stringify(object), timeoutMs: 30_000 });
  return async () =>
    void (await lab.kube.request(`${path}/${object.metadata.name}`, { method: 'DELETE', timeoutMs: 30_000 }));
}

/** One client that repeats a request, whatever the answer, for at most ten minutes. */
export function repeating(request: () => Promise<unknown>, pauseMs = 200): Undo {
  let until = Date.now() + 600_000;
  void (async () => {
    while (Date.now() < until)
      await request()
        .catch(() => undefined)
        .then(() => sleep(pauseMs));
  })();
  return async () => void (until = 0);
}

/** A TLS server on the first master, and the objects that make the API servers call it. Each call gives its undo. */
export async function startExtensions(lab: Lab) {
  const { host } = lab.kube.apiserver(1);
  const tls = lab.kube.ca.issue({
    commonName: 'extension',
    sans: ['extension.default.svc'],
    usage: 'server',
  });
  const daemon = host.spawn([process.execPath, script, host.address, String(port), tls.cert, tls.key], {
    name: 'extension',
  });
  await daemon.until(() => daemon.log().includes('listening'));
  const services = '/api/v1/namespaces/default/services';
  const undos = [
    // The lab has no kube-proxy, so no ClusterIP leads anywhere.
    await created(lab, services, {
      metadata: { name: 'extension' },
      spec: { type: 'ExternalName', externalName: host.address },
    }),
    await created(lab, services, {
      metadata: { name: 'no-pods' },
      spec: { clusterIP: 'None', ports: [{ port }] },
    }),
  ];
  const caBundle = readFileSync(tls.ca).toString('base64');
  const clientConfig = ({ does = 'allow', afterMs = 0, service = 'extension' }: WebhookOptions) => ({
    caBundle,
    service: { namespace: 'default', name: service, port, path: `/${does}/${afterMs}` },
  });
  const post = (path: string, object: object) =>
    lab.kube.request(path, { method: 'POST', body: JSON.stringify(object), timeoutMs: 40_000 });

  return {
    /** It guards the creation of PodTemplates, which nothing but `write` creates. */
    webhook(name: string, options: WebhookOptions = {}): Promise<Undo> {
      const { type = 'validating', failurePolicy = 'Fail', timeoutSeconds = 10 } = options;
      const rules = [
        { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['podtemplates'] },
      ];
      const fixed = { sideEffects: 'None', admissionReviewVersions: ['v1'] };
      return created(lab, `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`, {
        metadata: { name: name.split('.')[0] },
        webhooks: [
          { name, rules, failurePolicy, timeoutSeconds, clientConfig: clientConfig(options), ...fixed },
        ],
      });
    },
    write: () =>
      post('/api/v1/namespaces/default/podtemplates', {
        metadata: { generateName: 'guarded-' },
        template: { spec: { containers: [{ name: 'main', image: 'none' }] } },
      }),
    /** The CRD `PLURAL.lab.example`, which stores v1. `writeConverted` creates its objects as v2. */
    conversion: (plural: string, options: WebhookOptions = {}): Promise<Undo> =>
      created(lab, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
        metadata: { name: `${plural}.lab.example` },
        spec: {
          group: 'lab.example',
          scope: 'Cluster',
          names: { plural, kind: plural.toUpperCase() },
          versions: ['v1', 'v2'].map((name) => ({
            name,
            served: true,
            storage: name === 'v1',
            schema: { openAPIV3Schema: { type: 'object' } },
          })),
          conversion: {
            strategy: 'Webhook',
            webhook: { conversionReviewVersions: ['v1'], clientConfig: clientConfig(options) },
          },
        },
      }),
    writeConverted: (plural: string) =>
      post(`/apis/lab.example/v2/${plural}`, {
        apiVersion: 'lab.example/v2',
        kind: plural.toUpperCase(),
        metadata: { generateName: 'converted-' },
      }),
    apiService: (group: string, service = 'extension'): Promise<Undo> =>
      created(lab, '/apis/apiregistration.k8s.io/v1/apiservices', {
        metadata: { name: `v1beta1.${group}` },
        spec: {
          group,
          version: 'v1beta1',
          groupPriorityMinimum: 100,
          versionPriority: 100,
          caBundle,
          service: { namespace: 'default', name: service, port },
        },
      }),
    daemon,
    async stop(): Promise<void> {
      await Promise.all([daemon.kill(), ...undos.map((undo) => undo())]);
    },
  };
}

export type Extensions = Awaited<ReturnType<typeof startExtensions>>;
