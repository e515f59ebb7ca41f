import { kubeProbe } from '../../access/probe.ts';
import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { cached, unlessAbsent } from '../../access/kube/cached.ts';
import { Occasional } from '../../access/occasional.ts';
import { isFaulty, mostNamed } from './measure.ts';
import type { Backend, Settings } from './observations.ts';

// The schemas drop every other field, such as the caBundle.
const clientConfig = z.object({
  url: z.string().nullish(),
  service: z.object({ namespace: z.string(), name: z.string() }).nullish(),
});
const words = z.array(z.string()).default([]);
const webhook = z.object({
  name: z.string(),
  clientConfig,
  timeoutSeconds: z.number().default(10),
  failurePolicy: z.enum(['Fail', 'Ignore']).default('Fail'),
  rules: z.array(z.object({ operations: words, apiGroups: words, resources: words })).nullish(),
});
const configurations = z.object({
  items: z
    .array(z.object({ metadata: z.object({ name: z.string() }), webhooks: z.array(webhook).nullish() }))
    .nullable(),
});
const crd = z.object({
  spec: z.object({ conversion: z.object({ webhook: z.object({ clientConfig }).optional() }).optional() }),
});
const endpoint = z.object({ conditions: z.object({ ready: z.boolean().optional() }).optional() });
const slices = z.object({ items: z.array(z.object({ endpoints: z.array(endpoint).nullish() })).nullable() });
const serviceType = z.object({ spec: z.object({ type: z.string() }) });

/** Fixed in the API server. */
const conversionTimeoutSeconds = 30;
const mostResources = 30;

function targetOf({ service, url }: z.infer<typeof clientConfig>): Pick<Settings, 'service' | 'url'> {
  return {
    service: service ? `${service.namespace}/${service.name}` : null,
    url: url && URL.canParse(url) ? new URL(url).origin : null,
  };
}

function resourceName(resource: string, group: string): string {
  if (group === '*' || (group === '' && !resource.startsWith('*'))) return resource;
  return resource.replace(/^[^/]*/, (name) => `${name}.${group || 'core'}`);
}

async function admissionWebhooks(kube: KubeAccess, type: 'mutating' | 'validating'): Promise<Settings[]> {
  const { items } = await cached(
    kube,
    `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`,
    configurations,
  );
  return (items ?? []).flatMap(({ metadata, webhooks }) =>
    (webhooks ?? []).map(({ clientConfig: client, rules, ...rest }) => {
      const resources = (rules ?? []).flatMap((rule) =>
        rule.apiGroups.flatMap((group) => rule.resources.map((resource) => resourceName(resource, group))),
      );
      // What stops the most comes first, and so survives the cut.
      const vital = resources.filter((name) => /^(?:\*|pods$)/.test(name));
      return {
        ...rest,
        ...targetOf(client),
        type,
        configuration: metadata.name,
        operations: [...new Set(rules?.flatMap(({ operations }) => operations))],
        resources: [...new Set([...vital, ...resources])].slice(0, mostResources),
      };
    }),
  );
}

/** One CRD by its name: the list of them all can be a hundred megabytes. */
async function conversionWebhook(kube: KubeAccess, name: string): Promise<Settings[]> {
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${encodeURIComponent(name)}`;
  const client = (await unlessAbsent(cached(kube, path, crd)))?.spec.conversion?.webhook?.clientConfig;
  if (!client) return [];
  const fixed = {
    type: 'conversion',
    timeoutSeconds: conversionTimeoutSeconds,
    failurePolicy: 'Fail',
  } as const;
  return [{ ...fixed, ...targetOf(client), name, configuration: name, operations: [], resources: [name] }];
}

async function backendOf(kube: KubeAccess, service: string): Promise<Backend> {
  const [namespace = '', name = ''] = service.split('/').map(encodeURIComponent);
  const path = `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`;
  const { items } = await cached(
    kube,
    `${path}?labelSelector=kubernetes.io%2Fservice-name%3D${name}`,
    slices,
  );
  if (items?.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.ready !== false)))
    return 'ready';
  const found = await unlessAbsent(
    cached(kube, `/api/v1/namespaces/${namespace}/services/${name}`, serviceType),
  );
  if (!found) return 'no-service';
  return found.spec.type === 'ExternalName' ? 'external' : 'no-endpoints';
}

/** Reads rarely, but in every round while a webhook is at fault, so that its removal or repair shows at once. */
export const webhookSettings = kubeProbe({
  name: 'webhook-settings',
  // In `check`, the second run follows up on what the first scrape showed.
  cadence: 'counters',
  start: () => {
    const reads = new Occasional();
    return async (kube, { report }) => {
      const all = report?.webhooks?.all ?? [];
      const faulty = all.filter(isFaulty);
      const inspected = [...faulty, ...all.filter(({ state }) => state === 'unsettled')].slice(0, mostNamed);
      const lists = (['mutating', 'validating'] as const).map((type) => {
        const now = faulty.some((it) => it.type === type);
        return reads.observe('webhook-settings', type, now, () => admissionWebhooks(kube, type));
      });
      const details = inspected.map(async (it) => {
        const { name, type } = it;
        const now = faulty.includes(it);
        const own =
          type === 'conversion'
            ? await reads.observe('webhook-settings', name, now, () => conversionWebhook(kube, name))
            : [];
        const settings = own[0]?.kind === 'webhook-settings' ? (own[0].value ?? []) : it.settings;
        const backends = settings.flatMap(({ service }) =>
          service && it.record.failed > 0
            ? reads.observe('webhook-backend', service, now, () => backendOf(kube, service))
            : [],
        );
        return [...own, ...(await Promise.all(backends)).flat()];
      });
      return (await Promise.all([...lists, ...details])).flat();
    };
  },
});
