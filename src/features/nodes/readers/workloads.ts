import { toleratedSeconds, unreachable } from '../rules/tolerations.ts';
import type { LonelyWorkload } from '../observations.ts';
import type { Value } from '../../../core/observation.ts';
import { ownerOf, tolerationsOf } from './objects.ts';
import type { KubePod } from './objects.ts';

const maxListed = 2000;

/** These have no replicas to spread: one per node, static, run to completion, or on their own. */
const notReplicated = ['DaemonSet', 'Node', 'Job', 'Pod'];

/** Null once they are known to be on several nodes. */
type Placement = Pick<LonelyWorkload, 'node' | 'replicas' | 'tolerationSeconds'> | null;

/** Undefined for a pod that is no replica that counts. */
function replicaState({ metadata, status }: KubePod, kind: string): 'ready' | 'stranded' | undefined {
  if (status.phase !== 'Running' || notReplicated.includes(kind)) return undefined;
  const deleting = metadata.deletionTimestamp !== null;
  if (status.conditions.some((it) => it.type === 'Ready' && it.status === 'True'))
    return deleting ? undefined : 'ready';
  // A StatefulSet waits for its evicted pod to be gone; other controllers have replaced theirs.
  if (deleting && kind !== 'StatefulSet') return undefined;
  const containers = status.containerStatuses;
  return containers.length > 0 && containers.every((it) => it.ready) ? 'stranded' : undefined;
}

/** Takes pods page by page, and keeps a few bytes for each workload. */
export class WorkloadTally {
  readonly #ready = new Map<string, Placement>();
  /** Pods that are no longer Ready while their containers last were, which is how a silent node leaves them. */
  readonly #stranded = new Map<string, Placement>();

  add(pod: KubePod): void {
    const { kind, namespace, name } = ownerOf(pod);
    const node = pod.spec.nodeName;
    const state = replicaState(pod, kind);
    if (!node || !state) return;
    const placements = state === 'ready' ? this.#ready : this.#stranded;
    const key = `${kind}/${namespace}/${name}`;
    const known = placements.get(key);
    if (known === null) return;
    const seconds = toleratedSeconds(tolerationsOf(pod), unreachable);
    // The workload is back as soon as its first pod has moved.
    const least = Math.min(seconds ?? Infinity, known?.tolerationSeconds ?? Infinity);
    const tolerationSeconds = Number.isFinite(least) ? least : null;
    const replicas = (known?.replicas ?? 0) + 1;
    placements.set(key, known && known.node !== node ? null : { node, replicas, tolerationSeconds });
  }

  result(): Pick<Value<'workloads'>, 'total' | 'lonely' | 'listed'> {
    const all = new Map([...this.#stranded, ...this.#ready]);
    const lonely = [...all].flatMap(([key, placement]): LonelyWorkload[] => {
      const [kind = '', namespace = '', name = ''] = key.split('/');
      return placement ? [{ kind, namespace, name, ...placement }] : [];
    });
    // Those that are down already come first, then those whose replicas give a false sense of safety.
    const isDown = ({ kind, namespace, name }: LonelyWorkload): number =>
      Number(!this.#ready.has(`${kind}/${namespace}/${name}`));
    lonely.sort((a, b) => isDown(b) - isDown(a) || b.replicas - a.replicas);
    return { total: all.size, lonely: lonely.length, listed: lonely.slice(0, maxListed) };
  }
}
