import { z } from 'zod';
import { histogram, maybe, maybeText, reads, time } from '../../core/fields.ts';

const logEvents = z.object({
  count: z.number(),
  maxMs: maybe,
  firstAt: time.nullable(),
  lastAt: time.nullable(),
  /** Where the worst one stands, as `file:line`. Null for a live log. */
  cite: maybeText,
});

const requestGroup = z.object({
  /** LIST, GET, COUNT, WRITE, DELETE and so on. */
  verb: z.string(),
  /** A Kubernetes resource such as `pods`. Never an object's name or a value. */
  resource: z.string(),
  count: z.number(),
  maxMs: z.number(),
  /** Response bytes of all `count` requests together. */
  bytes: z.number(),
  maxBytes: z.number(),
});

/** The detail of a missing status. */
export const ofAnotherCluster = 'its address is answered by another etcd cluster';

/** The subject of each is a member's ID. */
export const etcdKinds = {
  /** Subject `cluster`. The members themselves are in the topology. */
  'member-list': z.object({ members: z.number() }),

  'etcd-status': z.object({
    version: maybeText,
    role: z.enum(['leader', 'follower', 'learner']).nullable(),
    hasLeader: z.boolean().nullable(),
    leaderId: maybeText,
    term: maybe,
    raftIndex: maybe,
    appliedIndex: maybe,
    revision: maybe,
    dbSizeBytes: maybe,
    dbSizeInUseBytes: maybe,
    /** From etcd 3.6. */
    quotaBytes: maybe.optional(),
    /** Alarms that stand anywhere in the cluster: NOSPACE or CORRUPT. */
    alarms: z.array(z.string()),
    /** Its metrics tell all but these. */
    alarmsUnread: z.literal(true).optional(),
  }),

  'etcd-reads': reads,

  /** Calls that a member answers from memory, with no disk and no peer: they time the process itself. */
  'etcd-echoes': reads,

  /** Taken only for a member that did not answer: do its peers still receive raft messages from it? */
  'etcd-heard': z.object({ heard: z.boolean(), by: z.array(z.string()) }),

  /** One scrape. Counters and histograms count since the member started. */
  'etcd-metrics': z.object({
    startedAt: time.nullable(),
    hasLeader: z.boolean().optional(),
    slowRequests: maybe,
    leaderChanges: maybe,
    fsync: histogram.nullable(),
    commit: histogram.nullable(),
    defrag: z.object({ count: z.number(), seconds: z.number() }).nullable(),
    defragmenting: z.boolean().nullable(),
    quotaBytes: maybe,
    dbSizeBytes: maybe,
    dbSizeInUseBytes: maybe,
    revision: maybe,
    compactRevision: maybe,
    compactedKeys: maybe.optional(),
    /** 0 if it has not compacted since it started. */
    compactedAt: maybe.optional(),
    clientSentBytes: maybe,
    residentBytes: maybe,
    /** How often it has lost each peer, by the peer's ID. */
    peersLost: z.record(z.string(), z.number()).optional(),
    /** By the peer's ID. */
    peerRtt: z.record(z.string(), z.object({ count: z.number(), seconds: z.number() })),
  }),

  /** What the log said between `from` and `to`. Spans of one member do not overlap. */
  'etcd-log': z.object({
    slowRequests: logEvents,
    /** Slow requests by where the time went. They add up to at most `slowRequests.count`. */
    slowBy: z.object({ disk: z.number(), raft: z.number(), range: z.number() }),
    groups: z.array(requestGroup),
    slowSyncs: logEvents,
    /** `maxMs` is the largest clock difference. */
    clockDrift: logEvents,
    quotaExceeded: logEvents,
    /** One per term, however many lines told of it. */
    elections: z.array(z.object({ term: z.number(), at: time.nullable() })),
  }),
};
