import { endOf } from '../../../../parse/in-place.ts';

/** Storage prefixes that differ from the resource's name. */
const renamed: Record<string, string> = {
  minions: 'nodes',
  'services/specs': 'services',
  'services/endpoints': 'endpoints',
  controllers: 'replicationcontrollers',
  ingress: 'ingresses',
};

// API server keys are PREFIX/RESOURCE/NAMESPACE/NAME, or PREFIX/GROUP/RESOURCE/... for custom resources. Only a
// group has a dot. A segment counts only once its end is seen, since the line may be cut.
const kubernetesKey =
  /\/(?:registry|kubernetes\.io|openshift\.io)\/(?:(?<group>[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8})\/)?(?<resource>services\/(?:specs|endpoints)|[a-z][a-z\d]{0,62})(?=[/\\"])/y;

const maxKnown = 1000;
/** By the start of a key, of which a cluster has a few hundred. */
const known = new Map<string, string>();

/** The Kubernetes resource of the key that starts at `index`. Nothing else of a key ever leaves this function. */
export function resourceAt(text: string, index: number): string {
  const end = endOf(kubernetesKey, text, index);
  if (end < 0) return text.startsWith('compact_rev_key', index) ? 'compaction' : 'other keys';
  return known.get(text.slice(index, end)) ?? learn(text.slice(index, end));
}

function learn(slice: string): string {
  // A slice would keep the whole text that it came from in memory.
  const start = Buffer.from(slice).toString();
  kubernetesKey.lastIndex = 0;
  const { group, resource = '' } = kubernetesKey.exec(`${start}/`)?.groups ?? {};
  const plain = Object.hasOwn(renamed, resource) ? (renamed[resource] ?? resource) : resource;
  const name = group ? `${resource}.${group}` : plain;
  if (known.size < maxKnown) known.set(start, name);
  return name;
}
