import { millis, number, plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import { sum } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';
import { isConfined } from './flows.ts';
import { spentOf } from './measure.ts';
import type { Flow } from './observations.ts';
import { levelName, queuePhrase, spentPhrase } from './words.ts';

/** Fewer in one stretch are a hiccup. */
const fewestBad = { slow: 3, failed: 10 };
/** Fewer say nothing about health. */
const fewestGood = 20;
/** A shorter burst is spread over this long. */
const briefestSeconds = 3;

/** While the client was sending, since a flood may fill only a part of its stretch. */
function openOf({ seats, waiting, counted }: Flow): number {
  const whileSending = counted?.spanSeconds
    ? counted.seconds / Math.max(briefestSeconds, counted.spanSeconds)
    : 0;
  return Math.max(seats + waiting, whileSending);
}

function logged(
  { topology, limits }: Measurements,
  { subject: id, value }: Measured<'apiserver-clients'>,
): Outcome[] {
  const { flows, whole } = value;
  if (!whole) return [];
  const subject = labelOf(topology, id);
  const about = { part: 'apiserver', subject, ms: null } as const;
  // A fault may be too thin for any one stretch, and still touch too many requests overall.
  const bad = (
    field: 'slow' | 'failed',
  ): { count: number; flows: typeof flows; what: string } | undefined => {
    const hit = whole.flows.filter(({ counted }) => counted?.[field]);
    const count = sum(hit.map(({ counted }) => counted?.[field]));
    const percent = field === 'slow' ? limits.apiSlowPercent : limits.apiFailedPercent;
    const dense = sum(flows.map(({ counted }) => counted?.[field])) >= fewestBad[field];
    // A paste of a few events is what its sender picked out.
    const fewest = Math.max(Math.min(3, whole.requests / 2), (whole.requests * percent) / 100);
    if (count === 0 || (!dense && count < fewest)) return undefined;
    const [top] = hit.toSorted((a, b) => (b.counted?.[field] ?? 0) - (a.counted?.[field] ?? 0));
    const most = top?.user ? `, above all ${top.verb} ${top.resource} by ${top.user}` : '';
    return { count, flows: hit, what: most };
  };
  const [slow, failed] = [bad('slow'), bad('failed')];
  const of = `of ${plural(whole.requests, 'request')} in the audit log of ${subject}`;
  const spent = slow && spentPhrase(spentOf(slow.flows));
  const outcomes: Outcome[] = [];
  if (failed)
    outcomes.push({
      ...about,
      state: 'failing',
      detail: `${number(failed.count)} ${of} failed${failed.what}`,
    });
  if (slow) {
    const detail = `${number(slow.count)} ${of} were slow${slow.what}${spent ? `; the time went to ${spent}` : ''}`;
    outcomes.push({ ...about, state: 'slow', detail });
  }
  // The log does not tell how long a request queued, and a list may take 30 s. So many at once do queue.
  const crowd = flows.find((it) => it.verb === 'list' && openOf(it) >= limits.queuedRequests);
  if (crowd) {
    const open = plural(Math.round(openOf(crowd)), 'list');
    const detail = `the audit log of ${subject} shows ${open} of ${crowd.resource} open at a time`;
    outcomes.push({ ...about, state: 'slow', detail });
  }
  if (outcomes.length > 0 || whole.requests < fewestGood) return outcomes;
  const ms = (1000 * sum(whole.flows.map(({ counted }) => counted?.seconds))) / whole.requests;
  return [
    {
      ...about,
      state: 'ok',
      ms,
      detail: `The ${plural(whole.requests, 'request')} in the audit log of ${subject} were served in time`,
    },
  ];
}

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
    ...seen.flatMap((it) => logged(measurements, it)),
  ];
}
