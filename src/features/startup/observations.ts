import { z } from 'zod';

/** Each needs those before it. */
export const components = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
export type Component = (typeof components)[number];

export const described = {
  etcd: { name: 'etcd', part: 'etcd' },
  'kube-apiserver': { name: 'The API server', part: 'apiserver' },
  'kube-controller-manager': { name: 'kube-controller-manager', part: 'controller' },
  'kube-scheduler': { name: 'kube-scheduler', part: 'controller' },
} as const;

export function isController(component: Component): boolean {
  return component === 'kube-controller-manager' || component === 'kube-scheduler';
}

const quoted = { reason: z.string(), line: z.string(), log: z.string() };

export const startupKinds = {
  /** Taken only while a component does not serve. The subject is a host's address, and `peer` the component. */
  'last-log': z.object({
    /** Null if the processes could not be seen, or no log shows that it ever ran there. */
    running: z.boolean().nullable(),
    /** The error with which its last run ended. */
    fatal: z.object(quoted).nullable(),
    /** Why the kubelet does not start it. For an image, the reason is its name. */
    refusal: z.object({ of: z.enum(['manifest', 'image', 'container']), ...quoted }).nullish(),
    /** Only where it is, or was, a static pod in /etc/kubernetes/manifests. */
    staticPod: z
      .object({
        /** The files that define it. */
        manifests: z.array(z.string()),
        kubeletRuns: z.boolean(),
        runtimeRuns: z.boolean(),
        /** Whether the kubelet has its kubeconfig. */
        joined: z.boolean(),
        etcdData: z.boolean(),
      })
      .optional(),
  }),
};
