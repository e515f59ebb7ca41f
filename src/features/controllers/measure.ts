import { steps } from '../../core/counters.ts';
import type { Evidence } from '../../core/evidence.ts';
import { iso } from '../../core/format.ts';
import { sum } from '../../core/numbers.ts';
import { changesMs, components } from '../../core/controllers.ts';
import type { Component, ControllerPod, Lease } from './observations.ts';

export interface LeaseFacts {
  /** `late`: not seen to be renewed, but not watched for long enough to call it `lapsed`. */
  state: 'held' | 'late' | 'lapsed';
  /** The host that holds it, or held it last. Null if it was given up. */
  holder: string | null;
  renewedAt: string;
  /** How long planeprobe itself saw it stand still. */
  unchangedSeconds: number;
  heldSeconds: number | null;
  /**
   * Changes of its holder in the last 30 minutes that no restart accounts for: those seen, or its average since it was
   * made if that is more.
   */
  changes: number;
  changesTotal: number;
}

export interface ControllerFacts {
  name: Component;
  /** Null without leader election, and when it was not measured. */
  lease: LeaseFacts | null;
  pods: ControllerPod[];
}

interface Sighting {
  from: number;
  to: number;
  lease: Lease;
}

/** What starts this soon after a lease was made belongs to the installation. */
const settleMs = 10_000;

/** A standby takes over some seconds after a master's pods stop, which may be minutes before they are back. */
function followsStop(acquiredAt: number | null, start: number): boolean {
  return acquiredAt !== null && acquiredAt > start - 180_000 && acquiredAt < start + 45_000;
}

/** When an API server or a member started, or one of these pods was made anew. Each of those ends a leader by design. */
function startsOf(evidence: Evidence, pods: ControllerPod[]): number[] {
  const servers = (['apiserver-started', 'apiserver-pod', 'etcd-metrics'] as const).flatMap((kind) =>
    evidence
      .each(kind)
      .flatMap(({ subject }) => evidence.recent(kind, subject, changesMs))
      .flatMap(({ value }) => value.startedAt ?? []),
  );
  const listedAt = evidence.latest('controller-pods', 'cluster')?.to ?? evidence.now;
  const made = pods.flatMap(({ ageMs }) => (ageMs === null ? [] : listedAt - ageMs));
  return [...new Set([...servers, ...made])];
}

/**
 * The holder writes its own clock into the lease, and that may be wrong by any amount. So its time alone never shows
 * a lapse: the lease must also stand still, by planeprobe's clock, for longer than the pause between two renewals.
 */
function renewalOf(
  all: Sighting[],
  last: Sighting,
): Pick<LeaseFacts, 'state' | 'renewedAt' | 'unchangedSeconds'> {
  const { lease } = last;
  const index = all.findLastIndex((it) => it.lease.renewedAt !== lease.renewedAt);
  const [changed, first = last] = [all[index], all[index + 1]];
  const unchangedMs = Math.max(0, last.from - first.to);
  // It was renewed after the last look that showed another time, and before the first that showed this one.
  const claimed = lease.renewedAt ?? Infinity;
  const renewedAt = claimed >= (changed?.from ?? 0) && claimed <= first.to ? claimed : first.to;
  // One that was given up lasts a second, but its successor needs as long to start as ever.
  const durationMs = 1000 * (lease.holder === null ? 15 : lease.durationSeconds);
  // A standby takes over only after the whole duration, and then needs a moment.
  const expired = last.from - renewedAt > (durationMs * 4) / 3;
  const missed = unchangedMs > durationMs / 4;
  let state: LeaseFacts['state'] = 'late';
  if (missed && expired) state = 'lapsed';
  if (!missed && (changed || !expired)) state = 'held';
  return { state, renewedAt: iso(renewedAt), unchangedSeconds: Math.round(unchangedMs / 1000) };
}

function unplannedChanges(all: Sighting[], last: Sighting, starts: number[]): number {
  const planned = ({ acquiredAt, createdAt }: Lease): boolean =>
    starts.some((start) => start > (createdAt ?? 0) + settleMs && followsStop(acquiredAt, start));
  const unplanned = steps(all).filter(([, b]) => !planned(b.lease));
  const seen = sum(unplanned.map(([a, b]) => Math.max(0, b.lease.transitions - a.lease.transitions)));
  const lifeMs = Math.max(changesMs, last.to - (last.lease.createdAt ?? 0));
  // Only the last of the earlier changes has a time. If that was planned, all of them count as planned.
  const [oldest = last] = all;
  const earlier = planned(oldest.lease) ? 0 : oldest.lease.transitions;
  return Math.max(seen, Math.floor(((earlier + seen) * changesMs) / lifeMs));
}

function leaseFacts(all: Sighting[], last: Sighting, starts: number[]): LeaseFacts {
  const { holder, renewedAt, acquiredAt, transitions } = last.lease;
  return {
    ...renewalOf(all, last),
    holder: holder?.replace(/_[^_]*$/, '') ?? null,
    heldSeconds: renewedAt && acquiredAt ? Math.round((renewedAt - acquiredAt) / 1000) : null,
    changes: unplannedChanges(all, last, starts),
    changesTotal: transitions,
  };
}

/** Those of which a lease or a pod is known. */
export function controllerFacts(evidence: Evidence): ControllerFacts[] {
  const allPods = evidence.value('controller-pods', 'cluster')?.pods ?? [];
  return components.flatMap((name) => {
    const pods = allPods.filter(({ component }) => component === name);
    const sightings = evidence
      .recent('controller-lease', name, changesMs)
      .flatMap(({ from, to, value: { lease } }) => (lease ? { from, to, lease } : []));
    // A lease stays behind when leader election is turned off.
    const inUse = pods.length === 0 || pods.some(({ elects }) => elects);
    const last = inUse && evidence.value('controller-lease', name)?.lease ? sightings.at(-1) : undefined;
    if (!last) return pods.length > 0 ? { name, lease: null, pods } : [];
    // A calm round need not look for restarts.
    const moved = (last.lease.acquiredAt ?? 0) > last.to - changesMs;
    return { name, lease: leaseFacts(sightings, last, moved ? startsOf(evidence, pods) : []), pods };
  });
}
