import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { cached } from '../../../access/kube/cached.ts';

const accept = 'application/json;as=Table;v=v1;g=meta.k8s.io';
const metadata = z.object({ namespace: z.string().optional() });
const row = z.object({ cells: z.array(z.unknown()), object: z.object({ metadata }).nullish() });
const tableSchema = z.object({ rows: z.array(row).nullish() });

/** A list as kubectl prints it, which is a small part of the objects' size. */
export async function rowsOf(
  kube: KubeAccess,
  path: string,
): Promise<{ cells: string[]; namespace: string }[]> {
  const { rows } = await cached(kube, path, tableSchema, { accept });
  return (rows ?? []).map(({ cells, object }) => ({
    cells: cells.map(String),
    namespace: object?.metadata.namespace ?? '',
  }));
}
