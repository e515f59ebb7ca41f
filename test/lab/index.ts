// The lab's whole interface; docs/lab.md is its manual.
export type { Daemon } from './daemon.ts';
export { compact, etcdClient, fill, fragment, slowRequests, steadyWrites, type Load } from './etcd/load.ts';
export type { Member } from './etcd/member.ts';
export type { Host } from './host.ts';
export { request, sumMetric } from './http.ts';
export type { ApiServer } from './kubernetes/kube.ts';
export { startLab, type Lab, type LabOptions } from './lab.ts';
export { startAlertmanager, startPrometheus, type Alertmanager, type Prometheus } from './monitoring.ts';
export { createAuthority, daysFromNow, type Authority, type Credentials } from './pki.ts';
export { etcdProgram, type EtcdVersion, type Program } from './programs/catalog.ts';
export { hasProgram, program } from './programs/find.ts';
export { needs, unmet, type Need } from './programs/needs.ts';
export { run, type Result } from './run.ts';
export { Scope } from './scope.ts';
export { newSshKey } from './ssh.ts';
export { waitFor } from './wait.ts';
