import { Latest } from '../../parse/latest.ts';
import { msBetween, readPod } from '../../parse/pod.ts';
import { cite } from '../../parse/reader.ts';
import type { Claim, KubeDocument, Line, Reader } from '../../parse/reader.ts';
import { readPodRow } from '../../parse/pod-row.ts';
import { components } from '../../core/controllers.ts';
import type { ControllerPod } from './observations.ts';

/** A static pod is named after its node. A Deployment's pod belongs to an operator or to a hosted cluster. */
function named(name: string, runsOn?: string): Pick<ControllerPod, 'component' | 'name' | 'node'> | null {
  const plain = name.replace(/^openshift-/, '');
  const component = components.find((it) => plain.startsWith(`${it}-`));
  const node = plain.slice((component?.length ?? 0) + 1);
  // Rancher names its machines as a Deployment does its pods, so the name alone is the last resort.
  const foreign = runsOn
    ? node !== runsOn
    : /^(?:operator|guard)|(?:^|-)[a-z\d]{8,10}-[b-df-hj-np-tv-z\d]{5}$/.test(node);
  return component && !foreign ? { component, name, node } : null;
}

/** Null for any other pod, and for one that has not started yet. */
export function podFromObject(object: unknown, now: number): ControllerPod | null {
  const pod = readPod(object);
  const own = pod && named(pod.name, pod.node);
  if (!own || !pod.runs) return null;
  const { restarts, lastRestartAt, lastRunMs, lastExitCode } = pod.runs;
  return {
    ...own,
    status: pod.stopped ?? 'Running',
    restarts,
    ageMs: msBetween(pod.createdAt, now),
    restartedAgoMs: msBetween(lastRestartAt, now),
    lastRunMs,
    lastExitCode,
    elects: !/--leader-elect=(?:false|0)\b/i.test(pod.flags),
  };
}

function podFromRow(line: Line): ControllerPod | null {
  const row = readPodRow(line);
  const own = row && named(row.name);
  if (!own) return null;
  const { status, restarts, ageMs, restartedAgoMs } = row;
  return {
    ...own,
    status,
    restarts,
    ageMs,
    restartedAgoMs,
    lastRunMs: null,
    lastExitCode: null,
    elects: true,
  };
}

export const controllerPodsReader: Reader = {
  understands: "kubectl get for the controller manager's and the scheduler's pods",
  start: () => {
    /** An object's ages can be counted only once the end of the input is known. */
    const pods = new Latest<{ at: (now: number) => ControllerPod | null; source: string }>();
    const keep = (at: (now: number) => ControllerPod | null, place: Line | KubeDocument): Claim => {
      const pod = at(0);
      if (pod) pods.set(pod.name, { at, source: cite(place) });
      return pod ? 'control plane pods' : undefined;
    };
    return {
      line: (line) => keep(() => podFromRow(line), line),
      document: (it) => (it.kind === 'Pod' ? keep((now) => podFromObject(it.object, now), it) : undefined),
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
