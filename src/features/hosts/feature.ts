import type { Feature } from '../feature.ts';
import { failureClues } from './failures.ts';
import { hostFigures } from './figures.ts';
import { measureMaster } from './measure.ts';
import { masterMetrics } from './metrics.ts';
import { hostKinds } from './observations.ts';
import { hostTakers } from './probes/takers.ts';
import { takerClues } from './takers.ts';
import { hostVitals } from './probes/vitals.ts';
import { memoryReader } from './readers/memory.ts';
import { nodeMapping } from './readers/node-exporter.ts';
import { clockDrift } from './rules/clock-drift.ts';
import { cpuStarved } from './rules/cpu.ts';
import { diskFull } from './rules/disk-full.ts';
import { memoryLow, memoryUneven } from './rules/memory.ts';
import { cpu, memory } from './suspects.ts';
import { hostSignals, memorySection } from './view.ts';

const thresholds = {
  memoryAvailablePercent: [20, 'A master is suspected when its available memory is below this and the next'],
  memoryAvailableBytes: [2 ** 31, 'Room for a few large LISTs in the API server and etcd'],
  memoryPressurePercent: [5, 'Share of time stalled on memory that confirms a shortage'],
  majorFaultsPerSecond: [20, 'Major faults of etcd or the API server that confirm a shortage'],
  memoryUnevenRatio: [1.5, 'Ratio between masters, of RAM or of the size of etcd, that counts as uneven'],
  cpuWaitPercent: [80, "Share of wall time that etcd's threads wait for a CPU when it is starved"],
  cpuPressurePercent: [60, "The host's CPU pressure that counts where etcd's own wait is unknown"],
  cpuThrottledPercent: [
    40,
    "Share of the kernel's periods in which a CPU quota over etcd runs out when it is starved",
  ],
  cpuStealPercent: [20, 'Share of CPU time that the hypervisor may take; twice as much is a cause'],
  diskFreePercent: [5, "Free space under etcd's data folder"],
  clockDriftMs: [1000, 'Clock difference between masters: the level at which etcd warns'],
} as const;

const memoryRisk = { rule: memoryUneven, impact: 'risk' } as const;

const findings = {
  'master-cpu-starved': {
    rule: cpuStarved,
    at: ['host', 'cpu'],
    impact: 'load',
    implicates: ['cpu'],
    restsOn: ['host-cpu'],
  },
  'master-memory-low': {
    rule: memoryLow,
    at: ['host', 'memory'],
    impact: 'latency',
    implicates: ['memory'],
    restsOn: ['host-memory'],
  },
  'master-memory-uneven': { ...memoryRisk, at: ['host', 'memory'], restsOn: ['host-memory'] },
  'etcd-memory-outlier': { ...memoryRisk, at: ['etcd', 'memory'], restsOn: ['etcd-process', 'etcd-metrics'] },
  'master-disk-full': {
    rule: diskFull,
    at: ['host', 'disk'],
    impact: 'risk',
    implicates: ['disk'],
    restsOn: ['host-disk'],
  },
  'etcd-clock-drift': { rule: clockDrift, at: ['host', 'config'], impact: 'risk', restsOn: ['host-clock'] },
} as const;

const access = 'SSH to the masters, or node_exporter,';
const suspects = {
  cpu: {
    name: 'CPU',
    covers: { resource: 'cpu' },
    assess: cpu,
    needs: { access, paste: 'only `planeprobe check` with SSH or node_exporter' },
  },
  memory: {
    name: 'memory',
    covers: { resource: 'memory' },
    assess: memory,
    restsOn: ['host-memory'],
    needs: { access, paste: '`free` from each master' },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof hostKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Suspects extends Readonly<typeof suspects> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

export const hosts: Feature = {
  kinds: hostKinds,
  probes: [hostVitals, hostTakers],
  readers: [memoryReader],
  mappings: [nodeMapping],
  thresholds,
  measure: (scope) => ({ masters: scope.topology.hosts.map((host) => measureMaster(scope, host)) }),
  figures: hostFigures,
  clues: (measurements) => [...takerClues(measurements), ...failureClues(measurements)],
  findings,
  suspects,
  sections: [memorySection],
  metrics: masterMetrics,
  signals: hostSignals,
};
