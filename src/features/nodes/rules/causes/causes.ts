import type { NodeCase } from '../cases.ts';
import type { Cause, CauseFinder, Context } from './cause.ts';
import { certificateWrong } from './certificate.ts';
import {
  cgroupConfigsDiffer,
  cgroupMismatch,
  cniMissing,
  kubeletFails,
  kubeletStopped,
  swapOn,
} from './kubelet.ts';
import { apiUnreachable, hostGone } from './network.ts';
import { criUnavailable, inotifyExhausted, plegStuck, runtimeConfigInvalid } from './runtime.ts';

/** Deepest first: a broken runtime also stops PLEG and hides the CNI, never the other way round. */
const finders: readonly CauseFinder[] = [
  hostGone,
  kubeletStopped,
  runtimeConfigInvalid,
  inotifyExhausted,
  swapOn,
  certificateWrong,
  cgroupMismatch,
  criUnavailable,
  kubeletFails,
  plegStuck,
  apiUnreachable,
  cniMissing,
  cgroupConfigsDiffer,
];

/** The one thing to fix first: the deepest that is proven, else the deepest that is suspected. */
export function causeOf(node: NodeCase, context: Context): Cause | undefined {
  const found = finders.flatMap((finder) => finder(node, context) ?? []);
  const [first] = found;
  // What follows a runtime that is down is its consequence, however well proven.
  if (first?.id === 'node-cri-unavailable') return first;
  return (
    found.find(({ proof }) => proof === 'confirmed') ??
    found.find(({ proof }) => proof === 'unconfirmed') ??
    first
  );
}
