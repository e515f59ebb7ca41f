import type { Outcome } from '../../core/health.ts';
import type { Measurements } from '../../core/rule.ts';
import { clientTrouble, isFailing, isOwnMistake, isSlow, lossyRoutes, readyServers } from './judge.ts';
import type { RouteFacts } from './measure.ts';
import { failingPhrase, lossPhrase, routePhrase, slowPhrase } from './phrases.ts';

function outcomeOf(measurements: Measurements, route: RouteFacts): Outcome[] {
  const { to: part, subject, address, connections, failed } = route;
  const is = (state: Outcome['state'], ms: number | null, detail: string): Outcome[] => [
    { part, subject, state, ms, detail },
  ];
  const lossy = lossyRoutes(measurements).find((it) => it.address === address);
  if (lossy) return is('slow', lossy.maxMs, lossPhrase(lossy));
  if (part === 'etcd' || connections === 0) return [];
  if (part === 'apiserver') {
    // A server that is down has its outcome already, and a firewall may admit only the balancer.
    const serves = readyServers(measurements).includes(subject) || (route.kubeconfig && failed < connections);
    if (isFailing(route)) return serves ? is('failing', null, failingPhrase(route)) : [];
    return isSlow(route) ? is('slow', route.slowMs, slowPhrase(route)) : [];
  }
  if (isOwnMistake(measurements, route) || (failed === connections && !isFailing(route)))
    return is('unknown', null, `The balancer could not be asked: ${route.failure?.detail ?? ''}`);
  if (isFailing(route)) return is('failing', null, failingPhrase(route));
  return isSlow(route)
    ? is('slow', route.slowMs, slowPhrase(route))
    : is('ok', route.p50Ms, routePhrase(route));
}

export function routeOutcomes(measurements: Measurements): Outcome[] {
  const { routes } = measurements.round;
  const own = routes.find(({ kubeconfig }) => kubeconfig);
  const { evidence } = measurements;
  const missing =
    evidence.latest('new-connections', 'cluster')?.missing ??
    evidence.latest('probe', 'planeprobe', 'new-connections')?.missing;
  if (missing) {
    const detail = `New connections could not be tried: ${missing.detail}`;
    return [{ part: 'client', subject: 'planeprobe', state: 'unknown', ms: null, detail }];
  }
  const client = clientTrouble(measurements) ?? {
    state: 'ok',
    detail: `kubectl goes to ${own?.address ?? ''}`,
  };
  return [
    ...(own ? [{ part: 'client', subject: 'planeprobe', ms: own.phaseMs.dns, ...client } as const] : []),
    ...routes.flatMap((route) => outcomeOf(measurements, route)),
  ];
}
