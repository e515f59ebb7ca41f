import { z } from 'zod';

export const components = ['etcd', 'kube-apiserver'] as const;
export type Component = (typeof components)[number];

export const startupKinds = {
  /** Taken only while a component does not serve. The subject is a host's address, and `peer` the component. */
  'last-log': z.object({
    /** Null if the processes could not be seen, or no log shows that it ever ran there. */
    running: z.boolean().nullable(),
    /** The error with which its last run ended. */
    fatal: z.object({ reason: z.string(), line: z.string(), log: z.string() }).nullable(),
  }),
};
