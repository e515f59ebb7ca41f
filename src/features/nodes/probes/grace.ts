import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import type { Value } from '../../../core/observation.ts';
import { parseGoDuration } from '../../../parse/times.ts';
import { cached, checked } from '../../../access/kube/cached.ts';

const words = z.array(z.string()).default([]);
const managersSchema = z.object({
  items: z.array(
    z.object({ spec: z.object({ containers: z.array(z.object({ command: words, args: words })) }) }),
  ),
});

/** How long a node may be silent before it is marked: the controller manager's flag, else its version's default. */
export async function readGrace(
  kube: KubeAccess,
): Promise<Pick<Value<'workloads'>, 'graceSeconds' | 'graceFrom'>> {
  const path = '/api/v1/namespaces/kube-system/pods?labelSelector=component%3Dkube-controller-manager';
  const { items } = await cached(kube, path, managersSchema);
  const line = items.flatMap(({ spec }) =>
    spec.containers.flatMap(({ command, args }) => [...command, ...args]),
  );
  // Of a flag that is given twice, the last counts.
  const flag = [...line.join(' ').matchAll(/--node-monitor-grace-period[= ](?<period>\S+)/g)].at(-1);
  const flagMs = parseGoDuration(flag?.groups?.period ?? '');
  if (flagMs !== null) return { graceSeconds: flagMs / 1000, graceFrom: 'flag' };
  const { minor } = checked(z.object({ minor: z.string() }), await kube.json('/version'));
  return { graceSeconds: parseInt(minor) >= 32 ? 50 : 40, graceFrom: 'default' };
}
