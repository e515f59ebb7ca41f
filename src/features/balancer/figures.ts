import { flag, readingsOf, shareOf } from '../../core/figure.ts';
import type { FigureTypes, Known } from '../../core/figure.ts';
import { distrustedServers } from './judge.ts';

const ofBalancer = readingsOf(
  ({ routes }) => routes.filter(({ to }) => to === 'balancer'),
  ['subject'],
  ({ subject }) => ({ subject, hosts: [], labels: { subject } }),
);

const ofPaths = readingsOf(
  ({ routes }) => routes.filter(({ to }) => to !== 'balancer'),
  ['to', 'subject'],
  ({ to, subject }) => ({ subject, part: to, labels: { to, subject } }),
);

const ofDistrusted = readingsOf(
  (facts) => {
    const note = facts.routes.find(({ to }) => to === 'balancer')?.failure?.detail;
    return distrustedServers(facts).map((subject) => ({ subject, note }));
  },
  [],
  (server) => ({ ...server, labels: {} }),
);

function serversAnswer({ routes, apiServers, masters }: Known): boolean {
  if (apiServers.length < masters.filter(({ apiServer, stalled }) => apiServer ?? stalled).length)
    return false;
  const direct = routes.filter(({ to }) => to === 'apiserver');
  const isClean =
    direct.length > 0 && direct.every(({ failed, slow, connections }) => (failed + slow) * 10 < connections);
  return isClean && apiServers.every(({ state }) => state === 'up');
}

const errors = { kind: 'errors', unit: 'percent', floor: 10, limit: 10 } as const;

const unlisted = {
  ...errors,
  title: 'New connections through the balancer that reach an unlisted server',
  says: '{value} of the new connections reach an API server that is not in the kubernetes service',
  // One certificate is proof enough, and a second connection rules out a mix-up.
  from: ofBalancer(
    (it) => shareOf(it.unlisted?.count, it.unlisted?.of),
    (it) => 2 * (it.unlisted?.count ?? 0),
  ),
} as const;

const dropsLogin = {
  ...flag,
  title: 'Login lost on the way through the balancer',
  says: 'requests arrive with no login, though the API servers accept it directly: it ends TLS, and so drops client certificates',
  from: ofBalancer((route) => Number(route.dropsLogin ?? false)),
} as const;

export const routeFigures: FigureTypes = {
  balancer_logins_lost: { ...dropsLogin, at: ['balancer', 'calls'], harm: 'failing' },
  balancer_drops_logins: { ...dropsLogin, at: ['balancer', 'config'], decisive: true },
  balancer_unlisted_ratio: { ...unlisted, at: ['balancer', 'calls'], harm: 'failing' },
  balancer_has_unlisted_backend: { ...unlisted, at: ['balancer', 'config'], internal: true },
  balancer_adds_trouble: {
    ...errors,
    internal: true,
    title: 'New connections that only the balancer spoils',
    says: '{value} of the new connections fail or are slow, while none to the API servers themselves do',
    at: ['balancer', 'network'],
    from: ofBalancer(
      (route, facts) => (serversAnswer(facts) ? shareOf(route.failed + route.slow, route.connections) : null),
      ({ failed, slow }) => failed + slow,
    ),
  },
  apiserver_distrusted: {
    ...flag,
    title: 'Certificate not accepted',
    says: 'TLS with it fails through the balancer ({note})',
    at: ['apiserver', 'certificate'],
    from: ofDistrusted(() => 1),
    decisive: true,
  },
  connections_lost_ratio: {
    ...errors,
    title: 'New connections whose first packet is lost',
    says: 'the first packet of {value} of the new connections to its {part} is lost',
    at: ['network', 'network'],
    from: ofPaths(
      ({ lost, connections }) => shareOf(lost, connections),
      ({ lost }) => lost,
    ),
  },
};
