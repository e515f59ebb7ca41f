import type { MemberFacts, RequestGroup, SlowRequestFacts } from '../../../core/facts.ts';
import { highest, known, sum } from '../../../core/numbers.ts';
import type { Scope } from '../../../core/scope.ts';

const maxGroups = 12;

/** Most bytes first, then most requests. */
function mergeGroups(groups: RequestGroup[]): RequestGroup[] {
  const merged = new Map<string, RequestGroup>();
  for (const group of groups) {
    const key = `${group.verb} ${group.resource}`;
    const earlier = merged.get(key);
    merged.set(key, {
      ...group,
      count: sum([earlier?.count, group.count]),
      bytes: sum([earlier?.bytes, group.bytes]),
      maxMs: Math.max(earlier?.maxMs ?? 0, group.maxMs),
      maxBytes: Math.max(earlier?.maxBytes ?? 0, group.maxBytes),
    });
  }
  const megabytes = ({ bytes }: RequestGroup): number => Math.floor(bytes / 1e6);
  return [...merged.values()]
    .sort((a, b) => megabytes(b) - megabytes(a) || b.count - a.count)
    .slice(0, maxGroups);
}

/** The count is etcd's counter where there is one, since above 100 a second its log is sampled. */
export function measureSlowRequests(
  { evidence, spanMs }: Pick<Scope, 'evidence' | 'spanMs'>,
  members: MemberFacts[],
): SlowRequestFacts {
  const logs = members.flatMap(({ id }) => evidence.recent('etcd-log', id, spanMs)).map(({ value }) => value);
  const counts = known(members.map(({ slowRequests }) => slowRequests));
  const by = (kind: 'disk' | 'raft' | 'range'): number => sum(logs.map(({ slowBy }) => slowBy[kind]));
  return {
    count: counts.length > 0 ? sum(counts) : null,
    maxMs: highest(logs.map(({ slowRequests }) => slowRequests.maxMs)),
    by: logs.length > 0 ? { disk: by('disk'), raft: by('raft'), range: by('range') } : null,
    groups: mergeGroups(logs.flatMap(({ groups }) => groups)),
  };
}

/** The time that the members' counters or logs cover. */
export function secondsCovered({ evidence, topology, spanMs }: Scope): number | null {
  const spans = topology.members.flatMap(({ id }) => {
    const samples = evidence.samples('etcd-metrics', id, spanMs);
    const logs = samples.length > 1 ? [] : evidence.recent('etcd-log', id, spanMs);
    return [(samples.at(-1)?.to ?? 0) - (samples[0]?.to ?? 0), (logs.at(-1)?.to ?? 0) - (logs[0]?.from ?? 0)];
  });
  return Math.round((highest(spans) ?? 0) / 100) / 10 || null;
}
