import type { FindingId } from './rule.ts';
import type { ApiServerFacts, MasterFacts, MemberFacts } from './facts.ts';
import type { ClusterReport } from './report.ts';
import { flagged, notApplicable } from './table.ts';
import type { Cell, Table } from './table.ts';

/** What runs on one master. With external etcd, a column has a member or an API server, not both. */
interface Column {
  name: string;
  member?: MemberFacts | undefined;
  host?: MasterFacts | undefined;
  api?: ApiServerFacts | undefined;
}

export interface Row {
  label: string;
  /** The findings that mark its cells. */
  ids: FindingId[];
  /** Undefined where the column has no such part. */
  value: (column: Column) => Cell | undefined;
}

function rowOf<K extends 'member' | 'host' | 'api'>(part: K) {
  return (label: string, value: (facts: NonNullable<Column[K]>) => Cell, ...ids: FindingId[]): Row => ({
    label,
    ids,
    value: (column) => {
      const facts = column[part];
      if (facts) return value(facts);
      return part === 'host' ? null : undefined;
    },
  });
}

export const memberRow = rowOf('member');
export const hostRow = rowOf('host');
export const apiRow = rowOf('api');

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

export function sideBySide(cluster: ClusterReport, wanted: Row[]): Table {
  const columns = columnsOf(cluster);
  const rows: Cell[][] = [];
  const unmeasured: string[] = [];
  for (const { label, ids, value } of wanted) {
    const values = columns.map(value);
    if (values.every((cell) => cell === null || cell === undefined)) {
      unmeasured.push(label);
      continue;
    }
    const cells = columns.map(({ name }, index) => {
      const cell = values[index];
      if (cell === undefined) return notApplicable;
      return typeof cell === 'string' ? flagged(cell, cluster, ids, [name]) : cell;
    });
    rows.push([label, ...cells]);
  }
  const notes = unmeasured.length > 0 ? [`Not measured on any master: ${unmeasured.join('; ')}.`] : [];
  return { head: ['', ...columns.map(({ name }) => name)], rows, notes, byMaster: true };
}
