import { millis } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import type { Measurements } from '../../core/rule.ts';
import { auditOutcomes } from './audit-outcomes.ts';
import { isConfined } from './flows.ts';
import { levelName, queuePhrase } from './words.ts';

/** A request is counted only when it ends, which may be after the window. */
function stuck({ round, limits }: Measurements): Outcome[] {
  return round.clients.flatMap(({ subject, user, verb, resource, runningMs: ms, logged }): Outcome[] => {
    // A subresource may be a stream, such as a console.
    const isWrite = /^(?:create|update|patch|delete)$/.test(verb) && !resource.includes('/');
    if (!isWrite || logged || ms === null || ms < limits.stuckWriteMs) return [];
    const detail = `requests of ${user} to ${verb} ${resource} on ${subject} have run for ${millis(ms)}`;
    return [{ part: 'apiserver', subject, state: 'slow', ms, detail }];
  });
}

export function clientOutcomes(measurements: Measurements): Outcome[] {
  const { round, evidence } = measurements;
  const seen = evidence.each('apiserver-clients').flatMap((it) => (it.value ? [it] : []));
  return [
    // planeprobe's own reads may be exempt from the queues, and then show nothing of this.
    ...round.queues
      .filter((queue) => queue.throttled && !isConfined(queue))
      .map((queue): Outcome => ({
        part: 'apiserver',
        subject: queue.subject,
        state: 'slow',
        ms: queue.waitMs,
        detail: `${levelName(queue)} queue on ${queue.subject}: ${queuePhrase(queue)}`,
      })),
    ...stuck(measurements),
    ...seen.flatMap((it) => auditOutcomes(measurements, it)),
  ];
}
