// "Is it healthy?" is answered from outcomes alone, so a fault that no rule knows is never "OK".

/** The request path, then what depends on it, and last planeprobe's own accesses. */
export type Hop =
  | 'client'
  | 'balancer'
  | 'apiserver'
  | 'etcd'
  | 'hosts'
  | 'controllers'
  | 'nodes'
  | 'provisioning'
  | 'probes';

/** The hops of a request, in its order. Each waits for those after it. */
export const way = ['client', 'balancer', 'apiserver', 'etcd', 'hosts'] as const satisfies Hop[];

/** How one thing that users depend on behaved. What is not configured has no outcome. */
export interface Outcome {
  part: Hop;
  subject: string;
  /** `unknown`: it should have been measured and was not, which is never "OK". */
  state: 'ok' | 'slow' | 'failing' | 'unknown';
  /** The usual time that it took, if it was timed. */
  ms: number | null;
  /** The figure that it comes from, if it is one. */
  figure?: string;
  /** From files: when it was last seen, if they go on for long without it. */
  ended?: string;
  /** A clause that can stand in the headline, such as "reads of etcd on master-2 take 400 ms". */
  detail: string;
}

export interface Health {
  outcomes: Outcome[];
  /** Whether the control plane is slow now, and through which masters. Null when nothing measured it. */
  slow: boolean | null;
  slowThrough: string[];
}

export function isBad({ state }: Outcome): boolean {
  return state === 'slow' || state === 'failing';
}

export function healthOf(outcomes: Outcome[]): Health {
  const slow = outcomes.filter(({ state }) => state === 'slow');
  const timed = outcomes.some(({ ms }) => ms !== null);
  return {
    slow: timed || slow.length > 0 ? slow.length > 0 : null,
    slowThrough: [...new Set(slow.map(({ subject }) => subject))],
    outcomes,
  };
}
