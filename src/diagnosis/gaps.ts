import type { Gap } from './report.ts';
import type { Situation } from './rule.ts';

/** What was asked for and not obtained, with one entry for the same failure on several subjects. */
export function gapsOf({ evidence, window, topology }: Situation): Gap[] {
  const labels = new Map([
    ['cluster', topology.cluster],
    ...window.masters.map(({ address, name }) => [address, name] as const),
    ...[...window.members, ...window.apiServers].map(({ id, subject }) => [id, subject] as const),
  ]);
  const gaps = new Map<string, Gap>();
  for (const { missing, source, subject } of evidence.current()) {
    if (!missing) continue;
    const key = `${source}\0${missing.detail}`;
    const gap = gaps.get(key) ?? { source, subjects: [], ...missing };
    const label = labels.get(subject) ?? subject;
    if (!gap.subjects.includes(label)) gap.subjects.push(label);
    gaps.set(key, gap);
  }
  return [...gaps.values()].sort((a, b) => a.source.localeCompare(b.source, 'en'));
}
