import { duration, iso, list } from '../../../core/format.ts';
import { quoted } from '../../../core/log-signs.ts';
import type { NodeStatus } from '../observations.ts';
import type { NodeCase } from './cases.ts';
import { fromStatus, runs, signOf } from './causes/cause.ts';
import type { Cause, Context } from './causes/cause.ts';
import { pingLine } from './causes/network.ts';
import { clockTime } from './eviction.ts';
import type { Eviction } from './eviction.ts';

/** The symptom, with the eviction clock. Without a cause, it also says what was checked. */
export function notReady(
  node: NodeCase,
  cause: Cause | undefined,
  eviction: Eviction | null,
  context: Context,
): Cause {
  const { status } = node;
  const evictsAt = eviction?.clock === 'running' && eviction.nextAt;
  return {
    id: 'node-not-ready',
    proof: 'indirect',
    summary: evictsAt
      ? `${symptomOf(node)}; pods are evicted from ${clockTime(evictsAt)}.`
      : `${symptomOf(node)}.`,
    evidence: [
      ...(status ? statusEvidence(status, context) : []),
      ...(cause ? [] : whatWasChecked(node)),
      eviction?.because,
      status?.ready === 'Unknown' && statefulSetWarning(eviction),
    ],
    next: cause?.next ?? nextWithoutCause(node, context.past),
  };
}

function symptomOf({ name, status }: NodeCase): string {
  if (!status) return `The kubelet on ${name} fails to start`;
  return status.ready === 'Unknown' ? `${name} is NotReady: its kubelet is silent` : `${name} is NotReady`;
}

function statusEvidence(status: NodeStatus, { past, now }: Context): Cause['evidence'] {
  const { ready, since, message, leaseRenewedAt } = status;
  const age = (at: number): string => (past ? `at ${iso(at)}` : `${duration(now - at)} ago`);
  const turned = since === null ? ready : `${ready} ${age(since)}`;
  const readiness =
    ready === 'NotReady'
      ? 'NotReady, which is how a table prints both False and Unknown.'
      : `Ready turned ${turned}: ${message ?? 'no message'}`;
  return [
    fromStatus(status, readiness),
    leaseRenewedAt ? `Its lease was last renewed ${age(leaseRenewedAt)}.` : null,
  ];
}

function whatWasChecked(node: NodeCase): Cause['evidence'] {
  const { status, host, hostMissing } = node;
  const kubeletRuns = runs(node, 'kubelet', 'k3s');
  return [
    ...quoted(signOf(node, ['kubelet-failed'])),
    kubeletRuns === true && 'A kubelet process is running.',
    kubeletRuns === false && 'No kubelet process is running.',
    hostMissing && `The host could not be inspected: ${hostMissing.detail}.`,
    pingLine(node),
    status?.ready === 'Unknown' &&
      !host &&
      'Swap, a wrong or expired certificate, a broken runtime and a lost network all look the same from the API server.',
  ];
}

function statefulSetWarning(eviction: Eviction | null): string | undefined {
  const stateful = (eviction?.pods ?? []).filter(({ kind }) => kind === 'StatefulSet');
  const names = [...new Set(stateful.map(({ namespace, name }) => `${namespace}/${name}`))];
  if (names.length === 0) return undefined;
  return `StatefulSet pods do not move by themselves, even once evicted: ${list(names.slice(0, 5))}.`;
}

function nextWithoutCause({ status, host, hostMissing, log }: NodeCase, past: boolean): string {
  if (!status) return 'Fix what that line names, and restart the kubelet.';
  if (status.ready === 'NotReady' && !log)
    return "Add `kubectl get node NODE -o yaml` and the node's kubelet and containerd logs, and analyze again.";
  const read =
    'Read `journalctl -u kubelet -u containerd -b` on the node before any reboot or rejoin, which erases the evidence';
  if (past) return `${read}, and analyze it.`;
  return host || hostMissing
    ? `${read}.`
    : `${read}. With SSH access, planeprobe looks there itself, a few nodes each round.`;
}
