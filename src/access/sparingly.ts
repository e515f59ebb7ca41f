import { hostOf } from '../core/urls.ts';
import type { ProbeContext, ProbeRun } from './probe.ts';

const everyMs = 60_000;

/** For what seldom changes: once a minute, and in every round while the control plane is unhealthy or it is `urgent`. */
export function sparingly(
  run: ProbeRun,
  keepMs: number,
  urgent?: (context: ProbeContext) => boolean,
): ProbeRun {
  let ranAt = -Infinity;
  return async (context) => {
    if (context.calm && !urgent?.(context) && performance.now() - ranAt < everyMs) return [];
    if (context.topology.hosts.length > 0) ranAt = performance.now();
    return (await run(context)).map((item) => ({ ...item, expiresAt: item.to + keepMs }));
  };
}

/** While etcd cannot list its members, the hosts of the configured endpoints are the best guess at theirs. */
export function guessedHosts({ config, topology }: ProbeContext): string[] {
  return topology.members.length > 0 ? [] : [...new Set(config.etcd.endpoints.map(hostOf))];
}
