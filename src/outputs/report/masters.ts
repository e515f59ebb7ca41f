import type { Section } from '../../core/view.ts';
import type { ApiServerFacts, DiskLatency, MemberFacts, ReadLatency } from '../../core/facts.ts';
import type { ClusterReport } from '../../core/report.ts';
import { bytes, millis, number, percent } from '../../core/format.ts';
import { known } from '../../core/words.ts';
import type { Tone } from '../../core/words.ts';
import { apiRow, hostRow, memberRow, sideBySide } from '../../core/side-by-side.ts';
import type { Row } from '../../core/side-by-side.ts';
import type { Cell } from '../../core/table.ts';

const stateTones: Record<MemberFacts['state'] | ApiServerFacts['state'], Tone> = {
  up: 'ok',
  defragmenting: 'info',
  'not-ready': 'warning',
  down: 'critical',
  unknown: 'unknown',
};

function state(facts: MemberFacts | ApiServerFacts): Cell {
  return { text: facts.state.replace('-', ' '), tone: stateTones[facts.state] };
}

/** Marked when most reads were slow or failed. */
function median(reads: ReadLatency | null): Cell {
  if (!reads?.count) return null;
  const text = known(reads.p50Ms, millis) ?? 'no answer';
  return reads.slow * 2 > reads.count ? { text, tone: 'warning' } : text;
}

function failures(reads: ReadLatency | null): Cell {
  if (!reads?.count) return null;
  return reads.failed > 0 ? `${reads.failed} of ${reads.count}` : '0';
}

function disk(latency: DiskLatency | null): string | null {
  return known(latency?.meanMs, millis);
}

const rows: Row[] = [
  memberRow('etcd member', (it) => it.name),
  memberRow('State', state),
  memberRow('Role', (it) => it.role),
  memberRow('Version', (it) => it.version),
  memberRow('Read, median', (it) => median(it.reads)),
  memberRow('Read, slowest', (it) => known(it.reads?.maxMs, millis)),
  memberRow('Reads failed', (it) => failures(it.reads)),
  memberRow('Slow requests', (it) => known(it.slowRequests, number), 'etcd-slow-requests'),
  memberRow('Entries behind', (it) => known(it.lagEntries, number), 'etcd-member-lagging'),
  memberRow('WAL fsync, mean', (it) => disk(it.fsync), 'etcd-slow-disk'),
  memberRow('Commit, mean', (it) => disk(it.commit), 'etcd-slow-disk'),
  apiRow('API server', state),
  apiRow('API read, median', (it) => median(it.reads)),
  apiRow('API reads failed', (it) => failures(it.reads)),
  hostRow('Memory available', (it) => known(it.memory?.availableBytes, bytes), 'master-memory-low'),
  hostRow('etcd CPU wait', (it) => known(it.etcd?.cpuWaitPercent, percent), 'master-cpu-starved'),
  hostRow('Disk free', (it) => known(it.disk?.freeBytes, bytes), 'master-disk-full'),
  hostRow('Clock offset', (it) => known(it.clock?.offsetMs, offset), 'etcd-clock-drift'),
];

function offset(ms: number): string {
  return `${Math.round(ms) < 0 ? '-' : '+'}${millis(Math.abs(Math.round(ms)))}`;
}

function quorumSentence({ quorum }: ClusterReport): string {
  const { held, leader, mayFail, voters } = quorum;
  if (held === null) return 'Quorum was not measured.';
  if (!held) return 'There is no quorum.';
  const holds = leader === null ? 'Quorum holds.' : `Quorum holds, led by ${leader}.`;
  if (mayFail === null || voters === null) return holds;
  return mayFail === 0
    ? `${holds} No further voter may fail.`
    : `${holds} ${mayFail} of ${voters} voters may fail.`;
}

/** Quorum alone does not say that a master may fail. */
function endpointWarning({ masters, planned }: ClusterReport): string[] {
  const addresses = new Set(planned.masters.flatMap(({ boot }) => boot?.endpoint?.addresses ?? []));
  const only = masters.find(({ address }) => addresses.size === 1 && addresses.has(address));
  if (!only || masters.length === 1) return [];
  return [`But the cluster's endpoint is ${only.name} itself, so clients have no API server without it.`];
}

/** Why each member or API server that is not up is not. */
function problems({ members, apiServers }: ClusterReport): string[] {
  return [
    ...members.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : [])),
    ...apiServers.flatMap(({ subject, problem }) => (problem ? `API server on ${subject}: ${problem}` : [])),
  ];
}

/** Each master's etcd, API server and host in one column. */
export function mastersSection(cluster: ClusterReport): Section {
  const table = sideBySide(cluster, rows);
  const blocks = [
    { text: [quorumSentence(cluster), ...endpointWarning(cluster)] },
    { label: 'The masters side by side', table },
    { bullets: problems(cluster) },
  ];
  return {
    id: 'masters',
    title: 'Masters',
    blocks: table.rows.length > 0 ? blocks : [],
    wide: table.head.length > 4,
  };
}
