import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { AccessError } from '../../access/failure.ts';
import { pageOf } from '../../access/http.ts';
import { isUnwell } from '../../diagnosis/report.ts';
import type { Value } from '../../observations/observation.ts';
import { podSchema } from '../../readers/nodes/objects.ts';
import { WorkloadTally } from '../../readers/nodes/workloads.ts';
import { parseGoDuration } from '../../readers/times.ts';
import { millis } from '../../text/format.ts';
import { observe } from '../probe.ts';
import type { Probe } from '../probe.ts';
import { cached, checked } from './cached.ts';

/** About 2 MB, which stays under the size at which planeprobe itself calls a range large. */
const pageSize = 250;
const deadlineMs = 15 * 60_000;
/** Three pages in a row that take this long mean that the cluster has become slow. */
const slowPageMs = 1500;
const spared = 'the workload audit lists every pod, so it runs only while the control plane is well';

const nextSchema = z.object({ metadata: z.object({ continue: z.string().optional() }) });
const pageSchema = nextSchema.extend({ items: z.array(podSchema) });

export const workloadsProbe: Probe = {
  name: 'workloads',
  cadence: { schedule: (config) => config.workloads.schedule, deadlineMs },
  applies: (config) => config.kubernetes !== undefined && config.workloads.enabled,
  start:
    () =>
    async ({ access: { kube }, report, signal }) => {
      if (!kube) return [];
      const audit = await observe('workloads', { subject: 'cluster' }, async () => {
        if (!report || isUnwell(report)) throw new AccessError('failed', spared);
        const grace = await readGrace(kube);
        return { ...(await tallyPods(kube, signal)).result(), ...grace };
      });
      return [audit];
    },
};

/** The cache ignores `limit`, so this one list does read etcd: a page at a time, resting as long as each took. */
async function tallyPods(kube: KubeAccess, signal: AbortSignal): Promise<WorkloadTally> {
  const tally = new WorkloadTally();
  const until = performance.now() + deadlineMs;
  let slowPages = 0;
  let token = '';
  do {
    const began = performance.now();
    if (signal.aborted) throw new AccessError('failed', spared);
    if (began > until) throw new AccessError('timeout', 'the workload audit did not finish in time');
    const reply = await kube.get(`/api/v1/pods?limit=${pageSize}&continue=${encodeURIComponent(token)}`, {
      timeoutMs: 10_000,
    });
    const tookMs = performance.now() - began;
    slowPages = tookMs > slowPageMs ? slowPages + 1 : 0;
    if (slowPages === 3) {
      throw new AccessError(
        'timeout',
        `the workload audit gave way, since a page of pods took ${millis(tookMs)}`,
      );
    }
    // After a compaction the answer is 410, with a token that goes on from the same key at a newer revision.
    const resumed = reply.status === 410 && checked(nextSchema, JSON.parse(reply.body)).metadata.continue;
    const page = resumed ? null : checked(pageSchema, JSON.parse(pageOf(reply)));
    for (const pod of page?.items ?? []) tally.add(pod);
    token = resumed || (page?.metadata.continue ?? '');
    if (token) await sleep(tookMs);
  } while (token);
  return tally;
}

const words = z.array(z.string()).default([]);
const managersSchema = z.object({
  items: z.array(
    z.object({ spec: z.object({ containers: z.array(z.object({ command: words, args: words })) }) }),
  ),
});

/** How long a node may be silent before it is marked: the controller manager's flag, else its version's default. */
async function readGrace(kube: KubeAccess): Promise<Pick<Value<'workloads'>, 'graceSeconds' | 'graceFrom'>> {
  const path = '/api/v1/namespaces/kube-system/pods?labelSelector=component%3Dkube-controller-manager';
  const { items } = await cached(kube, path, managersSchema);
  const line = items.flatMap(({ spec }) =>
    spec.containers.flatMap(({ command, args }) => [...command, ...args]),
  );
  const flagMs = parseGoDuration(/--node-monitor-grace-period[= ](\S+)/.exec(line.join(' '))?.[1] ?? '');
  if (flagMs !== null) return { graceSeconds: flagMs / 1000, graceFrom: 'flag' };
  const { minor } = checked(z.object({ minor: z.string() }), await kube.json('/version'));
  return { graceSeconds: parseInt(minor) >= 32 ? 50 : 40, graceFrom: 'default' };
}
