import type { Thresholds } from '../../../core/thresholds.ts';
import type { NodeStatus } from '../observations.ts';
import { isOutageTaint } from './tolerations.ts';

/**
 * - `silent`: Ready is Unknown.
 * - `not-ready`: Ready is False, or a table said NotReady.
 * - `starting`: not Ready yet, in the way of any node that joins or boots.
 * - `recovered`: Ready again after an outage.
 */
export type NodeState = 'silent' | 'not-ready' | 'starting' | 'disk-pressure' | 'recovered' | 'ready';

const kubeletStarting =
  /may not have completed yet|has yet to be successful|CSINode is not yet initialized|missing node capacity/i;
const networkStarting = /network not ready|network state unknown/i;
const neverAtStart = /runtime is down|was last seen active|shutting down/i;

/** Conditions that change together can be stamped this far apart. */
const togetherMs = 1000;
/** A node that comes back has pods, and its taint may be about to evict them. */
const returnMs = 30_000;

export function stateOf(node: NodeStatus, now: number, limits: Thresholds): NodeState {
  if (node.ready !== 'True') {
    if (isStarting(node, now, limits)) return 'starting';
    return node.ready === 'Unknown' ? 'silent' : 'not-ready';
  }
  if (node.diskPressure) return 'disk-pressure';
  const { since, createdAt, reportingSince, downSince } = node;
  if (since === null || now - since > limits.nodeRecentMinutes * 60_000) return 'ready';
  // Becoming Ready for the first time is no recovery, however long it took.
  const wasSilent = reportingSince !== null && createdAt !== null && reportingSince - createdAt > 20_000;
  const silenceJustEnded = wasSilent && now - reportingSince <= limits.nodeRecentMinutes * 60_000;
  const longJoined = createdAt !== null && since - createdAt > limits.nodeRecentMinutes * 60_000;
  return downSince !== null || silenceJustEnded || longJoined ? 'recovered' : 'ready';
}

export function isLost(state: NodeState | null): boolean {
  return state === 'silent' || state === 'not-ready';
}

/** It was in the cluster before `since`, and so is not joining. */
function isReturning({ createdAt, taints }: NodeStatus, since: number, limits: Thresholds): boolean {
  const isOld = createdAt !== null && since - createdAt > limits.nodeStartSeconds * 1000;
  return (
    isOld || (taints ?? []).some((it) => isOutageTaint(it) && since - (it.addedAt ?? since) > togetherMs)
  );
}

function isStarting(node: NodeStatus, now: number, limits: Thresholds): boolean {
  const { ready, since, createdAt, reportingSince } = node;
  const message = node.message ?? '';
  const isFresh = (at: number | null): boolean => at !== null && now - at < limits.nodeStartSeconds * 1000;
  if (ready === 'NotReady' || since === null || /never posted/.test(message)) return isFresh(createdAt);
  if (ready === 'Unknown' || !isFresh(since) || neverAtStart.test(message)) return false;
  if (isReturning(node, since, limits) && now - since >= returnMs) return false;
  if (kubeletStarting.test(message)) return true;
  // A node that lost its CNI while its kubelet was reporting had been Ready, and is not waiting for one.
  const began = reportingSince ?? createdAt;
  return networkStarting.test(message) && began !== null && since - began <= togetherMs;
}
