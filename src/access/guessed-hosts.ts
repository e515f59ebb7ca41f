import { hostOf } from '../core/urls.ts';
import type { ProbeContext } from './probe.ts';

/** While etcd cannot list its members, the hosts of the configured endpoints are the best guess at theirs. */
export function guessedHosts({ config, topology }: ProbeContext): string[] {
  return topology.members.length > 0 ? [] : [...new Set(config.etcd.endpoints.map(hostOf))];
}
