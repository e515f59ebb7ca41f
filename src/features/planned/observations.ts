import { z } from 'zod';
import { distributionNames } from '../../core/config/distributions.ts';
import { maybeText, time } from '../../core/fields.ts';

const texts = z.array(z.string());

export const plannedKinds = {
  /** Subject `cluster`. The masters' Nodes that are cordoned. */
  cordons: z.array(z.object({ node: z.string(), since: time })),

  /** The subject is a host's address. */
  'master-boot': z.object({
    /** Without root, a file that cannot be seen may well be there. */
    root: z.boolean(),
    /** Each would keep etcd, the API server or the kubelet from starting. */
    faults: texts,
    risks: texts,
    /** It is shutting down, or a shutdown is scheduled. */
    stopping: z.boolean(),
    /** The cluster's endpoint as kubeadm wrote it, and what it resolves to on this host. */
    endpoint: z.object({ name: z.string(), addresses: texts }).nullable(),
    distribution: z.enum(distributionNames).nullable(),
    dataDir: maybeText,
    /** Whether etcd's database is in that folder, or in a usual one. */
    etcdData: z.boolean(),
    /** It has cgroup v1, and its kubelet is not told to accept that. */
    cgroupV1: z.boolean(),
  }),

  /** Why a host that is configured could not be inspected. It is no missing observation, so it changes no status. */
  'master-boot-failure': z.object({ detail: z.string() }),

  /** The subject is a host's address for files, a member's ID for streamed snapshots, and `cluster` for CronJobs. */
  backups: z.array(
    z.object({
      where: z.string(),
      /** Of the latest backups, newest first. Empty if there were some, at unknown times. */
      times: z.array(time),
      /** When a job last tried. */
      triedAt: time.optional(),
      /** The job runs in every hour of every day. */
      hourly: z.boolean().optional(),
    }),
  ),

  /** Subject `cluster`. Read only for `preflight --upgrade`. */
  versions: z.object({
    apiServers: z.array(z.object({ id: z.string(), version: z.string() })),
    /** One node for each version. Null if the nodes could not be listed. */
    kubelets: z.array(z.object({ node: z.string(), version: z.string() })).nullable(),
    /** Deprecated APIs that were asked for since an API server started. */
    deprecated: z.array(z.object({ api: z.string(), removedIn: z.string() })),
  }),
};
