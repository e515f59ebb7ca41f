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
  host: Value<'node-host'> | undefined;
  /** Why the host could not be looked at. */
  hostMissing: Missing | undefined;
  certificates: Value<'node-certificates'> | undefined;
  log: Value<'node-log'> | undefined;
  /** The signs in `log` that belong to the present trouble. */
  signs: Sign[];
  /** The file of a log that names no node and was taken to be this one's. */
  assumedLog: string | null;
  ping: Value<'node-ping'> | undefined;
  pods: Observed<'node-pods'> | undefined;
}

/** More than this are counted, and reported together. */
const maxCases = 20;
/** The kubelet's last words can come this long before its last heartbeat is missed. */
const beforeOutageMs = 120_000;

function shortName(name: string): string {
  return /^[\d.]+$/.test(name) ? name : name.toLowerCase().replace(/\..*/, '');
}

export function nodeCases(evidence: Evidence, limits: Thresholds): NodeCase[] {
  const listed = evidence.value('nodes', 'cluster')?.listed ?? [];
  // Only files give observations that never expire. Live, a log counts only while its node is listed.
  const fileLogs = new Set(evidence.each('node-log').filter(({ expiresAt }) => expiresAt === undefined));
  const states = new Map(listed.map((node) => [node, stateOf(node, evidence.now, limits)]));
  const lost = listed.filter((node) => isLost(states.get(node) ?? null) || node.ready === 'NotReady');
  const onlyLog = fileLogs.size === 1 && lost.length === 1 ? [...fileLogs][0] : undefined;

  const known = [...new Set([...lost, ...listed])].slice(0, maxCases).map((status): NodeCase => {
    // What was seen before the node last changed is about another episode.
    const look = <K extends Kind>(kind: K): Observed<K> | undefined => {
      const item = evidence.latest(kind, status.name);
      return item && item.to >= episodeSeenAt(evidence, status) ? item : undefined;
    };
    const alike = [...fileLogs].find(
      (item) => item.value?.named && shortName(item.subject) === shortName(status.name),
    );
    const assumed = status === lost[0] && onlyLog?.value?.named === false ? onlyLog : undefined;
    const log = look('node-log') ?? alike ?? assumed;
    const fromFile = log !== undefined && fileLogs.delete(log);
    const began = Math.min(status.since ?? 0, status.leaseRenewedAt ?? Infinity) - beforeOutageMs;
    const isRecent = (sign: Sign): boolean =>
      fromFile || sign.log === 'runtime' || (sign.lastAt ?? began) >= began;
    return {
      name: status.name,
      status,
      state: states.get(status) ?? null,
      host: look('node-host')?.value,
      hostMissing: look('node-host')?.missing,
      certificates: look('node-certificates')?.value,
      log: log?.value,
      signs: log?.value?.signs.filter((sign) => !sign.ended && isRecent(sign)) ?? [],
      assumedLog: assumed?.subject ?? null,
      ping: look('node-ping')?.value,
      pods: look('node-pods'),
    };
  });

  const logsAlone = [...fileLogs].map(({ subject: name, value: log }): NodeCase => {
    const signs = log?.signs.filter(({ ended }) => !ended) ?? [];
    const unseen = {
      host: undefined,
      hostMissing: undefined,
      certificates: undefined,
      ping: undefined,
      pods: undefined,
    };
    return { name, status: null, state: null, log, signs, assumedLog: null, ...unseen };
  });
  return [...known, ...logsAlone];
}

/** The node's own clock stamps its conditions, and may be ahead of planeprobe's. */
function episodeSeenAt(evidence: Evidence, status: NodeStatus): number {
  return Math.min(status.since ?? 0, evidence.latest('nodes', 'cluster')?.from ?? 0);
}
