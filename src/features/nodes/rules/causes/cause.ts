import type { LogName, SignName } from '../../patterns.ts';
import type { Sign } from '../../../../core/log-signs.ts';
import type { Detection } from '../../../../core/rule.ts';
import type { Thresholds } from '../../../../core/thresholds.ts';
import type { NodeStatus } from '../../observations.ts';
import type { NodeCase } from '../cases.ts';

export interface Context {
  past: boolean;
  now: number;
  limits: Thresholds;
  /** The API servers or etcd are unhealthy, or most nodes are lost, so a failed heartbeat says little about a node. */
  sharedTrouble: boolean;
}

export type Cause = Pick<Detection, 'id' | 'proof' | 'summary' | 'evidence' | 'next'>;

export type CauseFinder = (node: NodeCase, context: Context) => Cause | undefined;

export function signOf(
  { signs }: Pick<NodeCase, 'signs'>,
  names: SignName[],
  log?: LogName,
): Sign | undefined {
  return names.flatMap((name) => signs.filter((sign) => sign.name === name && (!log || sign.log === log)))[0];
}

/** A line of evidence, after the place in a file where the node's status stands. */
export function fromStatus({ cite }: NodeStatus, text: string): string {
  return cite ? `${cite}: ${text}` : text;
}

/** The Ready condition's message as evidence, if it matches. */
export function condition({ status }: NodeCase, pattern: RegExp): string | undefined {
  if (status?.ready !== 'False' || !pattern.test(status.message ?? '')) return undefined;
  return fromStatus(status, `Ready is False: ${status.message ?? ''}`);
}

/** A kubelet that reports has started and is accepted. In files, the log may be the newer of the two. */
export function isReporting({ status }: NodeCase, { past }: Context): boolean {
  return !past && status?.ready !== 'Unknown';
}

export function runs({ host }: NodeCase, ...programs: string[]): boolean | undefined {
  return host?.processes?.some((name) => programs.some((program) => name.startsWith(program)));
}
