// The priority levels of one API server in which requests wait or are rejected.
import { groupBy } from '../../core/group.ts';
import { increase } from '../../core/counters.ts';
import { highest, rounded, sum } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import type { Thresholds } from '../../core/thresholds.ts';
import type { QueueFacts } from './facts.ts';
import { countsOf } from './flows.ts';
import type { Flow } from './observations.ts';

type Counters = Measured<'apiserver-load'>[];
type Queue = Omit<QueueFacts, 'subject'>;

const shownUsers = 5;
/** A mean wait that counts even if the queue happens to be empty at the last scrape. */
const longWaitMs = 1000;

const longestWait = (flows: Flow[]): number => rounded(highest(flows.map((it) => it.longestWaitMs)) ?? 0);
const rejections = (flows: Flow[]): number | null => (flows[0]?.counted ? countsOf(flows).rejected : null);

function usersIn(flows: Flow[]): Queue['users'] {
  const delayed = flows.filter((it) => it.user !== '' && (it.waiting > 0 || it.counted?.rejected));
  return [...groupBy(delayed, ({ user }) => user)]
    .slice(0, shownUsers)
    .map(([user, own]) => ({ user, longestWaitMs: longestWait(own), rejected: rejections(own) }));
}

function fromCounters(limits: Thresholds, level: string, counters: Counters, flows: Flow[]): Queue[] {
  // A level has no series before its first request.
  const [waited, requests, rejected] = (['waitSeconds', 'requests', 'rejected'] as const).map((field) =>
    increase(counters, ({ levels }) => levels[level]?.[field] ?? 0),
  );
  if (!waited || !requests || !rejected) return [];
  const [before = 0, now = 0] = counters.slice(-2).map(({ value }) => value.levels[level]?.waiting);
  const mean = waited.amount / waited.seconds;
  const waitMs = requests.amount > 0 ? (1000 * waited.amount) / requests.amount : 0;
  const isLong = isLongQueue(limits, mean, waitMs);
  // A wait is counted only once it ends, so a queue that is stuck shows in its length alone.
  const isStuck = Math.min(before, now) >= limits.queuedRequests;
  const goesOn = now > 0 || waitMs >= longWaitMs;
  const throttled = rejected.amount >= limits.rejectedRequests || isStuck || (isLong && goesOn);
  const waiting = rounded(isStuck && !isLong ? now : mean);
  return [
    { level, throttled, waiting, waitMs: rounded(waitMs), rejected: rejected.amount, users: usersIn(flows) },
  ];
}

function isLongQueue(limits: Thresholds, waiting: number, waitMs: number): boolean {
  return waiting >= limits.queuedRequests || (waiting >= 1 && waitMs >= limits.queueWaitMs);
}

function fromFlows(limits: Thresholds, level: string, flows: Flow[]): Queue {
  const waiting = rounded(sum(flows.map((flow) => flow.waiting)));
  const rejected = rejections(flows);
  const throttled =
    (rejected ?? 0) >= limits.rejectedRequests ||
    waiting >= limits.queuedRequests ||
    (waiting >= 2 && longestWait(flows) >= 5 * limits.queueWaitMs);
  return { level, waiting, waitMs: null, rejected, throttled, users: usersIn(flows) };
}

/** From the server's counters if they were read twice, and else from its dump or its audit log. */
export function queuesOf(limits: Thresholds, counters: Counters, flows: Flow[]): Queue[] {
  const byLevel = groupBy(flows, ({ level }) => level);
  const levels = Object.keys(counters.at(-1)?.value.levels ?? {});
  if (counters.length > 1 && levels.length > 0) {
    return levels
      .flatMap((level) => fromCounters(limits, level, counters, byLevel.get(level) ?? []))
      .filter(({ throttled, waiting, rejected }) => throttled || waiting >= 0.1 || rejected);
  }
  return [...byLevel]
    .map(([level, own]) => fromFlows(limits, level, own))
    .filter(({ waiting, rejected }) => waiting > 0 || rejected);
}
