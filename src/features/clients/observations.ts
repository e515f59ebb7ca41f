import { z } from 'zod';
import { maybe, maybeText, time } from '../../core/fields.ts';

/** One user's requests of one verb on one resource. It never holds the name of an object. */
const flow = z.object({
  /** Empty where the source gives only a priority level. */
  user: z.string(),
  verb: z.string(),
  resource: z.string(),
  /** Empty where the source does not give it. */
  level: z.string(),
  /** Seats held, and requests in a queue, on average. */
  seats: z.number(),
  waiting: z.number(),
  longestWaitMs: z.number(),
  /** How long its running requests have taken, on average. */
  runningMs: maybe,
  /** Only where every request was counted. */
  counted: z
    .object({
      requests: z.number(),
      seconds: z.number(),
      /** From the start of its first request to the end of its last. */
      spanSeconds: z.number().optional(),
      rejected: z.number(),
      failed: z.number(),
      slow: z.number(),
      /** The seconds of its slower requests, by where they went. */
      spent: z.record(z.string(), z.number()),
      agent: z.string(),
      address: z.string(),
    })
    .optional(),
});
export type Flow = z.infer<typeof flow>;

const watchers = z.object({
  resource: z.string(),
  count: z.number(),
  user: maybeText,
  /** How many machines may rightly each hold a few. */
  machines: z.number(),
});
export type Watchers = z.infer<typeof watchers>;

/** `deferred` is a 429 or a watch that failed, both of which clients try again. `denied` is 401 or 403. */
const harm = z.enum(['unanswered', 'failed', 'deferred', 'denied', 'unready', 'slow', 'slow-reads']);
export type Harm = z.infer<typeof harm>;

/** In one minute of an audit log, `bad` of `count` requests met one harm. */
const harmCount = z.object({
  harm,
  /** Verb and resource. Empty where all count together. */
  request: z.string(),
  /** Empty unless all were one user's. */
  user: z.string(),
  /** The start of the minute, then the first and the last bad request in it. */
  window: time,
  from: time,
  to: time,
  bad: z.number(),
  count: z.number(),
  codes: z.array(z.number()),
  /** The usual time of `slow-reads`. */
  ms: z.number().optional(),
});
export type HarmCount = z.infer<typeof harmCount>;

const level = z.object({
  requests: z.number(),
  waitSeconds: z.number(),
  rejected: z.number(),
  waiting: z.number(),
});

const work = z.object({ requests: z.number(), seconds: z.number(), bytes: z.number() });

/** The subject is an API server's `id`, or what stands for it in files, except where said. */
export const clientKinds = {
  /** Load without a name. All but `waiting` and `watches` are counters. */
  'apiserver-load': z.object({
    startedAt: time.nullable(),
    levels: z.record(z.string(), level),
    /** By `verb resource`: those that have taken the most time. */
    work: z.record(z.string(), work),
    watches: z.array(watchers),
  }),
  'apiserver-clients': z.object({
    /** How many instants were seen. Null where every request was counted; `flows` is then the worst stretch. */
    samples: maybe,
    flows: z.array(flow),
    /** Of a log: all of it, and how many seconds that is. */
    whole: z
      .object({
        seconds: z.number(),
        requests: z.number(),
        flows: z.array(flow),
        watches: z.array(watchers),
        harms: z.array(harmCount).optional(),
        /** Requests that met no harm. */
        served: z.number().optional(),
        /** Those received after the last answer. */
        lastUnanswered: z.number().optional(),
        /** Of its last line. */
        to: time.optional(),
        /** Where the log goes on calmly for long after the worst. */
        endedAt: time.nullable(),
      })
      .optional(),
  }),
  /** The subject is a ServiceAccount's user name. */
  'client-workloads': z.object({ workloads: z.array(z.string()) }),
};
