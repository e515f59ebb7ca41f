// Use, saturation and errors of a host, and of the control plane's processes on it.
import type { MasterFacts, ProcessFacts } from '../../core/facts.ts';
import { flag, ofMasters, readingsOf, shareOf } from '../../core/figure.ts';
import type { FactSource, FigureTypes } from '../../core/figure.ts';
import { seriesOf } from '../../core/series.ts';

const { busy, level, rate, share } = seriesOf('node');

function usedPercent(free: number | null | undefined, total: number | undefined): number | null {
  const left = shareOf(free, total);
  return left === null ? null : 100 - left;
}

function processFigures(
  component: 'etcd' | 'apiserver',
  name: string,
  pick: (master: MasterFacts) => ProcessFacts | null,
): FigureTypes {
  const ofHosts = readingsOf(
    ({ masters }) => masters,
    ['host', 'process'],
    (master) => ({ subject: master.name, labels: { host: master.name, process: component } }),
  );
  const of = (read: (facts: ProcessFacts) => number | null | undefined): FactSource =>
    ofHosts((master) => {
      const facts = pick(master);
      return facts && read(facts);
    });
  const cpu = { at: [component, 'cpu'], kind: 'saturation', unit: 'percent' } as const;
  return {
    [`${component}_cpu_wait`]: {
      ...cpu,
      metric: 'process_cpu_wait_ratio',
      title: `${name} wait for a CPU, of the time`,
      says: 'its threads wait for a CPU {value} of the time',
      from: of(({ cpuWaitPercent }) => cpuWaitPercent),
      floor: 40,
      limit: 'cpuWaitPercent',
      signal: `${component}CpuWaitPercent`,
    },
    [`${component}_cpu_throttled`]: {
      ...cpu,
      metric: 'process_cpu_throttled_ratio',
      title: `${name} CPU quota used up, of the periods`,
      says: 'its CPU quota runs out in {value} of the periods',
      from: of(({ cpuQuota }) => cpuQuota?.throttledPercent),
      floor: 20,
      limit: 'cpuThrottledPercent',
      decisive: true,
    },
    [`${component}_major_faults`]: {
      metric: 'process_major_faults_per_second',
      title: `${name} major page faults a second`,
      says: 'it has {value} major page faults a second',
      at: [component, 'memory'],
      kind: 'saturation',
      unit: 'number',
      from: of(({ majorFaultsPerSecond }) => majorFaultsPerSecond),
      floor: 10,
      limit: 'majorFaultsPerSecond',
    },
  };
}

const saturation = { kind: 'saturation', unit: 'percent' } as const;
const use = { kind: 'use', unit: 'percent' } as const;

export const hostFigures: FigureTypes = {
  master_cpu_pressure_ratio: {
    ...saturation,
    title: 'Time stalled on CPU',
    says: 'tasks wait for a CPU {value} of the time',
    at: ['host', 'cpu'],
    from: ofMasters(({ cpu }) => cpu?.pressurePercent),
    floor: 35,
    limit: 'cpuPressurePercent',
  },
  master_cpu_steal_ratio: {
    ...saturation,
    title: 'CPU time that the hypervisor took',
    says: 'the hypervisor takes {value} of the CPU time',
    at: ['host', 'cpu'],
    from: ofMasters(({ cpu }) => cpu?.stealPercent),
    floor: 20,
    limit: 'cpuStealPercent',
  },
  master_stalled: {
    ...flag,
    title: 'Host stalled',
    says: 'its kernel answers at once, but its programs hardly run',
    at: ['host', 'cpu'],
    kind: 'saturation',
    from: ofMasters(({ stalled }) => Number(stalled)),
    decisive: true,
  },
  master_memory_pressure_ratio: {
    ...saturation,
    title: 'Time stalled on memory',
    says: 'tasks wait for memory {value} of the time',
    at: ['host', 'memory'],
    from: ofMasters(({ memory }) => memory?.pressurePercent),
    floor: 3,
    limit: 'memoryPressurePercent',
  },
  master_memory_used_ratio: {
    ...use,
    title: 'Memory in use',
    says: '{value} of the memory is in use',
    at: ['host', 'memory'],
    from: ofMasters(({ memory }) => usedPercent(memory?.availableBytes, memory?.totalBytes)),
    floor: 90,
    limit: 95,
  },
  master_disk_pressure_ratio: {
    ...saturation,
    title: 'Time stalled on disks',
    says: 'tasks wait for a disk {value} of the time',
    at: ['host', 'disk'],
    from: busy('node_pressure_io_waiting_seconds_total'),
    floor: 30,
  },
  master_disk_used_ratio: {
    ...use,
    title: "Disk under etcd's data folder in use",
    says: "the disk under etcd's data folder is {value} full",
    at: ['host', 'disk'],
    from: ofMasters(({ disk }) => usedPercent(disk?.freeBytes, disk?.totalBytes)),
    floor: 98,
    limit: 98,
  },
  master_conntrack_used_ratio: {
    ...use,
    title: 'Connection table in use',
    says: 'the connection table is {value} full',
    at: ['host', 'network'],
    from: level('node_nf_conntrack_entries', 'node_nf_conntrack_entries_limit'),
    floor: 70,
    limit: 90,
    decisive: true,
    warns: 'fault',
  },
  master_listen_drops_per_second: {
    title: 'New connections dropped, a second',
    says: 'a listen queue drops {value} connections a second',
    at: ['host', 'network'],
    kind: 'errors',
    unit: 'number',
    from: rate('node_netstat_TcpExt_ListenDrops'),
    floor: 0.5,
    limit: 2,
  },
  master_resent_ratio: {
    title: 'TCP segments sent again',
    says: '{value} of its TCP segments are sent again',
    at: ['network', 'network'],
    kind: 'errors',
    unit: 'percent',
    from: share({ series: 'node_netstat_Tcp_RetransSegs' }, { series: 'node_netstat_Tcp_OutSegs' }),
    floor: 2,
  },
  ...processFigures('etcd', 'etcd', ({ etcd }) => etcd),
  ...processFigures('apiserver', 'API server', ({ apiServer }) => apiServer),
};
