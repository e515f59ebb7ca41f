import type { Block, Section } from '../../core/view.ts';
import type { Eviction, PodsFate } from './rules/eviction.ts';
import type { ListedNode } from './rules/facts.ts';
import type { NodeState } from './rules/state.ts';
import type { ClusterReport } from '../../core/report.ts';
import { duration, number, plural } from '../../core/format.ts';
import { known, when } from '../../core/words.ts';
import { flagged, notApplicable } from '../../core/table.ts';
import type { Table } from '../../core/table.ts';

const stateWords: Record<NodeState, string> = {
  silent: 'Silent',
  'not-ready': 'NotReady',
  starting: 'Starting',
  'disk-pressure': 'Disk pressure',
  recovered: 'Ready again',
  ready: 'Ready',
};

function nodeNotes({ nodes }: ClusterReport): string[] {
  if (!nodes) return [];
  const { total, ready, starting, conditionsRead } = nodes;
  if (total === 0) return ['The cluster has no nodes.'];
  return [
    `${number(ready)} of ${plural(total, 'node')} Ready${starting > 0 ? `, ${number(starting)} starting` : ''}.`,
    ...(conditionsRead < total ? [`Disk pressure was checked on ${number(conditionsRead)} of them.`] : []),
  ];
}

function nodesTable(cluster: ClusterReport): Table {
  const age = (at: string | null): string | null => known(at, (time) => when(time, cluster));
  const nextEviction = ({ clock, nextAt }: Eviction): string | null =>
    clock === 'stopped' ? 'no clock runs' : age(nextAt);
  return {
    head: ['Node', 'State', 'Since', 'Last lease', 'Next eviction'],
    rows: (cluster.nodes?.listed ?? []).map(
      ({ name, state, since, leaseRenewedAt, outageSeconds, eviction }) => [
        name,
        flagged(
          stateWords[state] + (outageSeconds === null ? '' : ` after ${number(outageSeconds)} s`),
          cluster,
          ['node-not-ready', 'node-disk-pressure'],
          [name],
        ),
        age(since),
        eviction ? age(leaseRenewedAt) : notApplicable,
        eviction ? nextEviction(eviction) : notApplicable,
      ],
    ),
  };
}

function podsTable({ eviction, state }: ListedNode, cluster: ClusterReport): Table {
  const fateOf = ({ kind, fate, at }: PodsFate): string => {
    const stuck = kind === 'StatefulSet' && state === 'silent' ? '; will not move by itself' : '';
    if (at !== null) return `evicted ${when(at, cluster)}${stuck}`;
    return (fate === 'waits' ? 'no known time' : fate) + stuck;
  };
  return {
    head: ['Workload', 'Pods', 'Fate'],
    rows: (eviction?.pods ?? []).map((it) => [
      it.kind === 'Node' ? `Static pods in ${it.namespace}` : `${it.kind} ${it.namespace}/${it.name}`,
      number(it.pods),
      fateOf(it),
    ]),
  };
}

function workloadNotes(cluster: ClusterReport): string[] {
  const audit = cluster.nodes?.workloads;
  if (!audit) return [];
  const { onOneNode, total, auditedAt, listed } = audit;
  const some = listed.length < onOneNode ? ` The first ${number(listed.length)} are listed.` : '';
  return [
    `Workloads with every ready replica on one node: ${number(onOneNode)} of ${number(total)}, audited ${when(auditedAt, cluster)}.${some}`,
  ];
}

function downTime(seconds: number | null): string {
  if (seconds === null) return 'until someone acts';
  return seconds < 3600 ? `${number(seconds)} s` : duration(seconds * 1000);
}

function workloadsTable({ nodes }: ClusterReport): Table {
  return {
    head: ['Workload', 'Replicas', 'Node', 'Would be down'],
    rows: (nodes?.workloads?.listed ?? []).map(({ kind, namespace, name, replicas, node, downSeconds }) => [
      `${kind} ${namespace}/${name}`,
      number(replicas),
      node,
      downTime(downSeconds),
    ]),
  };
}

/** The page and the JSON hold every lost node's pods. */
const podTablesInTerminal = 3;

export function nodesSection(cluster: ClusterReport): Section {
  const listed = cluster.nodes?.listed ?? [];
  const pods = listed
    .filter(({ eviction }) => eviction?.pods?.length)
    .map((node, index): Block => ({
      label: `Pods on ${node.name}`,
      table: { ...podsTable(node, cluster), notes: [node.eviction?.because ?? ''] },
      folded: true,
      ...(index >= podTablesInTerminal && { only: 'page' }),
    }));
  const blocks: Block[] = [
    { text: nodeNotes(cluster) },
    { label: 'Nodes that are or lately were unhealthy', table: nodesTable(cluster) },
    ...pods,
    { text: workloadNotes(cluster) },
    { label: 'Workloads on one node', table: workloadsTable(cluster), folded: true },
  ];
  return { id: 'nodes', title: 'Nodes', blocks, wide: listed.length > 0 };
}
