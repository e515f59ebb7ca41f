import { iso } from '../../../core/format.ts';
import type { DatabaseFacts, MemberFacts } from '../../../core/facts.ts';
import { highest, lowest, median } from '../../../core/numbers.ts';
import type { Measured } from '../../../core/observation.ts';
import type { Scope } from '../../../core/scope.ts';

const hour = 3_600_000;
const slotMs = 5 * 60_000;

/** Any one API server compacts for all, so each must be seen to have it turned off. */
export function compactionIsOff({ evidence, topology }: Pick<Scope, 'evidence' | 'topology'>): boolean {
  const flags = topology.apiServers.map(
    ({ host }) => evidence.value('apiserver-process', host ?? '')?.compacts,
  );
  return flags.length > 0 && flags.every((compacts) => compacts === false);
}

/** With fewer new revisions there is little to compact. */
const leastWrites = 100;

/** From etcd's own time of its last compaction, so it needs no long watch. */
function isOverdue(scope: Scope, { to, value }: Measured<'etcd-metrics'>): boolean {
  const { compactedAt, startedAt, revision, compactRevision } = value;
  if (typeof compactedAt !== 'number') return false;
  const waitedMs = to - (compactedAt || (startedAt ?? to));
  if (waitedMs < scope.limits.compactionMinutes * 60_000) return compactedAt === 0 && compactionIsOff(scope);
  return (revision ?? 0) - (compactRevision ?? 0) >= leastWrites;
}

function isCompacting(scope: Scope, id: string): boolean | null {
  const limitMs = scope.limits.compactionMinutes * 60_000;
  const samples = scope.evidence
    .recent('etcd-metrics', id, Infinity)
    .filter(({ value }) => value.compactRevision !== null);
  const last = samples.at(-1);
  if (!last) return null;
  const { revision, compactRevision, startedAt } = last.value;
  const unchangedSince = samples.find(({ value }) => value.compactRevision === compactRevision) ?? last;
  const written = Number(revision) - Number(unchangedSince.value.revision);
  if (last.to - unchangedSince.to >= limitMs && written >= leastWrites) return false;
  // A paste does not say when it was taken, and a cluster that takes no writes has nothing to compact.
  if (!scope.past && written > 0 && isOverdue(scope, last)) return false;
  if (unchangedSince !== samples[0]) return true;
  // One reading is enough if it has run for long and was never compacted at all.
  const wasNeverCompacted = Number(compactRevision) <= 0 && Number(revision) > 10_000;
  return wasNeverCompacted && last.to - (startedAt ?? last.to) >= limitMs ? false : null;
}

/** The median slope between samples five minutes apart, which neither the sawtooth nor one bulk write moves. */
function growthOf({ evidence }: Scope, id: string): number | null {
  const slots = new Map<number, { at: number; bytes: number }>();
  for (const { to, value } of evidence.recent('etcd-status', id, 6 * hour)) {
    const slot = Math.floor(to / slotMs);
    if (value.dbSizeInUseBytes !== null && !slots.has(slot))
      slots.set(slot, { at: to, bytes: value.dbSizeInUseBytes });
  }
  const points = [...slots.values()];
  if (points.length < 7) return null;
  const slopes = points.flatMap((later, index) =>
    points
      .slice(Math.max(0, index - 3), index)
      .map(({ at, bytes }) => (later.bytes - bytes) / (later.at - at)),
  );
  return Math.round((median(slopes) ?? 0) * hour);
}

export function measureDatabase(scope: Scope, members: MemberFacts[]): DatabaseFacts {
  const { evidence } = scope;
  const growth = median(members.map(({ id }) => growthOf(scope, id)));
  const compacting = members.flatMap(({ id }) => isCompacting(scope, id) ?? []);
  const quota = lowest(members.map(({ quotaBytes }) => quotaBytes));
  const inUse = highest(members.map(({ dbSizeInUsePeakBytes }) => dbSizeInUsePeakBytes));
  // Free pages are used first, so the file reaches the quota when what is in use does.
  const hoursLeft = growth && growth > 0 && quota && inUse ? Math.max(0, quota - inUse) / growth : Infinity;
  return {
    objects: Object.entries(evidence.value('object-counts', 'cluster') ?? {})
      .map(([resource, count]) => ({ resource, count }))
      .sort((a, b) => b.count - a.count),
    compacting: compacting.length > 0 ? compacting.includes(true) : null,
    growthBytesPerHour: growth,
    quotaReachedAt: hoursLeft < 365 * 24 ? iso(evidence.now + hoursLeft * hour) : null,
  };
}
