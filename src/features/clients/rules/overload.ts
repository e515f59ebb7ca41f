import { subjectsOf, uniqueBy } from '../../../core/collections.ts';
import { groupBy } from '../../../core/group.ts';
import { iso, list, number, percent, plural } from '../../../core/format.ts';
import { isBad } from '../../../core/health.ts';
import type { Detection, Measurements, Rule, Situation } from '../../../core/rule.ts';
import type { ClientFacts, Remedy } from '../facts.ts';
import { isConfined } from '../flows.ts';
import { cannotConfine, remedyFor } from '../remedy.ts';
import { activityPhrase, delayedUser, spentPhrase } from '../words.ts';
import { heavyClients, weigh } from './culprits.ts';
import type { Heavy } from './culprits.ts';

const id = 'client-overload';

/** Load that hurts nobody is no fault. */
function hurts({ health }: Situation, subject: string): boolean {
  return health.outcomes.some(
    (it) =>
      isBad(it) &&
      it.subject === subject &&
      (it.part === 'apiserver' || (it.part === 'etcd' && it.state === 'slow')),
  );
}

function loadPhrase({ client, server: { seen } }: Heavy): string {
  const { subject, sharePercent, seats, waiting, level } = client;
  const samples = seen?.value.samples;
  const span = samples ? `in ${plural(samples, 'sample')}` : `in the 10 seconds from ${iso(seen?.from ?? 0)}`;
  const held = samples ? `${plural(seats, 'seat')} held` : `${plural(seats, 'request')} open`;
  const queued = waiting > 0 ? ` and ${plural(waiting, 'request')} waiting` : '';
  return `on ${subject}: ${percent(sharePercent)} of the load, with ${held}${queued}${level && ` in ${level}`}, on average ${span}`;
}

function nextFor(client: ClientFacts): string {
  const what = client.workloads.length > 0 ? list(client.workloads) : 'this client';
  return cannotConfine(client) ?? `Stop or fix ${what}, or confine it with the FlowSchema under "Clients".`;
}

function namedClients(situation: Situation): Detection[] {
  const { round, past } = situation;
  const heavy = heavyClients(situation).filter(({ client }) => hurts(situation, client.subject));
  return [...groupBy(heavy, (it) => it.client.user).values()].map((own): Detection => {
    const [{ client, proof, server }] = own;
    const { user, workloads, logged } = client;
    const hosts = subjectsOf(own.map((it) => it.client));
    const queues = round.queues.filter((it) => hosts.includes(it.subject) && !isConfined(it));
    const others = new Map(queues.flatMap(({ users }) => users).map((it) => [it.user, it]));
    others.delete(user);
    const spent = logged && spentPhrase(logged.spent);
    const how = `it ${activityPhrase(client)}, which is ${percent(client.sharePercent)} of the load`;
    return {
      id,
      subject: user,
      hosts,
      severity: 'warning',
      proof,
      summary: `${user} ${past ? 'overloaded' : 'overloads'} the API server on ${list(hosts)}: ${how}.`,
      evidence: [
        ...own.map(loadPhrase),
        workloads.length > 0 && `it runs as ${list(workloads)}`,
        logged?.address && `from ${logged.address}${logged.agent && `, with the user agent ${logged.agent}`}`,
        spent && `the time of its slower requests went to ${spent}`,
        others.size > 0 && `also held up: ${list([...others.values()].slice(0, 5).map(delayedUser))}`,
        proof === 'unconfirmed' && 'its requests may also pile up because something else makes them slow',
      ],
      next: nextFor(client),
      size: client.sharePercent,
      ended: server.seen?.value.whole?.endedAt,
    };
  });
}

const auditAdvice = "The API server's audit log would name it: give that to `planeprobe analyze`.";

/** Where no user stands out, or none was seen, the counters still tell the resource. */
function unnamedLists(situation: Situation, known: Detection[]): Detection[] {
  const { round, limits } = situation;
  const namedUsers = new Set(subjectsOf(known));
  const loaded = round.apiServerLoad.flatMap(({ subject, heaviest }) => {
    if (!heaviest || !hurts(situation, subject) || known.some(({ hosts }) => hosts?.includes(subject)))
      return [];
    // Thousands of kubelets write as much on any day, so only lists count without a name.
    // The counters of one server may show what the samples of another have already named.
    if (round.clients.some(({ user, resource }) => namedUsers.has(user) && resource === heaviest.resource))
      return [];
    const heavy = heaviest.verb === 'list' && weigh({ ...heaviest, runningMs: null }, limits) === 'confirmed';
    const seen = round.clients.some((client) => client.subject === subject);
    return heavy ? [{ ...heaviest, subject, seen }] : [];
  });
  return [...groupBy(loaded, (it) => it.resource).values()].map((alike): Detection => {
    const [work] = alike;
    const hosts = subjectsOf(alike);
    return {
      id,
      subject: `lists of ${work.resource}`,
      hosts,
      severity: 'warning',
      proof: 'unconfirmed',
      summary: `Lists load the API server on ${list(hosts)}: someone ${activityPhrase(work)}.`,
      evidence: [
        ...alike.map(({ subject, open }) => `on ${subject}: ${number(open)} such lists are open on average`),
        work.seen
          ? 'no one user stands out'
          : 'the priority-and-fairness dump, which names users, has not been read',
      ],
      next: `Find the client. ${auditAdvice}`,
      size: work.open,
    };
  });
}

/** An open watch holds no seat and is in no dump, but costs memory, and CPU for each change. */
function watchLeaks(situation: Situation): Detection[] {
  const { round, past } = situation;
  const many = round.apiServerLoad.flatMap(({ subject, watches }) =>
    watches && watches.count >= watches.limit ? [{ ...watches, subject }] : [],
  );
  return [...groupBy(many, (it) => `${it.resource} ${it.user ?? ''}`).values()].map((alike): Detection => {
    const [{ resource, user }] = alike;
    const hosts = subjectsOf(alike);
    const count = alike.reduce((total, it) => total + it.count, 0);
    const opener = round.clients.find((it) => it.verb === 'watch' && it.resource === resource);
    const what = `${plural(count, 'watch', 'watches')} of ${resource}`;
    return {
      id,
      subject: user ?? `watches of ${resource}`,
      hosts,
      severity: 'warning',
      proof: 'unconfirmed',
      summary: `${user ?? 'Clients'} ${past ? 'held' : 'hold'} ${what} open on the API server on ${list(hosts)}.`,
      evidence: [
        ...alike.map((it) => `on ${it.subject}: ${number(it.count)} open (the limit is ${number(it.limit)})`),
        opener && `${opener.user} was seen to open such watches`,
      ],
      next: user
        ? 'Restart this client, and have it share one informer. No FlowSchema limits open watches.'
        : `Find the client that leaks watches. ${auditAdvice}`,
      size: count,
    };
  });
}

export const overload: Rule = (situation) => {
  const known = namedClients(situation);
  return [...known, ...unnamedLists(situation, known), ...watchLeaks(situation)];
};

/** One for each client that sends too much. The report shows it where that does harm. */
export function remedies(measurements: Measurements): Remedy[] {
  const heavy = heavyClients(measurements).map(({ client }) => client);
  return uniqueBy(heavy, ({ user }) => user).flatMap((client) => remedyFor(client) ?? []);
}
