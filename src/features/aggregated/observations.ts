import { z } from 'zod';
import { maybeText, time } from '../../core/fields.ts';

const apiService = z.object({
  /** Such as `v1beta1.metrics.k8s.io`. */
  name: z.string(),
  /** `namespace/name`. */
  service: z.string(),
  available: z.boolean(),
  reason: maybeText,
  message: maybeText,
  since: time.nullable(),
});
export type ApiService = z.infer<typeof apiService>;

export const aggregatedKinds = {
  /** Subject `cluster`: those that a Service serves. From files, `peer` is the place in the input. */
  apiservices: z.array(apiService),
  /** The subject is an API server: the names of those that its own checks find unavailable. */
  'apiservices-unavailable': z.array(z.string()),
  /** A client's try at its discovery. The subject is an API server or `cluster`, and `peer` is the APIService. */
  'apiservice-discovery': z.object({ ms: z.number(), error: maybeText }),
};
