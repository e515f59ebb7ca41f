import type { Outcome } from '../../core/health.ts';
import type { Measurements } from '../../core/rule.ts';
import { clientTrouble, isFailing, hasWrongCredentials, isSlow, lossyRoutes, readyServers } from './judge.ts';
import type { RouteFacts } from './measure.ts';
import { failingPhrase, lossPhrase, routePhrase, slowPhrase } from './phrases.ts';

type Verdict = Pick<Outcome, 'state' | 'ms' | 'detail'>;

function troubleOf(route: RouteFacts): Verdict | undefined {
  if (isFailing(route)) return { state: 'failing', ms: null, detail: failingPhrase(route) };
  return isSlow(route) ? { state: 'slow', ms: route.slowMs, detail: slowPhrase(route) } : undefined;
}

function verdictOf(measurements: Measurements, route: RouteFacts): Verdict | undefined {
  const { to, subject, address, connections, failed } = route;
  const lossy = lossyRoutes(measurements).find((it) => it.address === address);
  if (lossy) return { state: 'slow', ms: lossy.maxMs, detail: lossPhrase(lossy) };
  if (to === 'etcd' || connections === 0) return undefined;
  if (to === 'apiserver') {
    // A server that is down has its outcome already, and a firewall may admit only the balancer.
    const serves = readyServers(measurements).includes(subject) || (route.kubeconfig && failed < connections);
    return serves || !isFailing(route) ? troubleOf(route) : undefined;
  }
  if (hasWrongCredentials(measurements, route) || (failed === connections && !isFailing(route)))
    return {
      state: 'unknown',
      ms: null,
      detail: `The balancer could not be asked: ${route.failure?.detail ?? ''}`,
    };
  return troubleOf(route) ?? { state: 'ok', ms: route.p50Ms, detail: routePhrase(route) };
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
    ...routes.flatMap((route) => {
      const verdict = verdictOf(measurements, route);
      return verdict ? { part: route.to, subject: route.subject, ...verdict } : [];
    }),
  ];
}
