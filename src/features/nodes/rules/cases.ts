import type { Evidence } from '../../../core/evidence.ts';
import type { Sign } from '../../../core/log-signs.ts';
import type { Kind, Missing, Observed, Value } from '../../../core/observation.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import type { NodeStatus } from '../observations.ts';
import { isLost, stateOf } from './state.ts';
import type { NodeState } from './state.ts';

/** All that is known of one node. From files, there may be only a status or only a log. */
export interface NodeCase {
  name: string;
  status: NodeStatus | null;
  state: NodeState | null;
  host?: Value<'node-host'> | undefined;
  /** Why the host could not be inspected. */
  hostMissing?: Missing | undefined;
  certificates?: Value<'node-certificates'> | undefined;
  log: Value<'node-log'> | undefined;
  /** The signs in `log` that belong to the present trouble. */
  signs: Sign[];
  /** The file of a log that names no node and was taken to be this one's. */
  assumedLog?: string | undefined;
  ping?: Value<'node-ping'> | undefined;
  pods?: Value<'node-pods'> | undefined;
}

type Log = Observed<'node-log'>;

/** More than this are counted, and reported together. */
const maxCases = 20;
/** The kubelet's last log lines can come this long before its last heartbeat is missed. */
const beforeOutageMs = 120_000;

function shortName(name: string): string {
  return /^[\d.]+$/.test(name) ? name : name.toLowerCase().replace(/\..*/, '');
}

/** What was seen before the node last changed is about another outage. */
function inspected<K extends Kind>(evidence: Evidence, status: NodeStatus, kind: K): Observed<K> | undefined {
  // The node's own clock stamps its conditions, and may be ahead of planeprobe's.
  const changedAt = Math.min(status.since ?? 0, evidence.latest('nodes', 'cluster')?.from ?? 0);
  const item = evidence.latest(kind, status.name);
  return item && item.to >= changedAt ? item : undefined;
}

/** Only files give observations that never expire. */
function isFromFile({ expiresAt }: Log): boolean {
  return expiresAt === undefined;
}

function presentSigns(log: Log | undefined, status?: NodeStatus): Sign[] {
  const open = log?.value?.signs.filter(({ ended }) => !ended) ?? [];
  if (!log || !status || isFromFile(log)) return open;
  const began = Math.min(status.since ?? 0, status.leaseRenewedAt ?? Infinity) - beforeOutageMs;
  return open.filter((sign) => sign.log === 'runtime' || (sign.lastAt ?? began) >= began);
}

export function nodeCases(evidence: Evidence, limits: Thresholds): NodeCase[] {
  const listed = evidence.value('nodes', 'cluster')?.listed ?? [];
  const state = (node: NodeStatus): NodeState => stateOf(node, evidence.now, limits);
  const lost = listed.filter((node) => isLost(state(node)) || node.ready === 'NotReady');
  // Live, a log counts only while its node is listed.
  const unmatched = new Set(evidence.each('node-log').filter(isFromFile));
  const [onlyLog] = unmatched.size === 1 && lost.length === 1 ? unmatched : [];

  const withStatus = [...new Set([...lost, ...listed])].slice(0, maxCases).map((status): NodeCase => {
    const sameName = [...unmatched].find(
      (item) => item.value?.named && shortName(item.subject) === shortName(status.name),
    );
    const assumed = status === lost[0] && onlyLog?.value?.named === false ? onlyLog : undefined;
    const log = inspected(evidence, status, 'node-log') ?? sameName ?? assumed;
    if (log) unmatched.delete(log);
    const { value: host, missing: hostMissing } = inspected(evidence, status, 'node-host') ?? {};
    return {
      name: status.name,
      status,
      state: state(status),
      host,
      hostMissing,
      certificates: inspected(evidence, status, 'node-certificates')?.value,
      log: log?.value,
      signs: presentSigns(log, status),
      assumedLog: assumed?.subject,
      ping: inspected(evidence, status, 'node-ping')?.value,
      pods: inspected(evidence, status, 'node-pods')?.value,
    };
  });

  const logsAlone = [...unmatched].map((log): NodeCase => ({
    name: log.subject,
    status: null,
    state: null,
    log: log.value,
    signs: presentSigns(log),
  }));
  return [...withStatus, ...logsAlone];
}
