import { duration, iso, list } from '../../../core/format.ts';
import { quoted } from '../../../core/log-signs.ts';
import type { NodeCase } from './cases.ts';
import { runs, signOf } from './causes/cause.ts';
import type { Cause, Setting } from './causes/cause.ts';
import { pingLine } from './causes/network.ts';
import { clockTime } from './eviction.ts';
import type { Eviction } from './eviction.ts';

/** The symptom, with the eviction clock. Without a cause, it also holds what was looked at in vain. */
export function notReady(
  node: NodeCase,
  cause: Cause | undefined,
  eviction: Eviction | null,
  { past, now }: Setting,
): Cause {
  const { name, status, host, hostMissing } = node;
  const age = (at: number): string => (past ? `at ${iso(at)}` : `${duration(now - at)} ago`);
  const silent = status?.ready === 'Unknown';
  const what = !status
    ? `The kubelet on ${name} fails to start`
    : silent
      ? `${name} is NotReady: its kubelet is silent`
      : `${name} is NotReady`;
  const clock =
    eviction?.clock === 'running' && eviction.nextAt
      ? `; pods are evicted from ${clockTime(eviction.nextAt)}`
      : '';
  const kubelet = runs(node, 'kubelet', 'k3s');
  const stateful =
    eviction?.pods?.filter(({ kind }) => kind === 'StatefulSet').map((it) => `${it.namespace}/${it.name}`) ??
    [];
  const where = status?.cite ? `${status.cite}: ` : '';
  return {
    id: 'node-not-ready',
    proof: 'indirect',
    summary: `${what}${clock}.`,
    evidence: [
      status?.ready === 'NotReady'
        ? `${where}NotReady, which is how a table prints both False and Unknown.`
        : status &&
          `${where}Ready turned ${status.ready}${status.since === null ? '' : ` ${age(status.since)}`}: ${status.message ?? 'no message'}`,
      status?.leaseRenewedAt ? `Its lease was last renewed ${age(status.leaseRenewedAt)}.` : null,
      ...(cause ? [] : quoted(signOf(node, ['kubelet-failed']))),
      !cause &&
        kubelet !== undefined &&
        (kubelet ? 'A kubelet process is running.' : 'No kubelet process is running.'),
      !cause && hostMissing && `The host could not be inspected: ${hostMissing.detail}.`,
      !cause && pingLine(node),
      !cause &&
        silent &&
        !host &&
        'Swap, a wrong or expired certificate, a broken runtime and a lost network all look the same from the API server.',
      eviction?.because,
      silent &&
        stateful.length > 0 &&
        `StatefulSet pods do not move by themselves, even once evicted: ${list([...new Set(stateful)].slice(0, 5))}.`,
    ],
    next: cause?.next ?? nextWithoutCause(node, past),
  };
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
