import { z } from 'zod';
import { histogram, maybe, maybeText, time } from '../../core/fields.ts';

/** The subject is an API server's `id`, except where said. Counters count since that server started. */
export const datastoreKinds = {
  /** The API server's own check of etcd. `failure` is null if it passed. */
  'datastore-ready': z.object({ failure: maybeText }),
  /** Requests for one object. A list takes as long as it is large, and so says little about etcd. */
  'datastore-requests': z.object({
    startedAt: time.nullable(),
    reads: histogram.nullable(),
    writes: histogram.nullable(),
    /** Creates and updates. A full etcd still takes deletes. */
    puts: z.object({ tried: z.number(), failed: z.number(), seconds: z.number() }).optional(),
  }),
  /** Subject `cluster`. */
  'datastore-size': z.object({ bytes: z.number() }),
  /** Subject `cluster`. Null where etcd's pods do not show it. */
  'datastore-quota': z.object({ bytes: maybe }),
  /** From kine, which puts an SQL database in etcd's place. k3s runs it in the API server's process. */
  'datastore-sql': z.object({
    startedAt: time.nullable(),
    statements: histogram,
    compactions: z.number(),
    failedCompactions: z.number(),
  }),
};
