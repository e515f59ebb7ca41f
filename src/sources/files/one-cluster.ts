import { InputError } from '../../core/errors.ts';
import type { Sighting } from '../../parse/reader.ts';

/** A shorter listing may be a part of the cluster that another listing leaves out. */
const wholeCluster = 3;

/** Joined, one cluster's fault would be blamed on the other's masters, and their members counted as one quorum. */
export function requireOneCluster(sightings: readonly Sighting[]): void {
  const proof = differentIds(sightings) ?? disjointListings(sightings);
  if (proof) throw new InputError(`these files are not of one etcd cluster: ${proof} Analyze each alone.`);
}

function differentIds(sightings: readonly Sighting[]): string | undefined {
  const [first, ...others] = sightings.flatMap(({ cluster }) => cluster ?? []);
  const other = others.find(({ id }) => id !== first?.id);
  if (!first || !other) return undefined;
  const proof = `${first.source} has the cluster ID ${first.id}, and ${other.source} has ${other.id}.`;
  return `${proof} If they should be one, a member was restored or started as a new cluster.`;
}

/** etcdctl's tables give no cluster ID. */
function disjointListings(sightings: readonly Sighting[]): string | undefined {
  const listings = [...new Set(sightings.flatMap(({ listing }) => listing ?? []))].filter(
    ({ ids }) => ids.size >= wholeCluster,
  );
  for (const one of listings) {
    const other = listings.find(({ ids }) => ![...ids].some((id) => one.ids.has(id)));
    if (other) return `the listings at ${one.source} and ${other.source} have no member in common.`;
  }
  return undefined;
}
