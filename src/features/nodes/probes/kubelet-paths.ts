import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { explain } from '../../../access/failure.ts';
import { checked } from '../../../access/kube/cached.ts';
import { measured } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { printable } from '../../../core/format.ts';
import type { Value } from '../../../core/observation.ts';
import { redact } from '../../../core/redact.ts';
import { apiServerLabel } from '../../../core/topology.ts';
import { isLost } from '../rules/state.ts';

type Broken = Value<'kubelet-paths'>['broken'][number];
type Untested = Value<'kubelet-paths'>['untested'];
type FirstTry = 'reached' | 'suspect' | NonNullable<Untested>;

/** One page of pods is tried this often, so a large cluster's nodes take turns. */
const pageEveryMs = 120_000;
const maxNodes = 10;
/** A kubelet renews its lease every 10 s. */
const renewalMs = 11_000;

const podsPath = '/api/v1/namespaces/kube-system/pods';
const podSchema = z.object({
  metadata: z.object({ name: z.string() }),
  spec: z.object({ nodeName: z.string(), containers: z.array(z.object({ name: z.string() })) }),
});
const pageSchema = z.object({
  metadata: z.object({ continue: z.string().optional() }),
  items: z.array(podSchema),
});
const leaseSchema = z.object({ spec: z.object({ renewTime: z.string() }) });
type Pod = z.infer<typeof podSchema>;

/**
 * Asks for no lines of a pod's log, which takes the path of `kubectl logs` and `exec`. Null if the path works. Throws
 * if the request does not get that far.
 */
async function errorOnPath(
  kube: KubeAccess,
  { metadata, spec }: Pod,
  server?: string,
): Promise<string | null> {
  const query = new URLSearchParams({ container: spec.containers[0]?.name ?? '', tailLines: '0' });
  const path = `${podsPath}/${encodeURIComponent(metadata.name)}/log?${query.toString()}`;
  try {
    const { status, body } = await kube.get(path, { accept: '*/*', ...(server && { server }) });
    // The API server passes on its own error, which begins with the kubelet's URL.
    const error = status >= 500 && /containerLogs\/\S+": (?<error>[^"]+)/.exec(body)?.groups?.error;
    return error ? printable(redact(error.slice(0, 300))) : null;
  } catch (error) {
    if (explain(error).reason === 'timeout') return 'the request hangs';
    throw error;
  }
}

async function renewTime(kube: KubeAccess, node: string, server?: string): Promise<string> {
  const path = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${encodeURIComponent(node)}`;
  return checked(leaseSchema, await kube.json(path, server ? { server } : {})).spec.renewTime;
}

/** A node that has just died is still Ready, and answers no better. */
async function sendsHeartbeat(
  kube: KubeAccess,
  node: string,
  before: string,
  since: number,
): Promise<boolean> {
  while ((await renewTime(kube, node)) === before) {
    if (Date.now() - since > renewalMs) return false;
    await sleep(1000);
  }
  return true;
}

async function fromEveryServer(
  { topology }: ProbeContext,
  kube: KubeAccess,
  pod: Pod,
): Promise<Broken | null> {
  const node = pod.spec.nodeName;
  const own = topology.apiServers.flatMap((it) =>
    it.url ? { url: it.url, name: apiServerLabel(topology, it) } : [],
  );
  const servers = own.length > 0 ? own : [{ url: kube.server, name: 'the cluster' }];
  const tried = await Promise.allSettled(
    servers.map(async ({ url, name }) => {
      // The lease is the control: a server that cannot give that either is not asked about kubelets.
      const [error] = await Promise.all([errorOnPath(kube, pod, url), renewTime(kube, node, url)]);
      return { name, error };
    }),
  );
  const answers = tried.flatMap((it) => (it.status === 'fulfilled' ? it.value : []));
  const error = answers.find((it) => it.error)?.error;
  if (!error) return null;
  const names = (failed: boolean): string[] =>
    answers.filter((it) => (it.error !== null) === failed).map(({ name }) => name);
  return { node, from: names(true), reachedFrom: names(false), error };
}

/** The right to read logs is optional, and an API server that is down has its own finding. */
function whyUntested(error: unknown): NonNullable<Untested> {
  return explain(error).reason === 'denied' ? 'denied' : 'no-answer';
}

async function firstTry(kube: KubeAccess, pod: Pod): Promise<FirstTry> {
  const since = Date.now();
  const [error, before] = await Promise.all([errorOnPath(kube, pod), renewTime(kube, pod.spec.nodeName)]);
  if (error === null) return 'reached';
  return (await sendsHeartbeat(kube, pod.spec.nodeName, before, since)) ? 'suspect' : 'no-answer';
}

function untestedOf(tries: FirstTry[]): Untested {
  if (tries.includes('denied')) return 'denied';
  return tries.every((it) => it === 'no-answer') ? 'no-answer' : undefined;
}

export const kubeletPathsProbe: Probe = {
  name: 'kubelet-paths',
  cadence: 'round',
  applies: (config) => config.kubernetes !== undefined,
  start: () => {
    let pagedAt = 0;
    let cursor = '';
    /** Tried every round, until their path works again. */
    let failing: Pod[] = [];
    let untested: Untested;

    async function nextPods(kube: KubeAccess): Promise<Pod[]> {
      pagedAt = Date.now();
      const query = new URLSearchParams({
        fieldSelector: 'status.phase=Running',
        limit: '30',
        continue: cursor,
      });
      // A cursor that has expired is not tried twice.
      cursor = '';
      const page = checked(pageSchema, await kube.json(`${podsPath}?${query.toString()}`));
      cursor = page.metadata.continue ?? '';
      return [...new Map(page.items.map((pod) => [pod.spec.nodeName, pod])).values()];
    }

    return async (context) => {
      const { kube } = context.access;
      if (!kube) return [];
      const known = new Set(failing.map(({ spec }) => spec.nodeName));
      const listed = context.report?.nodes?.listed ?? [];
      const isReady = ({ spec }: Pod): boolean =>
        !listed.some(({ name, state }) => name === spec.nodeName && isLost(state));
      const tries: FirstTry[] = [];
      const isDue = Date.now() - pagedAt >= pageEveryMs;
      let page: Pod[] = [];
      try {
        if (isDue) page = await nextPods(kube);
      } catch (error) {
        tries.push(whyUntested(error));
      }
      const fresh = page.filter(({ spec }) => !known.has(spec.nodeName));
      const tried = [...failing, ...fresh].filter(isReady).map(async (pod) => {
        const result = known.has(pod.spec.nodeName)
          ? 'suspect'
          : await firstTry(kube, pod).catch(whyUntested);
        tries.push(result);
        const broken = result === 'suspect' ? await fromEveryServer(context, kube, pod) : null;
        return broken ? [{ pod, broken }] : [];
      });
      const found = (await Promise.all(tried)).flat().slice(0, maxNodes);
      failing = found.map(({ pod }) => pod);
      if (isDue) untested = untestedOf(tries);
      const broken = found.map((it) => it.broken);
      return [measured('kubelet-paths', { subject: 'cluster' }, { broken, untested })];
    };
  },
};
