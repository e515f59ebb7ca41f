import { z } from 'zod';
import { maybe, time } from '../../core/fields.ts';

/** The subject is an API server's `id`. */
export const consistencyKinds = {
  /** The IDs of the public keys with which it verifies ServiceAccount tokens. */
  'token-keys': z.object({ ids: z.array(z.string()) }),
  'apiserver-storage': z.object({
    startedAt: time.nullable(),
    /** By resource, since its start. */
    decodeErrors: z.record(z.string(), z.number()),
    /** The newest revision in any of its watch caches. Older servers do not tell. */
    cachedRevision: maybe,
  }),
};
