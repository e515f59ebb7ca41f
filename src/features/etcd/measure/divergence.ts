import type { Measured } from '../../../core/observation.ts';
import type { Scope } from '../../../core/scope.ts';

type Status = Measured<'etcd-status'>;

const spanMs = 10 * 60_000;
/** Status reads the revision a moment before the indexes. Writes between the two explain a small gap, once. */
export const raceRevisions = 100;

/**
 * The revisions that `a` has over `b` and that no entry accounts for: one entry makes at most one revision. So the
 * members need not be asked at the same moment. A restore starts the indexes anew, so only one term is compared.
 */
function unexplained({ value: a }: Status, { value: b }: Status): number | null {
  if (a.revision === null || b.revision === null || a.term !== b.term) return null;
  if (a.appliedIndex === null || b.appliedIndex === null) return null;
  const ahead = a.revision - b.revision;
  const [higher, lower] = ahead > 0 ? [a.raftIndex, b.appliedIndex] : [b.raftIndex, a.appliedIndex];
  const entries = Math.max(0, (higher ?? Math.max(a.appliedIndex, b.appliedIndex)) - lower);
  return Math.abs(ahead) > entries ? ahead - Math.sign(ahead) * entries : 0;
}

/** Under writes a small gap shows only now and then, so it stands until the two are seen to be equal. */
function gapBetween(own: Status[], other: Status[], past: boolean): number | null {
  const gaps: number[] = [];
  let compared = false;
  for (let back = 1; ; back++) {
    const [a, b] = [own.at(-back), other.at(-back)];
    if (!a || !b) break;
    const gap = unexplained(a, b);
    compared ||= gap !== null;
    if (gap) gaps.push(gap);
    const isEqual = a.value.appliedIndex === b.value.appliedIndex && a.value.revision === b.value.revision;
    if (gap === 0 && isEqual) break;
  }
  if (!compared) return null;
  const [latest = 0] = gaps;
  const repeated = gaps.filter((gap) => gap * latest > 0).length > 1;
  return repeated || past || Math.abs(latest) > raceRevisions ? latest : 0;
}

/** How far a member's revision is from the others' at the same applied index. 0 while it is with the majority. */
export function revisionGapOf({ evidence, topology, past }: Scope, id: string): number | null {
  const statuses = (member: string): Status[] =>
    evidence.value('etcd-status', member) ? evidence.recent('etcd-status', member, spanMs) : [];
  const own = statuses(id);
  const gaps = topology.members
    .filter((member) => member.id !== id)
    .flatMap((member) => gapBetween(own, statuses(member.id), past) ?? []);
  const differing = gaps.filter((gap) => gap !== 0);
  if (gaps.length === 0) return null;
  return differing.length * 2 > gaps.length ? (differing[0] ?? 0) : 0;
}
