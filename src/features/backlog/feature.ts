import { z } from 'zod';
import { time } from '../../core/fields.ts';
import { readingsOf } from '../../core/figure.ts';
import type { FigureTypes, Known } from '../../core/figure.ts';
import type { Measurements } from '../../core/rule.ts';
import type { Feature } from '../feature.ts';
import { backlogProbe } from './probes.ts';
import { unansweredWork, workCounts, workMapping } from './work.ts';
import type { Unanswered } from './work.ts';

const kinds = {
  /** The subject is a controller: the new objects that it has not looked at. The time is by the API server's clock. */
  backlog: z.object({ count: z.number(), oldestAt: time.nullable() }),
  'work-counts': workCounts,
};

const thresholds = {
  controllerLagSeconds: [30, "A new pod's or Deployment's wait for its controller's first look"],
} as const;

interface BacklogFacts {
  controller: string;
  count: number;
  waitSeconds: number;
}

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof kinds> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    backlogs: BacklogFacts[];
    unanswered: Unanswered[];
  }
}

function measureBacklogs({ evidence }: Measurements): BacklogFacts[] {
  return evidence.each('backlog').flatMap(({ subject, value, to }) => {
    const seen = evidence.latest('controller-lease', subject);
    const { renewedAt, acquiredAt } = seen?.value?.lease ?? {};
    if (!value || !seen || !renewedAt) return [];
    // By the masters' clock, since planeprobe's may be wrong. A new leader has only had the time since it took over.
    const readAt = renewedAt - (seen.to - to);
    const since = Math.max(value.oldestAt ?? readAt, acquiredAt ?? 0);
    return {
      controller: subject,
      count: value.count,
      waitSeconds: Math.max(0, Math.round((readAt - since) / 1000)),
    };
  });
}

/** From when on each controller that holds its lease has been at work, by planeprobe's clock. */
function workingSince({ evidence, limits }: Measurements): Map<string, number> {
  // A new leader first fills its caches.
  const startMs = limits.controllerLagSeconds * 1000;
  const held = evidence.each('controller-lease').flatMap(({ subject, to, value }): [string, number][] => {
    const { renewedAt, acquiredAt } = value?.lease ?? {};
    return renewedAt && acquiredAt ? [[subject, to - (renewedAt - acquiredAt) + startMs]] : [];
  });
  return new Map(held);
}

/** A pod that fits nowhere is not bound either, so the scheduler's count holds only while pods wait unseen. */
function isConfirmed({ controller }: Unanswered, { backlogs }: Known): boolean {
  const waits = backlogs.some((it) => it.controller === controller && it.count > 0 && it.waitSeconds >= 2);
  return controller !== 'kube-scheduler' || waits;
}

const ofUnanswered = readingsOf(
  ({ unanswered, controllers }) =>
    unanswered.filter((it) =>
      controllers.some(({ name, lease }) => name === it.controller && lease?.state === 'held'),
    ),
  ['controller', 'work'],
  ({ controller, work }) => ({ subject: controller, part: work, hosts: [], labels: { controller, work } }),
);

const unanswered = {
  title: 'Requests to a controller since its last answer',
  says: 'it holds its lease, but has acted on none of the last {value} {part}',
  kind: 'errors',
  unit: 'number',
  from: ofUnanswered(
    ({ count }) => count,
    (it, facts) => (isConfirmed(it, facts) ? it.overdue : 0),
  ),
  floor: 3,
  limit: 3,
  uneven: true,
} as const;

const ofBacklogs = readingsOf(
  ({ backlogs }) => backlogs,
  ['controller'],
  ({ controller }) => ({ subject: controller, hosts: [], labels: { controller } }),
);

const figures: FigureTypes = {
  controller_unanswered_objects: { ...unanswered, at: ['controller', 'calls'], harm: 'failing' },
  controller_stands_still: { ...unanswered, at: ['controller', 'queue'], internal: true },
  controller_lag_seconds: {
    title: "Longest wait for a controller's first look",
    says: 'a new object has waited {value} to be looked at',
    at: ['controller', 'calls'],
    kind: 'latency',
    unit: 'seconds',
    from: ofBacklogs(({ waitSeconds }) => waitSeconds),
    floor: 30,
    limit: 'controllerLagSeconds',
    harm: 'slow',
    uneven: true,
  },
  controller_backlog_objects: {
    title: 'New objects that wait, once the oldest has for 10 s',
    says: 'it holds its lease, but has not looked at {value} new objects',
    at: ['controller', 'queue'],
    kind: 'saturation',
    unit: 'number',
    // Any busy cluster has a few at any moment.
    from: ofBacklogs(({ count, waitSeconds }) => (waitSeconds >= 10 ? count : 0)),
    floor: 1,
    limit: 1,
    uneven: true,
  },
};

/** Controllers that hold their lease and fall behind. Their own metrics are served on the master's loopback alone. */
export const backlog: Feature = {
  kinds,
  probes: [backlogProbe],
  mappings: [workMapping],
  thresholds,
  figures,
  // Work that is asked for is overdue only some seconds later.
  needsWindowMs: ({ unanswered: asked }, windowMs) => (asked.length > 0 ? windowMs + 7000 : 0),
  summarize: (measurements) => ({
    backlogs: measureBacklogs(measurements),
    unanswered: unansweredWork(measurements, workingSince(measurements)),
  }),
};
