import { z } from 'zod';

/** How long each took, oldest first. Only an unbroken run up to now is kept, so a good one empties it. */
const spoiled = z.array(z.number());

/** The subject is `cluster` for the kubeconfig's address, else the `id` of an API server. */
export const transferKinds = {
  /** Answers that were slow to arrive after they began. `cut` says that the latest never did, and `goodMs` is of one in time. */
  'large-answers': z.object({ spoiled, cut: z.boolean(), goodMs: z.number().optional() }),
  /** Watches that ended soon after they began. */
  'early-watches': z.object({ spoiled }),
};

/** So many in a row are no chance. */
export const enoughSpoiled = 3;
