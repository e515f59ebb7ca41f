import type { NodeStatus, Owner, PodGroup, Taint } from '../observations.ts';
import type { Value } from '../../../core/observation.ts';
import { iso, isoOrNull, number, plural } from '../../../core/format.ts';
import { isOutageTaint, toleratedSeconds } from './tolerations.ts';

export interface PodsFate extends Owner {
  pods: number;
  /** `stays`: static, or tolerates the taints for ever. `waits`: no clock is running, or its start is unknown. */
  fate: 'due' | 'evicted' | 'stays' | 'waits';
  /** When the API server is told to delete them. */
  at: string | null;
}

export interface Eviction {
  clock: 'running' | 'stopped' | 'unknown';
  /** What the clock does, and why. */
  because: string;
  taintedAt: string | null;
  /** The next eviction. */
  nextAt: string | null;
  /** Null if the node's pods were not read. Soonest first. */
  pods: PodsFate[] | null;
}

/** By default the node controller taints one node per 10 s. */
const taintDueMs = 20_000;
const overdueMs = 30_000;
/** Set by hand, and so without a time. */
const outOfService = 'node.kubernetes.io/out-of-service';

type Counts = Pick<Value<'nodes'>, 'total' | 'notReady'>;

/** The node controller's test of a zone, with the default of --unhealthy-zone-threshold. */
export function isMostlyLost({ notReady, total }: Counts): boolean {
  return notReady > 2 && notReady / total >= 0.55;
}

export function evictionOf(
  node: NodeStatus,
  groups: PodGroup[] | undefined,
  counts: Counts,
  now: number,
): Eviction {
  const taints = node.taints ?? [];
  const pods =
    groups
      ?.map((group) => fateOf(group, taints, now))
      .sort((a, b) => (a.at ?? 'never').localeCompare(b.at ?? 'never')) ?? null;
  const nextAt = pods?.find(({ fate }) => fate === 'due')?.at ?? null;
  // A node may carry NoExecute taints of its own, which its pods have tolerated all along.
  const taintedAt = isoOrNull(taints.find(isOutageTaint)?.addedAt);
  const [clock, because] = clockOf(node, pods, counts, now);
  return { clock, because, taintedAt, nextAt, pods };
}

type Clock = [state: Eviction['clock'], because: string];

function clockOf(node: NodeStatus, pods: PodsFate[] | null, counts: Counts, now: number): Clock {
  if (node.taints === null) return ['unknown', 'The taints are not shown, so the eviction clock is unknown.'];
  if (node.taints.some(({ key }) => key === outOfService)) {
    const state = pods && countPods(pods, 'due') === 0 ? 'stopped' : 'running';
    return [state, `The taint ${outOfService} is set, so pods that do not tolerate it are deleted at once.`];
  }
  const taint = node.taints.find(isOutageTaint);
  if (!taint) return ['stopped', `No eviction clock is running: ${whyUntainted(node, counts, now)}.`];
  if (!taint.addedAt) {
    const rule = `The taint ${taint.key} is set, so pods are evicted by default 300 s after it was added`;
    return ['running', `${rule}; only \`kubectl get node -o yaml\` shows when that was.`];
  }
  const added = clockTime(iso(taint.addedAt));
  if (pods) return clockOfPods(pods, `the taint ${taint.key} at ${added}`, now);
  const usual = `pods with the default toleration are evicted 300 s later, at ${clockTime(iso(taint.addedAt + 300_000))}`;
  return [
    'running',
    `The taint ${taint.key} was added at ${added}; ${usual}. This node's pods were not read.`,
  ];
}

function clockOfPods(pods: PodsFate[], start: string, now: number): Clock {
  const [evicted, staying] = [countPods(pods, 'evicted'), countPods(pods, 'stays')];
  const others =
    (evicted > 0 ? ` Evicted already: ${number(evicted)}.` : '') +
    (staying > 0 ? ` Staying, as static pods or by tolerating it for ever: ${number(staying)}.` : '');
  const times = pods.flatMap(({ at }) => at ?? []);
  const [first, last] = [times[0], times.at(-1)];
  if (!first || !last) return ['stopped', `No pod on it is waiting to be evicted.${others}`];
  const when =
    last === first ? `at ${clockTime(first)}` : `between ${clockTime(first)} and ${clockTime(last)}`;
  const due = plural(countPods(pods, 'due'), 'pod');
  if (now - Date.parse(first) <= overdueMs)
    return ['running', `${due} will be evicted ${when}, counted from ${start}.${others}`];
  const reason = 'The controller manager may be down, or have restarted, which starts every clock again.';
  return ['unknown', `${due} should have been evicted ${when}. ${reason}`];
}

export function countPods(groups: PodsFate[], fate: PodsFate['fate']): number {
  return groups.reduce((sum, group) => sum + (group.fate === fate ? group.pods : 0), 0);
}

export function clockTime(at: string): string {
  return `${at.slice(11, 19)} UTC`;
}

function fateOf(
  { kind, namespace, name, pods, tolerations, arrivedAt, deleting }: PodGroup,
  taints: Taint[],
  now: number,
): PodsFate {
  const own = { kind, namespace, name, pods, at: null };
  if (kind === 'Node') return { ...own, fate: 'stays' };
  if (deleting) return { ...own, fate: 'evicted' };
  if (!taints.some((taint) => isOutageTaint(taint) || taint.key === outOfService))
    return { ...own, fate: 'waits' };
  if (taints.some((taint) => taint.key === outOfService && toleratedSeconds(tolerations, taint) === 0))
    return { ...own, fate: 'due', at: iso(now) };
  const times = taints.flatMap((taint) => {
    const seconds = toleratedSeconds(tolerations, taint);
    return seconds === null ? [] : [Math.max(taint.addedAt ?? NaN, arrivedAt ?? 0) + seconds * 1000];
  });
  const at = Math.min(...times);
  if (Number.isNaN(at)) return { ...own, fate: 'waits' };
  // A toleration of centuries is a way of writing "for ever", and no date.
  return at < Date.UTC(3000) ? { ...own, fate: 'due', at: iso(at) } : { ...own, fate: 'stays' };
}

function whyUntainted({ since, cite }: NodeStatus, counts: Counts, now: number): string {
  const { total, notReady } = counts;
  // A file may show only the nodes that are unhealthy.
  const whole = cite === null;
  if (whole && notReady === total) return 'with no node Ready, Kubernetes suspects itself and evicts nothing';
  if (whole && isMostlyLost(counts)) {
    const rule =
      'Kubernetes taints none in a zone where most but not all are (one in 100 s, if it has over 50 nodes)';
    return `${number(notReady)} of ${number(total)} nodes are down, and ${rule}`;
  }
  if (since !== null && now - since < taintDueMs)
    return 'the NoExecute taint that starts it is due within seconds';
  return (
    'the node has no NoExecute taint. Nodes get one in turn, 10 s apart; ' +
    'none do while most of their zone is down or the controller manager is not running'
  );
}
