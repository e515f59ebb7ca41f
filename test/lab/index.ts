// The lab's whole interface; docs/lab.md is its manual.
export type { Daemon } from './daemon.ts';
export { compact, etcdClient, fill, fragment, slowRequests, steadyWrites, type Load } from './etcd/load.ts';
export type { Member } from './etcd/member.ts';
export type { Host } from './host.ts';
export { request, sumMetric } from './http.ts';
export { startControllers, type Controllers } from './kubernetes/controllers.ts';
export { repeating, startExtensions, type Extensions } from './kubernetes/extensions.ts';
export type { ApiServer } from './kubernetes/kube.ts';
export { startBalancer, type Balancer } from './kubernetes/balancer.ts';
export { startLab, type Lab, type LabOptions } from './lab.ts';
export {
  clusterJobs,
  startAlertmanager,
  startPrometheus,
  type Alertmanager,
  type Prometheus,
} from './monitoring.ts';
export { createAuthority, daysFromNow, type Authority, type Credentials } from './pki.ts';
export { etcdProgram, type EtcdVersion, type Program } from './programs/catalog.ts';
export { hasProgram, program } from './programs/find.ts';
export { needs, unmet, type Need } from './programs/needs.ts';
export { run, type Result } from './run.ts';
export { Scope } from './scope.ts';
export { newSshKey } from './ssh.ts';
export { waitFor } from './wait.ts';
export * as faults from './faults/index.ts';
export type { Undo } from './faults/undo.ts';
export { startHostLab, type HostLab } from './hosts/host-lab.ts';
export type { NamespaceHost } from './hosts/namespace-host.ts';
export { busyboxImage } from './nodes/image.ts';
export { startNodeLab, type NodeLab, type NodeLabOptions } from './nodes/node-lab.ts';
export type { KubeNode } from './nodes/node.ts';
export type { SystemdHost } from './kubeadm/host.ts';
export { startKubeadmLab, type KubeadmLab } from './kubeadm/kubeadm-lab.ts';
export { paths as kubeadmPaths } from './kubeadm/layout.ts';
export type { Service } from './service.ts';
export { startClusterPrometheus, type Alert } from './cluster-prometheus.ts';
