import { iso } from '../../../core/format.ts';
import type { DatabaseFacts, MemberFacts } from '../../../core/facts.ts';
import { highest, lowest, median } from '../../../core/numbers.ts';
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

function compactingOf(scope: Scope): boolean | null {
  const { evidence, topology, limits, past } = scope;
  const patienceMs = limits.compactionMinutes * 60_000;
  const off = compactionIsOff(scope);
  const verdicts = topology.members.map(({ id }) => {
    const samples = evidence
      .recent('etcd-metrics', id, Infinity)
      .filter(({ value }) => value.compactRevision !== null);
    const last = samples.at(-1);
    if (!last) return null;
    const since = samples.find(({ value }) => value.compactRevision === last.value.compactRevision) ?? last;
    const written = (last.value.revision ?? 0) - (since.value.revision ?? 0);
    if (last.to - since.to >= patienceMs && written >= 100) return false;
    const { compactedAt, startedAt } = last.value;
    // A paste does not say when it was taken, and a cluster that takes no writes has nothing to compact.
    if (!past && written > 0 && typeof compactedAt === 'number') {
      const overdue = last.to - (compactedAt || (startedAt ?? last.to)) >= patienceMs;
      if (
        overdue
          ? (last.value.revision ?? 0) - (last.value.compactRevision ?? 0) >= 100
          : off && compactedAt === 0
      )
        return false;
    }
    if (since !== samples[0]) return true;
    // One look is enough if it has run for long and was never compacted at all.
    const never = (last.value.compactRevision ?? 0) <= 0 && (last.value.revision ?? 0) > 10_000;
    return never && last.to - (last.value.startedAt ?? last.to) >= patienceMs ? false : null;
  });
  return verdicts.includes(true) ? true : verdicts.includes(false) ? false : null;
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
  const quota = lowest(members.map(({ quotaBytes }) => quotaBytes));
  const inUse = highest(members.map(({ dbSizeInUsePeakBytes }) => dbSizeInUsePeakBytes));
  // Free pages are used first, so the file reaches the quota when what is in use does.
  const hoursLeft = growth && growth > 0 && quota && inUse ? Math.max(0, quota - inUse) / growth : Infinity;
  return {
    objects: Object.entries(evidence.value('object-counts', 'cluster') ?? {})
      .map(([resource, count]) => ({ resource, count }))
      .sort((a, b) => b.count - a.count),
    compacting: compactingOf(scope),
    growthBytesPerHour: growth,
    quotaReachedAt: hoursLeft < 365 * 24 ? iso(evidence.now + hoursLeft * hour) : null,
  };
}
