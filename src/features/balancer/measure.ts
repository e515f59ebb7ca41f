import { phases } from '../../core/connection.ts';
import type { Connection, Phase } from '../../core/connection.ts';
import { highest, lowest, median, rounded } from '../../core/numbers.ts';
import { arrivedAnonymous } from '../../core/observation.ts';
import type { Missing } from '../../core/observation.ts';
import type { Scope } from '../../core/scope.ts';
import { apiServerLabel, memberLabel } from '../../core/topology.ts';
import type { ApiServer } from '../../core/topology.ts';
import { bracketed, hostOf, portOf } from '../../core/urls.ts';
import { lostOf, timeOf } from './observations.ts';
import { unlistedOf } from './unlisted.ts';

/** New connections from planeprobe to one port. */
export interface RouteFacts {
  to: 'balancer' | 'apiserver' | 'etcd';
  /** The master, or the balancer's `address`. */
  subject: string;
  /** Host and port. */
  address: string;
  /** Whether kubectl uses this route. */
  kubeconfig: boolean;
  /** Those that came past the name's look-up and the proxy. The other counts are of these. */
  connections: number;
  failed: number;
  /** The most that failed one after another. Absent from reports of earlier releases. */
  failedInARow?: number;
  slow: number;
  /** Those whose first packet had to be sent again. */
  lost: number;
  /** Of a balancer: the servers behind it take planeprobe for `system:anonymous`. */
  dropsLogin?: true;
  /** Medians, of the connections that finished each phase. */
  phaseMs: Record<Phase, number | null>;
  p50Ms: number | null;
  maxMs: number | null;
  /** The median of the slow ones, and the phase that took most of it. */
  slowMs: number | null;
  slowIn: Phase | null;
  failure: (Missing & { phase: Phase }) | null;
  /** Those that ended at the name's look-up or the proxy, and why. */
  notStarted: number;
  notStartedBecause: string | null;
  /** Of a balancer's answered connections in the whole window, those that none of the known API servers answered. */
  unlisted?: { count: number; of: number } | null;
  /** The servers that a balancer chose, as far as their certificates tell them apart. */
  backends: { subject: string; connections: number; slow: number }[];
}

declare module '../../core/facts.ts' {
  interface Facts {
    routes: RouteFacts[];
  }
}

type Sampled = Pick<RouteFacts, 'to' | 'subject' | 'kubeconfig'> & { url: string; all: Connection[] };

/** Connect, TLS and the request, and one more for a proxy or TLS 1.2. */
const roundTrips = 4;

function longestFailure(connections: Connection[]): number {
  let [longest, run] = [0, 0];
  for (const { failure } of connections) {
    run = failure ? run + 1 : 0;
    longest = Math.max(longest, run);
  }
  return longest;
}

function sampled({ evidence, spanMs }: Scope, subject: string): Pick<Sampled, 'url' | 'all'> | undefined {
  const url = evidence.value('new-connections', subject)?.url;
  const rounds = evidence.recent('new-connections', subject, spanMs).map(({ value }) => value);
  return url
    ? { url, all: rounds.flatMap((round) => (round.url === url ? round.connections : [])) }
    : undefined;
}

/** The server that the kubeconfig names, if only by another name. */
function serverAt(
  { topology: { apiServers }, evidence }: Scope,
  url: string,
  all: Connection[],
): ApiServer | undefined {
  const { localServer } = evidence.value('new-connections', 'cluster') ?? {};
  if (localServer) return apiServers.find(({ id }) => id === localServer);
  const names = [hostOf(url), ...all.flatMap(({ addresses }) => addresses)];
  const onPort = apiServers.filter((server) => server.url && portOf(server.url) === portOf(url));
  const named = onPort.filter((server) => names.includes(hostOf(server.url ?? url)));
  // A forwarded port, or a server in a container, as with kind.
  const local = apiServers.length === 1 && ['127.0.0.1', '::1', 'localhost'].includes(hostOf(url));
  if (named.length === 1) return named[0];
  return local ? onPort[0] : undefined;
}

function addressOf(url: string): string {
  return `${bracketed(hostOf(url))}:${portOf(url)}`;
}

function routesOf(scope: Scope): Sampled[] {
  const { topology } = scope;
  const own = sampled(scope, 'cluster');
  const named = own && serverAt(scope, own.url, own.all);
  const routes: Sampled[] = [];
  const add = (to: Sampled['to'], subject: string, seen: ReturnType<typeof sampled>): void => {
    if (seen) routes.push({ to, subject, kubeconfig: seen === own, ...seen });
  };
  if (own && !named) add('balancer', addressOf(own.url), own);
  for (const server of topology.apiServers)
    add('apiserver', apiServerLabel(topology, server), server === named ? own : sampled(scope, server.id));
  for (const member of topology.members)
    add('etcd', memberLabel(topology, member), sampled(scope, member.id));
  return routes;
}

function mediansOf(connections: Connection[]): RouteFacts['phaseMs'] {
  const medians = phases.map((phase) => [phase, median(connections.map(({ ms }) => ms[phase]))]);
  return Object.fromEntries(medians) as RouteFacts['phaseMs'];
}

function backendsOf(answered: Connection[], slow: Connection[], servers: Sampled[]): RouteFacts['backends'] {
  const holders = ({ certificate }: Connection): Sampled[] =>
    servers.filter(({ all }) => certificate && all.some((it) => it.certificate === certificate));
  return servers.flatMap((server) => {
    const chosen = answered.filter((it) => holders(it).length === 1 && holders(it)[0] === server);
    const counts = { connections: chosen.length, slow: chosen.filter((it) => slow.includes(it)).length };
    return chosen.length > 0 ? [{ subject: server.subject, ...counts }] : [];
  });
}

/** The login that a server accepts at its own address does not arrive through the balancer. */
function dropsLogin({ evidence, topology }: Scope): boolean {
  const isAccepted = topology.apiServers.some(
    ({ id, host }) => host && evidence.value('apiserver-reads', id)?.ms.length,
  );
  return isAccepted && evidence.current().some(({ missing }) => missing?.detail === arrivedAnonymous);
}

export function measureRoutes(scope: Scope): RouteFacts[] {
  const { evidence, topology, limits } = scope;
  const routes = routesOf(scope);
  const servers = routes.filter(({ to }) => to === 'apiserver');
  // Distance is no fault. No answer of a server comes quicker than a round trip.
  const nearestMs = lowest([
    ...topology.apiServers.map(({ id }) => lowest(evidence.value('apiserver-reads', id)?.ms ?? [])),
    ...servers.flatMap(({ all }) => all.map(({ ms }) => ms.firstByte)),
  ]);
  return routes.map(({ url, all, ...route }): RouteFacts => {
    const stopped = all.filter(({ failure }) => failure?.phase === 'dns' || failure?.phase === 'proxy');
    const started = all.filter((it) => !stopped.includes(it));
    const answered = started.filter(({ failure }) => !failure);
    const quickest = (phase: Phase): number => lowest(started.map(({ ms }) => ms[phase])) ?? 0;
    const roundTripMs = Math.max(quickest('connect'), nearestMs ?? quickest('firstByte'));
    const slow = answered.filter((it) => timeOf(it) >= roundTrips * roundTripMs + limits.slowApiReadMs);
    const [longest] = Object.entries(mediansOf(slow))
      .filter(([phase, ms]) => phase !== 'dns' && ms !== null)
      .sort(([, a], [, b]) => (b ?? 0) - (a ?? 0));
    const times = (some: Connection[]): number[] => some.map((it) => rounded(timeOf(it)));
    return {
      ...route,
      address: addressOf(url),
      connections: started.length,
      failed: started.length - answered.length,
      failedInARow: longestFailure(started),
      slow: slow.length,
      lost: lostOf(started),
      phaseMs: mediansOf(all),
      p50Ms: median(times(answered)),
      maxMs: highest(times(answered)),
      slowMs: median(times(slow)),
      slowIn: (longest?.[0] ?? null) as Phase | null,
      failure: started.findLast(({ failure }) => failure)?.failure ?? null,
      notStarted: stopped.length,
      notStartedBecause: stopped.at(-1)?.failure?.detail ?? null,
      ...(route.to === 'balancer' && dropsLogin(scope) && { dropsLogin: true }),
      unlisted: route.to === 'balancer' ? unlistedOf(scope) : null,
      backends: route.to === 'balancer' ? backendsOf(answered, slow, servers) : [],
    };
  });
}
