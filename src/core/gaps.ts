import type { Measurements } from './rule.ts';
import type { Kind, Observation } from './observation.ts';
import { labelOf } from './phrases.ts';
import type { BlindSpot, Gap } from './report.ts';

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

/**
 * For what is read through the Kubernetes API, as observations of `kind`. `grant` is what the read needs. `otherwise` is for
 * a read that worked, and did not give enough.
 */
export function apiBlindSpot(
  { evidence }: Measurements,
  { what, kind, grant }: { what: string; kind: Kind; grant: string },
  otherwise?: Omit<BlindSpot, 'what'>,
): BlindSpot {
  const reads = evidence.each(kind) as Observation[];
  const failure = reads.find(({ missing }) => missing)?.missing;
  if (failure) {
    const step =
      failure.reason === 'denied'
        ? `Allow planeprobe's user to ${grant}.`
        : 'Check that the API server answers planeprobe.';
    return { what, why: `The read failed: ${failure.detail}.`, step };
  }
  if (reads.length > 0 && otherwise) return { what, ...otherwise };
  return {
    what,
    why: 'The Kubernetes API was not asked for it.',
    step: `Give planeprobe a kubeconfig whose user may ${grant}.`,
  };
}
