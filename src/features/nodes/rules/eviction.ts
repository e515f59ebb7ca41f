import type { NodeStatus, Owner, PodGroup, Taint } from '../observations.ts';
import type { Value } from '../../../core/observation.ts';
import { iso, number, plural } from '../../../core/format.ts';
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
  const taint = taints.find(isOutageTaint);
  const taintedAt = taint?.addedAt ? iso(taint.addedAt) : null;
  const said = (clock: Eviction['clock'], because: string): Eviction => ({
    clock,
    because,
    taintedAt,
    nextAt,
    pods,
  });

  if (node.taints === null)
    return said('unknown', 'The taints are not shown, so the eviction clock is unknown.');
  if (taints.some(({ key }) => key === outOfService))
    return said(
      pods && nextAt === null ? 'stopped' : 'running',
      `The taint ${outOfService} is set, so pods that do not tolerate it are deleted at once.`,
    );
  if (!taint) return said('stopped', `No eviction clock is running: ${whyUntainted(node, counts, now)}.`);
  if (!taintedAt)
    return said(
      'running',
      `The taint ${taint.key} is set, so pods are evicted by default 300 s after it was added; only \`kubectl get node -o yaml\` shows when that was.`,
    );
  if (!pods)
    return said(
      'running',
      `The taint ${taint.key} was added at ${clockTime(taintedAt)}; pods with the default toleration are evicted 300 s later, at ${clockTime(iso(Date.parse(taintedAt) + 300_000))}. This node's pods were not read.`,
    );

  const count = (fate: PodsFate['fate']): number => countPods(pods, fate);
  const others = [
    count('evicted') > 0 ? ` Evicted already: ${number(count('evicted'))}.` : '',
    count('stays') > 0
      ? ` Staying, as static pods or by tolerating it for ever: ${number(count('stays'))}.`
      : '',
  ].join('');
  if (nextAt === null) return said('stopped', `No pod on it is waiting to be evicted.${others}`);
  const lastAt = pods.findLast(({ fate }) => fate === 'due')?.at ?? nextAt;
  const when =
    lastAt === nextAt ? `at ${clockTime(nextAt)}` : `between ${clockTime(nextAt)} and ${clockTime(lastAt)}`;
  const due = plural(count('due'), 'pod');
  return now - Date.parse(nextAt) > overdueMs
    ? said(
        'unknown',
        `${due} should have been evicted ${when}. The controller manager may be down, or have restarted, which starts every clock again.`,
      )
    : said(
        'running',
        `${due} will be evicted ${when}, counted from the taint ${taint.key} at ${clockTime(taintedAt)}.${others}`,
      );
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
    return `${number(notReady)} of ${number(total)} nodes are down, and Kubernetes taints none in a zone where most but not all are (one in 100 s, if it has over 50 nodes)`;
  }
  if (since !== null && now - since < taintDueMs)
    return 'the NoExecute taint that starts it is due within seconds';
  return 'the node has no NoExecute taint. Nodes get one in turn, 10 s apart; none do while most of their zone is down or the controller manager is not running';
}
