import type {
  ApiServerFacts,
  DiskLatency,
  MasterFacts,
  MemberFacts,
  ReadLatency,
} from '../../diagnosis/facts.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import { bytes, millis, number, percent } from '../../text/format.ts';
import { known } from '../words.ts';
import type { Tone } from '../words.ts';
import { flagged, notApplicable } from './table.ts';
import type { Cell, Table } from './table.ts';

/** What runs on one master. With external etcd, a column has a member or an API server, not both. */
interface Column {
  name: string;
  member?: MemberFacts | undefined;
  host?: MasterFacts | undefined;
  api?: ApiServerFacts | undefined;
}

interface Row {
  label: string;
  /** The findings that mark its cells. */
  ids: string[];
  /** Undefined where the column has no such part. */
  value: (column: Column) => Cell | undefined;
}

function rowOf<K extends 'member' | 'host' | 'api'>(part: K) {
  return (label: string, value: (facts: NonNullable<Column[K]>) => Cell, ...ids: string[]): Row => ({
    label,
    ids,
    value: (column) => {
      const facts = column[part];
      if (facts) return value(facts);
      return part === 'host' ? null : undefined;
    },
  });
}
const [member, host, api] = [rowOf('member'), rowOf('host'), rowOf('api')];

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

function reads(latency: ReadLatency | null): string | null {
  if (!latency) return null;
  const failed = latency.failed > 0 ? `${latency.failed} of ${latency.count} failed` : null;
  return [known(latency.p50Ms, millis), failed].filter(Boolean).join(', ') || null;
}

function disk(latency: DiskLatency | null): string | null {
  return known(latency?.meanMs, millis);
}

const rows: Row[] = [
  member('etcd member', (it) => it.name),
  member('State', state),
  member('Role', (it) => it.role),
  member('Version', (it) => it.version),
  member('Read, median', (it) => reads(it.reads)),
  member('Read, slowest', (it) => known(it.reads?.maxMs, millis)),
  member('Slow requests', (it) => known(it.slowRequests, number)),
  member('Entries behind', (it) => known(it.lagEntries, number), 'etcd-member-lagging'),
  member('WAL fsync, mean', (it) => disk(it.fsync), 'etcd-slow-disk'),
  member('Commit, mean', (it) => disk(it.commit), 'etcd-slow-disk'),
  api('API server', state),
  api('API read, median', (it) => reads(it.reads), 'apiserver-slow'),
  host('Memory available', (it) => known(it.memory?.availableBytes, bytes), 'master-memory-low'),
  host('etcd CPU wait', (it) => known(it.etcd?.cpuWaitPercent, percent), 'master-cpu-starved'),
  host('Disk free', (it) => known(it.disk?.freeBytes, bytes), 'master-disk-full'),
  host('Clock offset', (it) => known(it.clock?.offsetMs, offset), 'etcd-clock-drift'),
];

const memoryRows: Row[] = [
  host('Total', (it) => known(it.memory?.totalBytes, bytes), 'master-memory-uneven'),
  host('Available', (it) => known(it.memory?.availableBytes, bytes), 'master-memory-low'),
  host('Time stalled', (it) => known(it.memory?.pressurePercent, percent)),
  host('Major faults/s', (it) => known(it.memory?.majorFaultsPerSecond, number)),
  host('New OOM kills', (it) => known(it.memory?.oomKills, number)),
  host('etcd resident', (it) => known(it.etcd?.residentBytes, bytes), 'etcd-memory-outlier'),
  host('etcd file-backed', (it) => known(it.etcd?.fileBytes, bytes)),
  host('API server resident', (it) => known(it.apiServer?.residentBytes, bytes), 'apiserver-oom-killed'),
];

function offset(ms: number): string {
  return `${Math.round(ms) < 0 ? '-' : '+'}${millis(Math.abs(Math.round(ms)))}`;
}

function columnsOf({ members, masters, apiServers }: ClusterReport): Column[] {
  const withMember = members.map((it) => ({ name: it.subject, member: it }));
  const others = [...masters.map(({ name }) => name), ...apiServers.map(({ subject }) => subject)];
  const without = [...new Set(others)].filter((name) => !members.some(({ subject }) => subject === name));
  return [...withMember, ...without.map((name) => ({ name }))].map((column) => ({
    ...column,
    host: masters.find(({ name }) => name === column.name),
    api: apiServers.find(({ subject }) => subject === column.name),
  }));
}

export interface SideBySide extends Table {
  /** The rows left out because no master has a value. */
  unmeasured: string[];
}

function sideBySide(cluster: ClusterReport, wanted: Row[]): SideBySide {
  const columns = columnsOf(cluster);
  const table: SideBySide = { head: ['', ...columns.map(({ name }) => name)], rows: [], unmeasured: [] };
  for (const { label, ids, value } of wanted) {
    const values = columns.map(value);
    if (values.every((cell) => cell === null || cell === undefined)) {
      table.unmeasured.push(label);
      continue;
    }
    const cells = columns.map(({ name }, index) => {
      const cell = values[index];
      if (cell === undefined) return notApplicable;
      return typeof cell === 'string' ? flagged(cell, cluster, ids, [name]) : cell;
    });
    table.rows.push([label, ...cells]);
  }
  return table;
}

export function mastersTable(cluster: ClusterReport): SideBySide {
  return sideBySide(cluster, rows);
}

export function memoryTable(cluster: ClusterReport): SideBySide {
  return sideBySide(cluster, memoryRows);
}

export function quorumSentence({ quorum }: ClusterReport): string {
  if (quorum.held === null) return 'Quorum was not measured.';
  if (!quorum.held) return 'There is no quorum.';
  const leader = quorum.leader === null ? '' : `, led by ${quorum.leader}`;
  if (quorum.mayFail === null || quorum.voters === null) return `Quorum holds${leader}.`;
  const spare =
    quorum.mayFail === 0
      ? 'No further voter may fail'
      : `${quorum.mayFail} of ${quorum.voters} voters may fail`;
  return `Quorum holds${leader}. ${spare}.`;
}

/** Why each member or API server that is not up is not. */
export function problems({ members, apiServers }: ClusterReport): string[] {
  return [
    ...members.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : [])),
    ...apiServers.flatMap(({ subject, problem }) => (problem ? `API server on ${subject}: ${problem}` : [])),
  ];
}
