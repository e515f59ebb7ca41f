import { etcdLogReader } from './etcd-log/reader.ts';
import { kubectlNodesReader } from './nodes/kubectl-nodes.ts';
import { nodeLogReader } from './nodes/node-logs.ts';
import { etcdctlReader } from './pasted/etcdctl.ts';
import { memoryReader } from './pasted/memory.ts';
import { metricsReader } from './pasted/metrics.ts';
import { networkReader } from './pasted/network.ts';
import { podsReader } from './pasted/pods.ts';
import { clusterApiReader } from './provisioning/cluster-api.ts';
import { kubesprayReader } from './provisioning/kubespray.ts';
import type { Reader } from './reader.ts';
import { supervisorLogReader } from './supervisor-log.ts';

/** Everything that `analyze` understands. etcd's log comes first, since it is the one that runs to gigabytes. */
export const readers: readonly Reader[] = [
  etcdLogReader,
  etcdctlReader,
  metricsReader,
  podsReader,
  networkReader,
  memoryReader,
  supervisorLogReader,
  nodeLogReader,
  kubectlNodesReader,
  clusterApiReader,
  kubesprayReader,
];
