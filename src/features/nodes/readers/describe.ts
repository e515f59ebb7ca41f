import type { NodeStatus } from '../observations.ts';
import { parseTime } from '../../../parse/times.ts';
import { statusOf } from './objects.ts';
import type { KubeNode } from './objects.ts';

const date = String.raw`\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d [+-]\d{4}`;
const conditionRow = new RegExp(
  String.raw`^(?<type>\w+)\s+(?<status>True|False|Unknown)\s+(?<heartbeat>${date})\s+(?<transition>${date})(?:\s+\S+(?:\s+(?<message>.*))?)?$`,
);
const wholeDate = new RegExp(`^${date}$`);

function timeOf(text: string): number | null {
  const at = wholeDate.test(text) ? Date.parse(text) : parseTime(text);
  return at !== null && at > 0 ? at : null;
}

/** One node of `kubectl describe node`, line by line. It goes by keys, since a paste may have lost its indents. */
export class DescribedNode {
  readonly node: KubeNode;
  leaseRenewedAt: number | null = null;
  #cite: string;
  #taintsShown = false;
  #inTaints = false;

  constructor(name: string, cite: string) {
    this.node = {
      metadata: { name, creationTimestamp: null },
      spec: { taints: [] },
      status: { conditions: [], addresses: [] },
    };
    this.#cite = cite;
  }

  /** `text` is trimmed, and whole unless `cut`. */
  add(text: string, cut: boolean, cite: string): void {
    const row = conditionRow.exec(text)?.groups;
    if (row) this.#addCondition(row, cite);
    else if (!cut) this.#addField(text);
  }

  #addCondition(row: Record<string, string | undefined>, cite: string): void {
    const { type = '', status = '', heartbeat = '', transition = '', message } = row;
    const times = { lastHeartbeatTime: timeOf(heartbeat), lastTransitionTime: timeOf(transition) };
    const { conditions } = this.node.status;
    if (conditions.length < 50) conditions.push({ type, status, message, ...times });
    if (type === 'Ready') this.#cite = cite;
  }

  #addField(text: string): void {
    const { key, value = text } = /^(?<key>\w+):(?:\s+(?<value>.*))?$/.exec(text)?.groups ?? {};
    if (key) this.#inTaints = key === 'Taints';
    if (key === 'CreationTimestamp') this.node.metadata.creationTimestamp = timeOf(value);
    if (key === 'RenewTime') this.leaseRenewedAt = timeOf(value);
    if (key === 'InternalIP') this.node.status.addresses = [{ type: key, address: value }];
    // The line after the taints shows that none of them was cut off.
    if (key === 'Unschedulable') this.#taintsShown = true;
    if (!this.#inTaints) return;
    const taint = /^(?<key>[\w./-]+)(?:=(?<value>[\w.-]*))?:NoExecute$/.exec(value)?.groups;
    if (taint?.key)
      this.node.spec.taints.push({
        key: taint.key,
        value: taint.value,
        effect: 'NoExecute',
        timeAdded: null,
      });
  }

  /** Null unless the text got as far as the Ready condition. */
  status(): NodeStatus | null {
    if (!this.node.status.conditions.some(({ type }) => type === 'Ready')) return null;
    const status = statusOf(this.node);
    const taints = this.#taintsShown ? status.taints : null;
    return { ...status, taints, leaseRenewedAt: this.leaseRenewedAt, cite: this.#cite };
  }
}

export function isConditionRow(text: string): boolean {
  return conditionRow.test(text);
}
