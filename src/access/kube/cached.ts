import type { z } from 'zod';
import type { KubeAccess, KubeRequest } from '../access.ts';
import { AccessError, explain } from '../failure.ts';

export function checked<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (!parsed.success) throw new AccessError('invalid', "the API server's answer has an unexpected shape");
  return parsed.data;
}

/** A GET that the API server answers from its watch cache, once that is filled, without asking etcd. */
export async function cached<T>(
  kube: KubeAccess,
  path: string,
  schema: z.ZodType<T>,
  request?: KubeRequest,
): Promise<T> {
  return checked(
    schema,
    await kube.json(`${path}${path.includes('?') ? '&' : '?'}resourceVersion=0`, request),
  );
}

export async function unlessAbsent<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (explain(error).reason === 'absent') return null;
    throw error;
  }
}
