import { z } from 'zod';
import type { ApiService } from './observations.ts';

const text = z.string().nullish();
const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: text,
  message: text,
  lastTransitionTime: text,
});

/** It drops every other field, such as the caBundle. */
export const apiServiceObject = z.object({
  metadata: z.object({ name: z.string() }),
  spec: z.object({ service: z.object({ namespace: z.string(), name: z.string() }).nullish() }),
  status: z.object({ conditions: z.array(condition).nullish() }).nullish(),
});

/** Empty for one that the API server serves itself, or has not checked yet. */
export function aggregatedOf({
  metadata,
  spec: { service },
  status,
}: z.infer<typeof apiServiceObject>): ApiService[] {
  const found = status?.conditions?.find(({ type }) => type === 'Available');
  if (!service || !found || found.status === 'Unknown') return [];
  const available = found.status === 'True';
  return [
    {
      name: metadata.name,
      service: `${service.namespace}/${service.name}`,
      available,
      reason: available ? null : (found.reason ?? null),
      message: available ? null : (found.message?.slice(0, 400) ?? null),
      since: Math.max(0, Date.parse(found.lastTransitionTime ?? '')) || null,
    },
  ];
}

export function groupOf(name: string): string {
  return name.slice(name.indexOf('.') + 1);
}

const builtIn = `admissionregistration apiextensions apiregistration authentication authorization certificates
  coordination discovery events flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource
  scheduling storage storagemigration`
  .split(/\s+/)
  .map((group) => `${group}.k8s.io`);

/** An error about one of the API server's own groups is about the API server. */
export function isBuiltIn(name: string): boolean {
  return !groupOf(name).includes('.') || builtIn.includes(groupOf(name));
}
