import type { Situation } from '../../core/rule.ts';
import type { Feature } from '../feature.ts';
import { routeFigures } from './figures.ts';
import { measureRoutes } from './measure.ts';
import { routeMetrics } from './metrics.ts';
import { connectionKinds } from './observations.ts';
import { routeOutcomes } from './outcomes.ts';
import { newConnections } from './probes.ts';
import { backendFailing, balancerDown, balancerSlow } from './rules/balancer.ts';
import { dnsOrProxy, pathLoss } from './rules/paths.ts';
import { assessBalancer } from './suspects.ts';
import { routeSignals, routesSection } from './view.ts';

const restsOn = ['new-connections'] as const;
const own = { implicates: ['balancer'], restsOn } as const;

const findings = {
  'balancer-down': { ...own, rule: balancerDown, at: ['balancer', 'process'], impact: 'outage' },
  'balancer-backend-failing': { ...own, rule: backendFailing, at: ['balancer', 'calls'], impact: 'outage' },
  'balancer-slow': { ...own, rule: balancerSlow, at: ['balancer', 'calls'], impact: 'latency' },
  'client-dns-or-proxy': { rule: dnsOrProxy, at: ['client', 'network'], impact: 'latency', restsOn },
  'client-path-loss': {
    rule: pathLoss,
    at: ['network', 'network'],
    impact: 'latency',
    implicates: ['network'],
    restsOn,
    explainedBy: { here: ['peer-network-loss'] },
    explains: { here: ['apiserver-down'] },
  },
} as const;

const suspects = {
  balancer: {
    name: 'balancer',
    covers: { component: 'balancer' },
    applies: ({ window }: Situation): boolean => window.routes.some(({ to }) => to === 'balancer'),
    assess: assessBalancer,
    needs: { access: 'a kubeconfig that names it', paste: 'only `planeprobe check`' },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof connectionKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Suspects extends Readonly<typeof suspects> {}
}

/** kubectl's request path, tested with new connections and compared with the path to each server's own address. */
export const balancer: Feature = {
  kinds: connectionKinds,
  probes: [newConnections],
  measure: (scope) => ({ routes: measureRoutes(scope) }),
  outcomes: routeOutcomes,
  figures: routeFigures,
  findings,
  suspects,
  sections: [routesSection],
  metrics: routeMetrics,
  signals: routeSignals,
};
