import { Readable } from 'node:stream';
import type { Kind, Missing, Observation, Value } from '../../../src/core/observation.ts';
import type { ClusterReport } from '../../../src/core/report.ts';
import { emptyTopology } from '../../../src/core/topology.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { defaultThresholds } from '../../../src/features/features.ts';
import type { NodeStatus } from '../../../src/features/nodes/observations.ts';
import { nodeSchema, statusOf } from '../../../src/features/nodes/readers/objects.ts';
import { observe } from '../../../src/sources/files/observe.ts';
import { nodeObject, type NodeShape } from '../../support/node-objects.ts';

export const now = Date.UTC(2026, 11, 25, 12);
export const ago = (seconds: number) => now - seconds * 1000;

/** `analyze`, on files given by name and content. */
export async function analyzed(files: Record<string, string | Buffer>, clock = now): Promise<ClusterReport> {
  const sources = Object.entries(files).map(([name, text]) => ({
    name,
    size: null,
    open: () => Readable.from([Buffer.from(text)]),
  }));
  return diagnose((await observe({ sources, clock })).input);
}

/** Each node finding as `id subject role`. */
export const said = ({ findings }: ClusterReport) =>
  findings.filter(({ area }) => area === 'nodes').map(({ id, subject, role }) => `${id} ${subject} ${role}`);

export const finding = ({ findings }: ClusterReport, id: string) => findings.find((it) => it.id === id)!;
export const evidenceOf = (report: ClusterReport, id: string) => finding(report, id).evidence.join('\n');

export function klog(secondsAgo: number, text: string, caller = 'kubelet.go:100'): string {
  const [, month, day, time] = /-(\d\d)-(\d\d)T(.*)Z/.exec(new Date(ago(secondsAgo)).toISOString())!;
  return `E${month}${day} ${time}000     812 ${caller}] ${text}\n`;
}

export const logfmt = (secondsAgo: number, rest: string) =>
  `time="${new Date(ago(secondsAgo)).toISOString()}" level=warning ${rest}\n`;

export function status(name: string, shape: NodeShape = {}, more: Partial<NodeStatus> = {}): NodeStatus {
  return { ...statusOf(nodeSchema.parse(nodeObject(name, shape))), ...more };
}

const live = { from: now, to: now, source: 'nodes', expiresAt: now + 60_000 };

export const seen = <K extends Kind>(kind: K, subject: string, value: Value<K>) =>
  ({ kind, subject, value, ...live }) as Observation;

export const unseen = (kind: Kind, subject: string, reason: Missing['reason']) =>
  ({ kind, subject, missing: { reason, detail: reason }, ...live }) as Observation;

export function census(listed: NodeStatus[], total = 10): Observation {
  const notReady = listed.filter(({ ready }) => ready !== 'True').length;
  return seen('nodes', 'cluster', { total, notReady, joining: 0, conditionsRead: total, listed });
}

export function diagnosed(
  observations: Observation[],
  topology = emptyTopology('prod', 'live'),
): ClusterReport {
  return diagnose({ topology, observations, previous: [], now, thresholds: defaultThresholds });
}
