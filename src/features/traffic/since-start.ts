import { plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import { sum } from '../../core/numbers.ts';
import type { Measurements } from '../../core/rule.ts';
import { apiServerLabel } from '../../core/topology.ts';

/** Fewer say nothing about health. */
const fewestRequests = 20;

/**
 * One page counts from the server's start, and cannot say when its bad requests came. But if there are too few for
 * a fault even had they all come in the last minute, the server is healthy now.
 */
export function outcomesSinceStart({ evidence, topology, limits, partial }: Measurements): Outcome[] {
  if (!partial) return [];
  return topology.apiServers.flatMap((server): Outcome[] => {
    const [page, second] = evidence.samples('apiserver-requests', server.id, Infinity);
    // Without its start time the page is a grep, which may leave out the bad requests.
    if (!page || second || page.value.untimed || page.value.startedAt === null) return [];
    const { count, slow, failed } = page.value.all;
    const bad = Math.max(slow, sum(Object.values(failed)));
    if (count < fewestRequests || bad >= limits.apiBadRequests) return [];
    const subject = apiServerLabel(topology, server);
    const detail = `the API server on ${subject} has served ${plural(count, 'request')} since its start, hardly any of them slow or failed`;
    return [{ part: 'apiserver', subject, state: 'ok', ms: null, detail }];
  });
}
