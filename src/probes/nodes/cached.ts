import type { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { AccessError } from '../../access/failure.ts';

export function checked<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (!parsed.success) throw new AccessError('invalid', "the API server's answer has an unexpected shape");
  return parsed.data;
}

/** A GET that the API server answers from its watch cache, without asking etcd. */
export async function cached<T>(
  kube: KubeAccess,
  path: string,
  schema: z.ZodType<T>,
  accept?: string,
): Promise<T> {
  return checked(
    schema,
    await kube.json(`${path}${path.includes('?') ? '&' : '?'}resourceVersion=0`, { accept }),
  );
}
