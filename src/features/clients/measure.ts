import { groupBy } from '../../core/group.ts';
import { increase } from '../../core/counters.ts';
import type { Facts } from '../../core/facts.ts';
import { rounded, sum } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Scope } from '../../core/scope.ts';
import { worstBy } from '../../core/verdict.ts';
import type { ClientFacts, LoadFacts, QueueFacts } from './facts.ts';
import { countsOf, demandOf, openOf } from './flows.ts';
import type { Flow, Watchers } from './observations.ts';
import { queuesOf } from './queues.ts';
import { maxWork } from './readers/metrics.ts';

const shownClients = 5;
const watchesPerMachine = 20;

type Counters = Measured<'apiserver-load'>[];
type Work = NonNullable<LoadFacts['heaviest']>;

function workOf(counters: Counters): Work[] {
  return Object.keys(counters.at(-1)?.value.work ?? {}).flatMap((key) => {
    const rate = (field: 'requests' | 'seconds' | 'bytes'): number | null => {
      // A key that is absent from a list that is not full has had no requests.
      const grown = increase(
        counters,
        ({ work }) => work[key]?.[field] ?? (Object.keys(work).length < maxWork ? 0 : null),
      );
      return grown && rounded(grown.amount / grown.seconds);
    };
    const [verb = '', resource = ''] = key.split(' ');
    const [open, perSecond] = [rate('seconds'), rate('requests')];
    return open === null || perSecond === null
      ? []
      : { verb, resource, open, perSecond, bytesPerSecond: rate('bytes') };
  });
}

export function spentOf(flows: Flow[]): Record<string, number> {
  const spent = new Map<string, number>();
  for (const [where, seconds] of flows.flatMap(({ counted }) => Object.entries(counted?.spent ?? {})))
    spent.set(where, rounded((spent.get(where) ?? 0) + seconds));
  return Object.fromEntries(spent);
}

function loggedOf({ counted }: Flow, own: Flow[]): ClientFacts['logged'] {
  if (!counted) return null;
  const { requests, seconds, rejected } = countsOf(own);
  const { agent, address } = counted;
  return { requests, seconds: rounded(seconds), rejected, agent, address, spent: spentOf(own) };
}

/** The server's counters name no user, so a flow gets its share of those of its verb and resource. */
function ratesOf(flow: Flow, flows: Flow[], work: Work[]): Pick<ClientFacts, 'perSecond' | 'bytesPerSecond'> {
  const { verb, resource, counted } = flow;
  const alike = (other: Flow | Work): boolean => other.verb === verb && other.resource === resource;
  const all = work.find(alike);
  const share = openOf(flow) / (sum(flows.filter(alike).map(openOf)) || 1);
  const perSecond = counted?.seconds
    ? (counted.requests * openOf(flow)) / counted.seconds
    : all && all.perSecond * share;
  return {
    perSecond: perSecond === undefined ? null : rounded(perSecond),
    bytesPerSecond: all?.bytesPerSecond ? rounded(all.bytesPerSecond * share) : null,
  };
}

/** The users of one server, the heaviest first. */
function clientsOf({ evidence }: Scope, subject: string, flows: Flow[], work: Work[]): ClientFacts[] {
  const total = sum(flows.map(demandOf));
  const clients = [...groupBy(flows, ({ user }) => user)].flatMap(([user, own]): ClientFacts[] => {
    const top = worstBy(own, openOf);
    if (!top || user === '' || total === 0) return [];
    const { verb, resource, level, runningMs } = top;
    return [
      {
        ...{ user, subject, verb, resource, level },
        sharePercent: rounded((100 * sum(own.map(demandOf))) / total),
        seats: rounded(sum(own.map(({ seats }) => seats))),
        waiting: rounded(sum(own.map(({ waiting }) => waiting))),
        ...ratesOf(top, flows, work),
        runningMs: runningMs === null ? null : rounded(runningMs),
        workloads: evidence.value('client-workloads', user)?.workloads ?? [],
        logged: loggedOf(top, own),
      },
    ];
  });
  return clients.sort((a, b) => b.sharePercent - a.sharePercent).slice(0, shownClients);
}

/** Those of the resource that is nearest to its limit. */
function watchesOf({ limits }: Scope, all: Watchers[]): LoadFacts['watches'] {
  const limited = all.map(({ machines, ...rest }) => ({
    ...rest,
    limit: Math.max(limits.watches, watchesPerMachine * machines),
  }));
  return worstBy(limited, ({ count, limit }) => count / limit) ?? null;
}

export interface ServerFacts {
  /** While it was busiest, which is what the rules judge. */
  clients: ClientFacts[];
  /** Over all that was seen. */
  overall: ClientFacts[];
  queues: QueueFacts[];
  load: LoadFacts | null;
  seen: Measured<'apiserver-clients'> | undefined;
}

function serverFacts(scope: Scope, id: string, seen: ServerFacts['seen']): ServerFacts {
  const subject = labelOf(scope.topology, id);
  const counters = scope.evidence.samples('apiserver-load', id, scope.spanMs);
  const { flows = [], whole } = seen?.value ?? {};
  const work = workOf(counters);
  const clients = clientsOf(scope, subject, flows, work);
  const watches = watchesOf(
    scope,
    [whole, counters.at(-1)?.value].flatMap((it) => it?.watches ?? []),
  );
  const heaviest = worstBy(work, ({ open }) => open) ?? null;
  return {
    seen,
    clients,
    overall: whole ? clientsOf(scope, subject, whole.flows, []) : clients,
    queues: queuesOf(scope.limits, counters, flows).map((queue) => ({ ...queue, subject })),
    load: heaviest || watches ? { subject, heaviest, watches } : null,
  };
}

export function measureServers(scope: Scope): ServerFacts[] {
  const { evidence } = scope;
  const seen = evidence.each('apiserver-clients').flatMap((it) => (it.value ? [it] : []));
  const unseen = evidence
    .each('apiserver-load')
    .filter(({ subject }) => !seen.some((it) => it.subject === subject));
  return [
    ...seen.map((it) => serverFacts(scope, it.subject, it)),
    ...unseen.map(({ subject }) => serverFacts(scope, subject, undefined)),
  ];
}

export function measureClients(scope: Scope): Partial<Facts> {
  const servers = measureServers(scope);
  return {
    clients: servers.flatMap(({ overall }) => overall),
    queues: servers.flatMap(({ queues }) => queues),
    apiServerLoad: servers.flatMap(({ load }) => load ?? []),
  };
}
