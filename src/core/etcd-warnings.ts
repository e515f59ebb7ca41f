import { highest, sum } from './numbers.ts';
import type { Measurements } from './rule.ts';

/** One kind of warning in the logs of these members, added up over the window. */
export function loggedWarnings(
  { evidence, windowMs }: Measurements,
  members: { id: string }[],
  name: 'slowSyncs' | 'clockDrift' | 'quotaExceeded',
): { count: number; maxMs: number | null; cite: string | null | undefined } {
  const logs = members.flatMap(({ id }) => evidence.recent('etcd-log', id, windowMs));
  const warnings = logs.map(({ value }) => value[name]);
  return {
    count: sum(warnings.map(({ count }) => count)),
    maxMs: highest(warnings.map(({ maxMs }) => maxMs)),
    cite: warnings.find(({ cite }) => cite)?.cite,
  };
}
