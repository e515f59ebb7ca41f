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

/** The Kubernetes resource of the key that starts at `index`. Nothing else of a key ever leaves this function. */
export function resourceAt(text: string, index: number): string {
  kubernetesKey.lastIndex = index;
  const { group, resource } = kubernetesKey.exec(text)?.groups ?? {};
  if (!resource) return text.startsWith('compact_rev_key', index) ? 'compaction' : 'other keys';
  if (group) return `${resource}.${group}`;
  return Object.hasOwn(renamed, resource) ? (renamed[resource] ?? resource) : resource;
}
