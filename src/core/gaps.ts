import type { Measurements } from './rule.ts';
import type { Observation } from './observation.ts';
import { labelOf } from './phrases.ts';
import type { Gap } from './report.ts';

/** What was asked for and not obtained, with one entry for the same failure on several subjects. */
export function gapsOf(
  { evidence, topology }: Measurements,
  counts: (item: Observation) => boolean = () => true,
): Gap[] {
  const gaps = new Map<string, Gap>();
  for (const { missing, source, subject } of evidence.current().filter(counts)) {
    if (!missing) continue;
    const key = `${source}\0${missing.detail}`;
    const gap = gaps.get(key) ?? { source, subjects: [], ...missing };
    const label = labelOf(topology, subject);
    if (!gap.subjects.includes(label)) gap.subjects.push(label);
    gaps.set(key, gap);
  }
  return [...gaps.values()].sort((a, b) => a.source.localeCompare(b.source, 'en'));
}
