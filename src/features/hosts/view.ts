import { signalsOf, type Block, type Section, type Signal } from '../../core/view.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Row } from '../../core/side-by-side.ts';
import { hostRow, sideBySide } from '../../core/side-by-side.ts';
import { known } from '../../core/words.ts';
import { bytes, number, percent } from '../../core/format.ts';

const memoryRows: Row[] = [
  hostRow('Total', (it) => known(it.memory?.totalBytes, bytes), 'master-memory-uneven'),
  hostRow('Available', (it) => known(it.memory?.availableBytes, bytes), 'master-memory-low'),
  hostRow('Time stalled', (it) => known(it.memory?.pressurePercent, percent)),
  hostRow('Major faults/s', (it) => known(it.memory?.majorFaultsPerSecond, number)),
  hostRow('New OOM kills', (it) => known(it.memory?.oomKills, number)),
  hostRow('etcd resident', (it) => known(it.etcd?.residentBytes, bytes), 'etcd-memory-outlier'),
  hostRow('etcd file-backed', (it) => known(it.etcd?.fileBytes, bytes)),
  hostRow('API server resident', (it) => known(it.apiServer?.residentBytes, bytes), 'apiserver-oom-killed'),
];

export function memorySection(cluster: ClusterReport): Section {
  const sized = cluster.masters.flatMap(({ name, memory }) =>
    memory?.totalBytes && memory.availableBytes !== null
      ? { name, total: memory.totalBytes, used: memory.totalBytes - memory.availableBytes }
      : [],
  );
  // One scale for all, so that a smaller master looks smaller.
  const largest = Math.max(...sized.map(({ total }) => total));
  const gauges: Block = {
    only: 'page',
    label: 'Memory in use',
    table: {
      head: ['', 'In use', 'Of'],
      rows: sized.map(({ name, used, total }) => [name, bytes(used), bytes(total)]),
    },
    bars: { rows: sized.map(({ used, total }) => ({ track: total / largest, solid: used / largest })) },
  };
  return {
    id: 'memory',
    title: 'Memory',
    blocks: [gauges, { label: 'Memory by master', table: sideBySide(cluster, memoryRows) }],
  };
}

const master = signalsOf(
  (report) => report.masters,
  ({ name }) => name,
);

export const hostSignals: Signal[] = [
  {
    ...master('memoryAvailableBytes', (it) => it.memory?.availableBytes, 'Memory available', bytes, 1e9),
    keep: 'lowest',
  },
  master('etcdResidentBytes', (it) => it.etcd?.residentBytes, 'etcd resident memory', bytes, 1e8, 'further'),
  master(
    'apiServerResidentBytes',
    (it) => it.apiServer?.residentBytes,
    'API server resident memory',
    bytes,
    1e8,
    'further',
  ),
];
