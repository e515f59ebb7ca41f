import { z } from 'zod';
import { Latest } from '../../parse/latest.ts';
import { cite } from '../../parse/reader.ts';
import type { Reader } from '../../parse/reader.ts';
import { parseGoDuration, parseTime } from '../../parse/times.ts';
import { components } from './observations.ts';
import type { ControllerPod } from './observations.ts';

const when = z.string().transform(parseTime).nullish();
const words = z.array(z.string()).default([]);
const state = z.object({
  waiting: z.object({ reason: z.string() }).optional(),
  terminated: z
    .object({
      reason: z.string().optional(),
      exitCode: z.number().optional(),
      startedAt: when,
      finishedAt: when,
    })
    .optional(),
});
const podSchema = z.object({
  metadata: z.object({ name: z.string(), creationTimestamp: when }),
  spec: z.object({ containers: z.array(z.object({ command: words, args: words })).default([]) }).optional(),
  status: z.object({
    containerStatuses: z.array(
      z.object({
        name: z.string(),
        restartCount: z.number(),
        state: state.optional(),
        lastState: state.optional(),
      }),
    ),
  }),
});

/** A static pod is named after its node. A Deployment's pod belongs to an operator or to a hosted cluster. */
function named(name: string): Pick<ControllerPod, 'component' | 'name' | 'node'> | null {
  const component = components.find((it) => name.startsWith(`${it}-`));
  const node = name.slice((component?.length ?? 0) + 1);
  const foreign = /^(?:operator|guard)|(?:^|-)[a-z\d]{8,10}-[b-df-hj-np-tv-z\d]{5}$/.test(node);
  return component && !foreign ? { component, name, node } : null;
}

/** Null for any other pod, and for one that has not started yet. */
export function podFromObject(object: unknown, now: number): ControllerPod | null {
  const { metadata, spec, status } = podSchema.safeParse(object).data ?? {};
  const pod = metadata && named(metadata.name);
  const containers = status?.containerStatuses ?? [];
  const container = containers.find(({ name }) => name === pod?.component) ?? containers[0];
  if (!pod || !container) return null;
  // Until the kubelet starts it again, the latest death is the current state.
  const ended = container.state?.terminated ?? container.lastState?.terminated;
  const between = (from?: number | null, to?: number | null): number | null =>
    from && to ? Math.max(0, to - from) : null;
  const flags = spec?.containers.flatMap(({ command, args }) => [...command, ...args]).join(' ') ?? '';
  return {
    ...pod,
    status: container.state?.waiting?.reason ?? container.state?.terminated?.reason ?? 'Running',
    restarts: container.restartCount,
    ageMs: between(metadata.creationTimestamp, now),
    restartedAgoMs: between(ended?.finishedAt, now),
    lastRunMs: between(ended?.startedAt, ended?.finishedAt),
    lastExitCode: ended?.exitCode ?? null,
    elects: !/--leader-elect=(?:false|0)\b/i.test(flags),
  };
}

const row =
  /^(?:kube-system\s+)?(?:pod\/)?(?<name>kube-\S+)\s+\d+\/\d+\s+(?<status>[A-Za-z]\S*)\s+(?<restarts>\d+)\s+(?:\((?<ago>\S+) ago\)\s*)?(?<age>\d\w*)?/;

function podFromRow(text: string): ControllerPod | null {
  const { name = '', status = '', restarts, ago = '', age = '' } = row.exec(text.trim())?.groups ?? {};
  const pod = named(name);
  return (
    pod && {
      ...pod,
      status,
      restarts: Number(restarts),
      ageMs: parseGoDuration(age),
      restartedAgoMs: parseGoDuration(ago),
      lastRunMs: null,
      lastExitCode: null,
      elects: true,
    }
  );
}

export const controllerPodsReader: Reader = {
  understands: "kubectl get for the controller manager's and the scheduler's pods",
  start: () => {
    /** An object's ages can be counted only once the end of the input is known. */
    const pods = new Latest<{ at: (now: number) => ControllerPod | null; source: string }>();
    const keep = (at: (now: number) => ControllerPod | null, source: () => string): string | undefined => {
      const pod = at(0);
      if (pod) pods.set(pod.name, { at, source: source() });
      return pod ? 'control plane pods' : undefined;
    };
    return {
      line: (line) =>
        /^\s*(?:kube-|pod\/)/.test(line.text)
          ? keep(
              () => podFromRow(line.text),
              () => cite(line),
            )
          : undefined,
      document: (it) =>
        it.kind === 'Pod'
          ? keep(
              (now) => podFromObject(it.object, now),
              () => cite(it),
            )
          : undefined,
      finish: ({ now }) => {
        const [first] = pods.all();
        if (!first) return [];
        const value = { pods: pods.all().flatMap(({ at }) => at(now) ?? []) };
        return [
          { kind: 'controller-pods', subject: 'cluster', from: now, to: now, source: first.source, value },
        ];
      },
    };
  },
};
