import { apiServerHealth } from './apiserver-health.ts';
import { apiServerMetrics } from './apiserver-metrics.ts';
import { apiServerPods } from './apiserver-pods.ts';
import { certificates } from './certificates.ts';
import { etcdLog } from './etcd-log.ts';
import { etcdMetrics } from './etcd-metrics.ts';
import { etcdReads } from './etcd-reads.ts';
import { etcdStatus } from './etcd-status.ts';
import { hostVitals } from './host-vitals.ts';
import { nodesProbe } from './nodes/nodes.ts';
import { workloadsProbe } from './nodes/workloads.ts';
import { peerSockets } from './peer-sockets.ts';
import { ping } from './ping.ts';
import type { Probe } from './probe.ts';
import { clusterApiProbe } from './provisioning/cluster-api.ts';
import { throughput } from './throughput.ts';

export const probes: readonly Probe[] = [
  etcdStatus,
  etcdReads,
  etcdMetrics,
  etcdLog,
  ping,
  peerSockets,
  throughput,
  hostVitals,
  apiServerHealth,
  apiServerPods,
  apiServerMetrics,
  certificates,
  nodesProbe,
  workloadsProbe,
  clusterApiProbe,
];
