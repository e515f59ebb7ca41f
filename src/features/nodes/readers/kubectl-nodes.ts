import type { NodeStatus } from '../observations.ts';
import { groupBy } from '../../../core/group.ts';
import { highest } from '../../../core/numbers.ts';
import type { Observation } from '../../../core/observation.ts';
import { cite } from '../../../parse/reader.ts';
import type {
  Block,
  Claim,
  Ending,
  KubeDocument,
  Line,
  Reader,
  Reading,
  Sighting,
} from '../../../parse/reader.ts';
import { parseGoDuration } from '../../../parse/times.ts';
import { DescribedNode, isConditionRow } from './describe.ts';
import { leaseSchema, nodeSchema, podGroups, podSchema, statusOf } from './objects.ts';
import type { KubeNode, KubePod } from './objects.ts';

const maxNodes = 20_000;
const maxPods = 20_000;

/** NAME STATUS ROLES AGE VERSION, which is distinct enough to need no header: grep often drops it. */
const tableRow = new RegExp(
  String.raw`^(?<node>[a-z0-9][\w.-]{0,252})\s+(?<status>Ready|NotReady|Unknown)(?:,SchedulingDisabled)?` +
    String.raw`\s+\S+\s+(?<age>\d\w*|<\w+>)` +
    String.raw`(?:\s+(?:v\d\S*|<none>)(?:\s+(?<address>[\da-f.:]{3,45})\s.*|\s.*)?)?$`,
);
const tableHeader = /^NAME\s+STATUS\s+ROLES\s+AGE\s+VERSION/i;

interface Row {
  ready: boolean;
  ageMs: number | null;
  address: string | null;
  cite: string;
}

class NodesReading implements Reading {
  readonly #rows = new Map<string, Row>();
  readonly #objects = new Map<string, NodeStatus>();
  readonly #leases = new Map<string, number | null>();
  readonly #pods: KubePod[] = [];
  #described: { block: Block; node: DescribedNode } | null = null;
  /** A `Name:` line, which may yet turn out to be a pod's. */
  #named: { block: Block; name: string } | null = null;
  #lastAt: number | null = null;

  line(line: Line): Claim {
    const { block } = line;
    const text = line.text.trim();
    if (this.#described?.block !== block) this.#close();
    const name = /^Name:\s+(?<name>[\w.-]+)$/.exec(text)?.groups?.name;
    if (name) {
      this.#close();
      this.#named = { block, name };
      return undefined;
    }
    if (tableHeader.test(text) || this.#addRow(text, line)) return 'kubectl get nodes';
    this.#described ??= this.#describedFrom(text, line);
    // Another program's log may follow in the same file.
    if (!this.#described || line.at !== null || /^(?:[IWEF]\d{4} |time=|\{")/.test(text)) return undefined;
    this.#described.node.add(text, line.cut, cite(line));
    return 'kubectl describe node';
  }

  /** False if the line is no row of the table. */
  #addRow(text: string, line: Line): boolean {
    const { node, status, age = '', address = null } = tableRow.exec(text)?.groups ?? {};
    if (!node) return false;
    const ageMs = line.cut && text.endsWith(age) ? null : parseGoDuration(age);
    if (this.#rows.size < maxNodes)
      this.#rows.set(node, { ready: status === 'Ready', ageMs, address, cite: cite(line) });
    return true;
  }

  /** Null unless the line shows that a node is being described. */
  #describedFrom(text: string, line: Line): { block: Block; node: DescribedNode } | null {
    const { block } = line;
    const named = this.#named?.block === block ? this.#named.name : undefined;
    if (!(named && text.startsWith('Roles:')) && !isConditionRow(text)) return null;
    // `grep -A Conditions` leaves the rows without the name, which the command may still give.
    const asked = /describe\s+no(?:des?)?[\s/]+(?<name>\w[\w.-]*)/.exec(block.command ?? '')?.groups?.name;
    return { block, node: new DescribedNode(named ?? asked ?? block.file, cite(line)) };
  }

  document(document: KubeDocument): Claim {
    const { kind, object } = document;
    const node = kind === 'Node' ? nodeSchema.safeParse(object).data : undefined;
    // Without conditions it is a manifest, or was cut short.
    if (node?.status.conditions.some(({ type }) => type === 'Ready')) {
      this.#keep(node, { ...statusOf(node), cite: cite(document) });
      return 'Kubernetes nodes';
    }
    const lease = kind === 'Lease' ? leaseSchema.safeParse(object).data : undefined;
    if (lease?.metadata.namespace === 'kube-node-lease' && this.#leases.size < maxNodes) {
      this.#leases.set(lease.metadata.name, lease.spec.renewTime);
      this.#lastAt = highest([this.#lastAt, lease.spec.renewTime]);
      return 'node leases';
    }
    const pod = kind === 'Pod' ? podSchema.safeParse(object).data : undefined;
    if (!pod?.spec.nodeName) return undefined;
    if (this.#pods.length < maxPods) this.#pods.push(pod);
    return this.#objects.has(pod.spec.nodeName) ? 'pods of a node' : undefined;
  }

  lastAt(): number | null {
    this.#close();
    return this.#lastAt;
  }

  /** They tie names to addresses for what other files say about the masters. */
  sightings(): Sighting[] {
    this.#close();
    const nodes = [...this.#rows, ...this.#objects];
    return nodes.flatMap(([hostName, { address }]) => (address ? [{ hostName, address }] : []));
  }

  finish({ now }: Ending): Observation[] {
    this.#close();
    const rows = [...this.#rows].map(([name, row]) => [name, statusOfRow(name, row, now)] as const);
    const nodes = [...new Map([...rows, ...this.#objects]).values()];
    const listed = nodes
      .filter(({ ready, diskPressure }) => ready !== 'True' || diskPressure)
      .map((node) => ({
        ...node,
        leaseRenewedAt: node.leaseRenewedAt ?? this.#leases.get(node.name) ?? null,
      }));
    const source = (listed[0] ?? nodes[0])?.cite;
    if (!source) return [];
    const stamp = { from: now, to: now, source };
    const notReady = listed.filter(({ ready }) => ready !== 'True').length;
    const value = { total: nodes.length, notReady, joining: 0, conditionsRead: this.#objects.size, listed };
    // Some of a node's pods must not pass for all of them.
    const podsByNode = groupBy(this.#pods.length < maxPods ? this.#pods : [], ({ spec }) => spec.nodeName);
    return [
      { kind: 'nodes', subject: 'cluster', ...stamp, value },
      ...listed.flatMap((node): Observation[] => {
        const pods = podsByNode.get(node.name);
        return pods
          ? [{ kind: 'node-pods', subject: node.name, ...stamp, value: podGroups(pods, node) }]
          : [];
      }),
    ];
  }

  #close(): void {
    if (!this.#described) return;
    const { node } = this.#described;
    const status = node.status();
    if (status) this.#keep(node.node, status);
    this.#described = null;
    this.#named = null;
  }

  #keep({ status: { conditions } }: KubeNode, status: NodeStatus): void {
    if (this.#objects.size < maxNodes) this.#objects.set(status.name, status);
    const heartbeats = conditions.map((it) => it.lastHeartbeatTime);
    this.#lastAt = highest([this.#lastAt, status.since, status.leaseRenewedAt, ...heartbeats]);
  }
}

function statusOfRow(name: string, { ready, ageMs, address, cite: where }: Row, now: number): NodeStatus {
  const createdAt = ageMs === null ? null : Math.max(0, now - ageMs);
  const bare = statusOf(nodeSchema.parse({ metadata: { name } }));
  return { ...bare, address, createdAt, ready: ready ? 'True' : 'NotReady', taints: null, cite: where };
}

export const kubectlNodesReader: Reader = {
  understands: '`kubectl get nodes` (also as JSON or YAML) and `kubectl describe node`',
  start: () => new NodesReading(),
};
