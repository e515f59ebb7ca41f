import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { AccessError } from '../../../access/failure.ts';
import { pageOf } from '../../../access/reply.ts';
import { isUnhealthy } from '../../../core/report.ts';
import { podSchema } from '../readers/objects.ts';
import { WorkloadTally } from '../readers/workloads.ts';
import { millis } from '../../../core/format.ts';
import { observe } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import { checked } from '../../../access/kube/cached.ts';
import { readGrace } from './grace.ts';

/** About 2 MB, which stays under the size at which planeprobe itself calls a range large. */
const pageSize = 250;
const deadlineMs = 15 * 60_000;
/** Three pages in a row that take this long mean that the cluster has become slow. */
const slowPageMs = 1500;
const onlyWhileHealthy =
  'the workload audit lists every pod, so it runs only while the control plane is healthy';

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
        if (!report || isUnhealthy(report)) throw new AccessError('failed', onlyWhileHealthy);
        const grace = await readGrace(kube);
        return { ...(await tallyPods(kube, signal)).result(), ...grace };
      });
      return [audit];
    },
};

/** With resourceVersion=0 `limit` is ignored, so this one list may read etcd: a page at a time, resting as long as each took. */
async function tallyPods(kube: KubeAccess, signal: AbortSignal): Promise<WorkloadTally> {
  const tally = new WorkloadTally();
  const until = performance.now() + deadlineMs;
  let slowPages = 0;
  let token = '';
  do {
    const began = performance.now();
    if (signal.aborted) throw new AccessError('failed', onlyWhileHealthy);
    if (began > until) throw new AccessError('timeout', 'the workload audit did not finish in time');
    const reply = await kube.get(`/api/v1/pods?limit=${pageSize}&continue=${encodeURIComponent(token)}`, {
      timeoutMs: 10_000,
    });
    const tookMs = performance.now() - began;
    slowPages = tookMs > slowPageMs ? slowPages + 1 : 0;
    if (slowPages === 3) {
      throw new AccessError(
        'timeout',
        `the workload audit stopped, since a page of pods took ${millis(tookMs)}`,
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
