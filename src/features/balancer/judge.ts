// The judgement of a route, which the outcomes and the rules share.
import { subjectsOf } from '../../core/collections.ts';
import { onStalledHost } from '../../core/facts.ts';
import type { Facts } from '../../core/facts.ts';
import { millis } from '../../core/format.ts';
import type { Measurements } from '../../core/rule.ts';
import type { RouteFacts } from './measure.ts';

export function balancerOf({ round }: Measurements): RouteFacts | undefined {
  return round.routes.find(({ to, connections }) => to === 'balancer' && connections > 0);
}

/** The API servers that are ready at their own addresses. */
export function readyServers({ round }: Measurements): string[] {
  return round.apiServers.filter(({ state }) => state === 'up').map(({ subject }) => subject);
}

/** One failure is a hiccup, as when a balancer reloads. */
export function isFailing({ failed }: RouteFacts): boolean {
  return failed >= 2;
}

export function isSlow({ slow, connections, to }: RouteFacts): boolean {
  // Through a balancer, a small share may be all that one backend gets.
  return slow >= 3 && slow * (to === 'balancer' ? 8 : 2) >= connections;
}

/** The routes that lost packets in the window and still stall, with the counts of the window. */
export function lossyRoutes({ round, window }: Measurements): RouteFacts[] {
  return window.routes.filter(
    ({ address, lost, connections }) =>
      lost >= 2 &&
      lost * 50 >= connections &&
      round.routes.some((now) => now.address === address && now.lost > 0),
  );
}

/** A wrong CA or login fails on every route alike, and says nothing of the balancer. */
export function hasWrongCredentials(
  measurements: Measurements,
  { failure, failed, connections }: RouteFacts,
): boolean {
  return failure?.reason === 'tls' && failed === connections && readyServers(measurements).length === 0;
}

/** While TLS fails for some connections through the balancer, the servers that none of the others reached. */
export function distrustedServers({ routes, apiServers }: Pick<Facts, 'routes' | 'apiServers'>): string[] {
  const balancer = routes.find(({ to }) => to === 'balancer');
  if (!balancer || !isFailing(balancer) || balancer.failure?.reason !== 'tls') return [];
  const reached = subjectsOf(balancer.backends);
  return reached.length > 0 ? subjectsOf(apiServers).filter((subject) => !reached.includes(subject)) : [];
}

/** The servers that are slow at their own addresses too. */
export function slowServers({ round }: Measurements): string[] {
  // One on a stalled host answers a few connections in time, and leaves the next ones waiting.
  const starved = round.apiServers.filter((server) => onStalledHost(round, server));
  const slowToConnect = round.routes.filter(
    ({ to, slow, lost, connections }) =>
      to === 'apiserver' && (lost > 0 || (slow > 0 && slow * 12 >= connections)),
  );
  return [...new Set([...slowToConnect, ...starved].map(({ subject }) => subject))];
}

/** What stops kubectl before it has sent anything to the cluster. */
export function clientTrouble({
  round,
  limits,
}: Measurements): { state: 'slow' | 'failing'; detail: string } | undefined {
  const route = round.routes.find(({ kubeconfig }) => kubeconfig);
  if (!route) return undefined;
  const { address, notStarted, notStartedBecause, phaseMs } = route;
  if (notStarted >= 2)
    return {
      state: 'failing',
      detail: `DNS or the proxy stops connections to ${address}: ${notStartedBecause ?? ''}`,
    };
  const dnsMs = phaseMs.dns ?? 0;
  return dnsMs >= limits.slowApiReadMs && route.connections >= 3
    ? { state: 'slow', detail: `the DNS look-up for ${address} takes ${millis(dnsMs)}` }
    : undefined;
}
