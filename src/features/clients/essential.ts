import { serviceAccountOf } from './flows.ts';

/** The controller manager's accounts in kube-system, from Kubernetes' bootstrap policy, less their `-controller`. */
const controllers = `
  attachdetach certificate clusterrole-aggregation cronjob daemon-set deployment device-taint-eviction disruption
  endpoint endpointslice endpointslicemirroring ephemeral-volume expand job namespace node
  pv-protection pvc-protection replicaset replication resource-claim resourcequota route selinux-warning
  service-account service-cidrs service statefulset storage-version-migrator ttl ttl-after-finished
  validatingadmissionpolicy-status volumeattributesclass-protection cloud-node`;

/** Its other accounts, and those without which pods have no network or DNS. */
const others = `
  bootstrap-signer generic-garbage-collector horizontal-pod-autoscaler legacy-service-account-token-cleaner
  persistent-volume-binder pod-garbage-collector root-ca-cert-publisher storage-version-garbage-collector
  kube-apiserver-serving-clustertrustbundle-publisher podcertificaterequestcleaner token-cleaner
  cloud-controller-manager kube-controller-manager kube-scheduler
  kube-proxy coredns kube-dns konnectivity-agent kube-vip`;

const words = (text: string): string[] => text.trim().split(/\s+/);
const systemAccounts = new Set([...words(controllers).map((name) => `${name}-controller`), ...words(others)]);

/** They run in kube-system or in a namespace of their own. */
const networkAgents = new Set(words('calico-node canal cilium flannel kube-router antrea-agent weave-net'));
const openShiftCore = /^openshift-(?:infra|etcd|dns|sdn|ovn-kubernetes|(?:oauth-)?apiserver|kube-.*)$/;

/** The users in the admin kubeconfigs that installers write. */
const administrators = new Set(
  words('kubernetes-admin kubernetes-super-admin system:admin kube:admin kube-admin admin minikube-user'),
);

export function isAdministrator(user: string): boolean {
  return administrators.has(user);
}

/** Whether the cluster stops working when this user has to wait. Add-ons in kube-system do not count. */
export function isEssential(user: string): boolean {
  const account = serviceAccountOf(user);
  // Kubernetes reserves this prefix: nodes, joining nodes, the control plane and distributions' own parts.
  if (!account) return user.startsWith('system:');
  const { namespace, name } = account;
  if (networkAgents.has(name) || openShiftCore.test(namespace)) return true;
  return namespace === 'kube-system' && systemAccounts.has(name);
}
