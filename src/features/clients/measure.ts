import { increase } from '../../core/counters.ts';
import type { Facts } from '../../core/facts.ts';
import { highest, rounded, sum } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Scope } from '../../core/scope.ts';
import type { ClientFacts, LoadFacts, QueueFacts } from './facts.ts';
import { demandOf } from './flows.ts';
import type { Flow } from './observations.ts';
import { maxWork } from './readers/metrics.ts';

const shownClients = 5;
const watchesPerMachine = 20;
/** A mean wait that counts even if the queue happens to be empty at the last look. */
const longWaitMs = 1000;

type Counters = Measured<'apiserver-load'>[];
type Work = NonNullable<LoadFacts['heaviest']>;

function grouped(flows: Flow[], keyOf: (flow: Flow) => string): [string, Flow[]][] {
  const groups = new Map<string, Flow[]>();
  for (const flow of flows) groups.set(keyOf(flow), [...(groups.get(keyOf(flow)) ?? []), flow]);
  return [...groups];
}

function workOf(counters: Counters): Work[] {
  return Object.keys(counters.at(-1)?.value.work ?? {}).flatMap((key) => {
    const rate = (field: 'requests' | 'seconds' | 'bytes'): number | null => {
      // What is new to a list with room to spare had not been asked for before.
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

/** The users of one server, the heaviest first. */
function clientsOf({ evidence }: Scope, subject: string, flows: Flow[], work: Work[]): ClientFacts[] {
  const total = sum(flows.map(demandOf));
  const open = ({ seats, waiting }: Flow): number => seats + waiting;
  const clients = grouped(flows, ({ user }) => user).flatMap(([user, own]): ClientFacts[] => {
    const [top] = own.toSorted((a, b) => open(b) - open(a));
    if (!top || user === '' || total === 0) return [];
    const { verb, resource, level, runningMs, counted } = top;
    const alike = (other: Pick<Flow, 'verb' | 'resource'>): boolean =>
      other.verb === verb && other.resource === resource;
    const all = work.find(alike);
    const part = open(top) / (sum(flows.filter(alike).map(open)) || 1);
    const logged = (field: 'requests' | 'seconds' | 'rejected'): number =>
      rounded(sum(own.map((it) => it.counted?.[field])));
    const perSecond = counted?.seconds
      ? (counted.requests * open(top)) / counted.seconds
      : all && all.perSecond * part;
    return [
      {
        ...{ user, subject, verb, resource, level },
        sharePercent: rounded((100 * sum(own.map(demandOf))) / total),
        seats: rounded(sum(own.map(({ seats }) => seats))),
        waiting: rounded(sum(own.map(({ waiting }) => waiting))),
        perSecond: perSecond === undefined ? null : rounded(perSecond),
        bytesPerSecond: all?.bytesPerSecond ? rounded(all.bytesPerSecond * part) : null,
        runningMs: runningMs === null ? null : rounded(runningMs),
        workloads: evidence.value('client-workloads', user)?.workloads ?? [],
        logged: counted
          ? {
              requests: logged('requests'),
              seconds: logged('seconds'),
              rejected: logged('rejected'),
              agent: counted.agent,
              address: counted.address,
              spent: spentOf(own),
            }
          : null,
      },
    ];
  });
  return clients.sort((a, b) => b.sharePercent - a.sharePercent).slice(0, shownClients);
}

function usersIn(flows: Flow[]): QueueFacts['users'] {
  const held = flows.filter(
    ({ user, waiting, counted }) => user !== '' && (waiting > 0 || counted?.rejected),
  );
  return grouped(held, ({ user }) => user)
    .slice(0, shownClients)
    .map(([user, own]) => ({
      user,
      longestWaitMs: rounded(highest(own.map(({ longestWaitMs }) => longestWaitMs)) ?? 0),
      rejected: own[0]?.counted ? sum(own.map(({ counted }) => counted?.rejected)) : null,
    }));
}

function countedQueues({ limits }: Scope, subject: string, counters: Counters, flows: Flow[]): QueueFacts[] {
  return Object.entries(counters.at(-1)?.value.levels ?? {}).flatMap(([level, { waiting: waitingNow }]) => {
    // A level has no series before its first request.
    const grown = (field: 'requests' | 'waitSeconds' | 'rejected'): ReturnType<typeof increase> =>
      increase(counters, ({ levels }) => levels[level]?.[field] ?? 0);
    const [waited, requests, rejected] = [grown('waitSeconds'), grown('requests'), grown('rejected')];
    if (!waited || !requests || !rejected) return [];
    const waiting = waited.amount / waited.seconds;
    const waitMs = requests.amount > 0 ? (1000 * waited.amount) / requests.amount : 0;
    const long = waiting >= limits.queuedRequests || (waiting >= 1 && waitMs >= limits.queueWaitMs);
    // A wait is counted only once it ends, so a queue that is stuck shows in its length alone.
    const stuck = counters
      .slice(-2)
      .every(({ value }) => (value.levels[level]?.waiting ?? 0) >= limits.queuedRequests);
    const throttled =
      rejected.amount >= limits.rejectedRequests ||
      stuck ||
      (long && (waitingNow > 0 || waitMs >= longWaitMs));
    if (!throttled && waiting < 0.1 && rejected.amount === 0) return [];
    return {
      ...{ level, subject, throttled },
      waiting: rounded(stuck && !long ? waitingNow : waiting),
      waitMs: rounded(waitMs),
      rejected: rejected.amount,
      users: usersIn(flows.filter((flow) => flow.level === level)),
    };
  });
}

function seenQueues({ limits }: Scope, subject: string, flows: Flow[]): QueueFacts[] {
  return grouped(flows, ({ level }) => level).flatMap(([level, own]) => {
    const waiting = rounded(sum(own.map((flow) => flow.waiting)));
    const rejected = own[0]?.counted ? sum(own.map(({ counted }) => counted?.rejected)) : null;
    const longest = highest(own.map(({ longestWaitMs }) => longestWaitMs)) ?? 0;
    const throttled =
      (rejected ?? 0) >= limits.rejectedRequests ||
      waiting >= limits.queuedRequests ||
      (waiting >= 2 && longest >= 5 * limits.queueWaitMs);
    return waiting > 0 || rejected
      ? { level, subject, waiting, waitMs: null, rejected, throttled, users: usersIn(own) }
      : [];
  });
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
  const { evidence, topology, limits, spanMs } = scope;
  const subject = labelOf(topology, id);
  const counters = evidence.samples('apiserver-load', id, spanMs);
  const { flows = [], whole } = seen?.value ?? {};
  const work = workOf(counters);
  const clients = clientsOf(scope, subject, flows, work);
  const counted = counters.length > 1 && Object.keys(counters.at(-1)?.value.levels ?? {}).length > 0;
  const [watches] = [...(whole?.watches ?? []), ...(counters.at(-1)?.value.watches ?? [])]
    .map(({ machines, ...rest }) => ({
      ...rest,
      limit: Math.max(limits.watches, watchesPerMachine * machines),
    }))
    .sort((a, b) => b.count / b.limit - a.count / a.limit);
  const [heaviest = null] = work.toSorted((a, b) => b.open - a.open);
  return {
    seen,
    clients,
    overall: whole ? clientsOf(scope, subject, whole.flows, []) : clients,
    queues: counted ? countedQueues(scope, subject, counters, flows) : seenQueues(scope, subject, flows),
    load: heaviest || watches ? { subject, heaviest, watches: watches ?? null } : null,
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
