import { z } from 'zod';
import { maybe, maybeText, time } from '../../core/fields.ts';
import { sign } from '../../core/log-signs.ts';

const taint = z.object({ key: z.string(), value: z.string(), addedAt: time.nullable() });
export type Taint = z.infer<typeof taint>;

/** An empty key matches every taint, and a null value every value. Null seconds is for ever. */
const toleration = z.object({ key: z.string(), value: maybeText, seconds: maybe });
export type Toleration = z.infer<typeof toleration>;

const nodeStatus = z.object({
  name: z.string(),
  address: maybeText,
  createdAt: time.nullable(),
  /** The Ready condition. `NotReady` comes from a table, which prints False and Unknown alike. */
  ready: z.enum(['True', 'False', 'Unknown', 'NotReady']),
  since: time.nullable(),
  message: maybeText,
  /** When its kubelet began to report: on joining, or after its last silence. */
  reportingSince: time.nullable(),
  leaseRenewedAt: time.nullable(),
  diskPressure: z.object({ since: time.nullable() }).nullable(),
  /** Those with the effect NoExecute. Null where the source does not show taints. */
  taints: z.array(taint).nullable(),
  /** For a Ready node, the start of the outage that ended at `since`, if planeprobe saw it. */
  downSince: time.nullable(),
  /** `file:line`. Null for a live node. */
  cite: maybeText,
});
export type NodeStatus = z.infer<typeof nodeStatus>;

const owner = z.object({ kind: z.string(), namespace: z.string(), name: z.string() });
export type Owner = z.infer<typeof owner>;

/** Pods of one owner that will share one fate. */
const podGroup = owner.extend({
  pods: z.number(),
  tolerations: z.array(toleration),
  /** Only for pods that arrived after the node was tainted, whose clock starts then. */
  arrivedAt: time.nullable(),
  deleting: z.boolean(),
});
export type PodGroup = z.infer<typeof podGroup>;

const lonelyWorkload = owner.extend({
  node: z.string(),
  replicas: z.number(),
  /** How long its pods tolerate an unreachable node. Null is for ever. */
  tolerationSeconds: maybe,
});
export type LonelyWorkload = z.infer<typeof lonelyWorkload>;

const kubeletCertificate = z.object({
  path: z.string(),
  /** `current` is what the kubelet presents; `kubeconfig` is another one that it checks at each start. */
  use: z.enum(['current', 'kubeconfig']).nullable(),
  commonName: maybeText,
  issuer: maybeText,
  validFrom: time,
  expiresAt: time,
  /** Whether its signature is that of a CA in `checkedAgainst`. */
  trusted: z.boolean().nullable(),
});
export type KubeletCertificate = z.infer<typeof kubeletCertificate>;

/** The subject is a node's name, except where said. */
export const nodeKinds = {
  /** Subject `cluster`. The nodes that send heartbeats, and whose kubelet some API server cannot reach. */
  'kubelet-paths': z.object({
    broken: z.array(
      z.object({
        node: z.string(),
        from: z.array(z.string()),
        reachedFrom: z.array(z.string()),
        error: z.string(),
      }),
    ),
    /** Why the latest page of pods did not test the path. */
    untested: z.enum(['denied', 'no-answer']).optional(),
  }),
  /** Subject `cluster`. Healthy nodes are only counted, so its size does not follow the cluster's. */
  nodes: z.object({
    total: z.number(),
    notReady: z.number(),
    /** Of `notReady`, those beyond `listed` that have only just joined. */
    joining: z.number(),
    /** Nodes without a control-plane role. Not from files, which may show only the nodes that are unhealthy. */
    workers: z.object({ total: z.number(), ready: z.number() }).optional(),
    /** How many nodes' conditions have been read: a table does not show disk pressure. */
    conditionsRead: z.number(),
    /** Nodes that are or lately were unhealthy, up to a limit. */
    listed: z.array(nodeStatus),
  }),

  'node-pods': z.array(podGroup),

  /** Running state beside boot state. Null is what could not be read. */
  'node-host': z.object({
    /** Which of kubelet, containerd, crio, dockerd and k3s run. */
    processes: z.array(z.string()).nullable(),
    /** As `systemctl is-active` and `is-enabled` print them. */
    kubeletUnit: z.object({ active: z.string(), enabled: z.string() }).optional(),
    swaps: z.array(z.string()).nullable(),
    /** Devices that /etc/fstab turns on at boot. */
    bootSwaps: z.array(z.string()).nullable(),
    kubelet: z.object({ failSwapOn: z.boolean(), cgroupDriver: maybeText }).nullable(),
    sysctls: z.array(
      z.object({
        key: z.string(),
        running: z.number(),
        boot: z.object({ value: z.number(), file: z.string() }).nullable(),
      }),
    ),
    /** Held by root's processes. */
    inotifyInstances: maybe,
    cni: z.object({ dir: z.string(), configs: z.array(z.string()) }).nullable(),
    runtimeConfig: z
      .object({ error: maybeText, criDisabled: z.boolean(), systemdCgroup: z.boolean().nullable() })
      .nullable(),
    disks: z.array(z.object({ path: z.string(), freeBytes: z.number(), totalBytes: z.number() })),
  }),

  'node-certificates': z.object({
    /** The cluster's client CA, or failing that the node's own copy, which may be as wrong as the certificate. */
    checkedAgainst: z.enum(['cluster', 'host']).nullable(),
    clientCertificates: z.array(kubeletCertificate),
  }),

  /** If `named` is false the log does not say whose it is, and the subject is its file. */
  'node-log': z.object({ named: z.boolean(), logs: z.array(z.string()), signs: z.array(sign) }),

  /** From a master to a silent node. */
  'node-ping': z.object({
    from: z.string(),
    sent: z.number(),
    received: z.number(),
    /** Whether a Ready node answered the same master, which shows that ping is not simply filtered. */
    wellNodeAnswers: z.boolean().nullable(),
  }),

  /** Subject `cluster`. */
  workloads: z.object({
    total: z.number(),
    /** Those whose ready replicas all sit on one node. `listed` holds them, up to a limit. */
    lonely: z.number(),
    listed: z.array(lonelyWorkload),
    graceSeconds: z.number(),
    graceFrom: z.enum(['flag', 'default']),
  }),
};
