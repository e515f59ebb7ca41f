import type { Origin } from './reader.ts';

/** Where the control plane's pods run. OpenShift has a namespace for each program. */
export const systemNamespace =
  /^(?:kube-system|openshift-(?:etcd|kube-(?:apiserver|controller-manager|scheduler)))$/;
const staticPod =
  /^(?:openshift-)?(?<program>etcd|kube-(?:apiserver|controller-manager|scheduler))-(?!(?:quorum-)?guard-|operator-)(?<host>.+)$/;
const clusterApiPod = /^cap[a-z\d]{1,4}-.*controller-manager-/;

/**
 * What a collected pod's log stands for. Null unless it is the control plane's: a workload's crash or its own etcd
 * would be taken for the cluster's, and its log may hold anything.
 */
export function podLogOrigin(namespace: string, pod: string, container?: string): Origin | null {
  const command = `kubectl -n ${namespace} logs ${pod}`;
  if (clusterApiPod.test(pod)) return { command, host: null };
  const { program, host } = staticPod.exec(pod)?.groups ?? {};
  return host && systemNamespace.test(namespace) && (container ?? program) === program
    ? { command, host }
    : null;
}
