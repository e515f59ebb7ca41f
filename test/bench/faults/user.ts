// An ordinary user, whose calls show whether a scenario does harm.
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { checkServerIdentity } from 'node:tls';
import { faults, waitFor, type Balancer, type Credentials, type Lab } from '../../lab/index.ts';

export type Send = (path: string, method?: string, body?: object) => Promise<string>;

export interface Habits {
  /** By default a certificate of the cluster's CA. */
  credentials?: Credentials;
  /** In place of a certificate. */
  token?: () => string;
  /** Once a second, beside a read, a list and a write. A call that waits by design returns how many milliseconds that was. */
  calls?: Record<string, (send: Send) => Promise<unknown>>;
}

interface Call {
  kind: string;
  began: number;
  ms?: number;
  error?: string;
}

export interface Harm {
  harmed: boolean;
  /** The figures of the kind of call that fared worst. */
  text: string;
}

export const userGroup = 'developers';
export const userSpace = '/api/v1/namespaces/shop';
export const userCertificate = { commonName: 'developer', organization: userGroup, usage: 'client' } as const;

const [slowMs, patienceMs] = [1000, 8000];

const usualCalls: Habits['calls'] = {
  read: (send) => send(`${userSpace}/configmaps/settings`),
  list: (send) => send(`${userSpace}/pods`),
  write: (send) => send(`${userSpace}/configmaps/state`, 'PATCH', { data: { at: String(Date.now()) } }),
};

async function admit(lab: Lab): Promise<void> {
  await faults.create(lab, '/api/v1/namespaces', { metadata: { name: 'shop' } });
  for (const name of ['settings', 'state'])
    await faults.create(lab, `${userSpace}/configmaps`, { metadata: { name } });
  await faults.create(lab, '/apis/rbac.authorization.k8s.io/v1/clusterroles', {
    metadata: { name: userGroup },
    rules: [{ apiGroups: ['', 'apps', 'batch'], resources: ['*'], verbs: ['*'] }],
  });
  await faults.create(lab, '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name: userGroup },
    roleRef: { kind: 'ClusterRole', name: userGroup },
    subjects: [{ kind: 'Group', name: userGroup }],
  });
}

/** Each request has a connection of its own, as each run of kubectl does. */
async function senderOf(lab: Lab, balancer: Balancer, { credentials, token }: Habits): Promise<Send> {
  const { hostname, port } = new URL(`tcp://${balancer.address}`);
  const target = await lab.site.reach(hostname, Number(port));
  const { cert, key } = credentials ?? lab.kube.ca.issue(userCertificate);
  const tls = {
    ca: readFileSync(lab.kube.ca.cert),
    ...(!token && { cert: readFileSync(cert), key: readFileSync(key) }),
    checkServerIdentity: (_, certificate) => checkServerIdentity(hostname, certificate),
  };
  return async (path, method = 'GET', body) => {
    const headers = {
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'user-agent': 'kubectl/v1.34.0',
      ...(token && { authorization: `Bearer ${token()}` }),
    };
    const options = { ...tls, method, headers, agent: false, signal: AbortSignal.timeout(patienceMs) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(`https://${target}${path}`, options, resolve).on('error', reject).end(JSON.stringify(body));
    });
    const answer = await text(response);
    if (response.statusCode! >= 300) throw new Error(`${response.statusCode} ${answer.slice(0, 300)}`);
    return answer;
  };
}

function medianMs(calls: Call[]): number {
  const times = calls.map(({ ms }) => ms!).sort((a, b) => a - b);
  return Math.round(times[Math.floor(times.length / 2)] ?? 0);
}

function harmTo(kind: string, before: Call[], during: Call[]): Harm & { share: number } {
  const failed = during.filter(({ error }) => error);
  const bad = during.filter(({ error, ms }) => error || ms! > slowMs).length;
  const [usual, median, share] = [medianMs(before), medianMs(during), bad / Math.max(1, during.length)];
  const reason = failed[0] ? ` (${failed[0].error!.slice(0, 40).trim()})` : '';
  return {
    harmed: (bad >= 3 && share >= 0.05) || (median > 100 && median >= 5 * usual),
    share,
    text: `${kind}: of ${during.length}, ${failed.length} failed${reason} and ${bad - failed.length} took over 1 s; median ${usual} ms, then ${median} ms`,
  };
}

/** Resolves once every kind of call works through every master. The calls end with the lab. */
export async function startUser(lab: Lab, balancer: Balancer, habits: Habits) {
  await admit(lab);
  const send = await senderOf(lab, balancer, habits);
  const kinds = Object.entries({ ...usualCalls, ...habits.calls });
  const thrice = () => Promise.all(kinds.flatMap(([, call]) => [call(send), call(send), call(send)]));
  await waitFor(thrice, { what: "the user's calls to work", intervalMs: 500 });

  const calls: Call[] = [];
  const make = async ([kind, call]: (typeof kinds)[number]) => {
    const made: Call = { kind, began: Date.now() };
    calls.push(made);
    const waited = await call(send).catch((error: Error) => void (made.error = error.message));
    made.ms = Date.now() - made.began - (typeof waited === 'number' ? waited : 0);
  };
  // Calls do not wait for each other, so that one which hangs does not thin out the rest. They come in no fixed
  // order, or the balancer's round robin would tie each kind to one master.
  const timers = kinds.map((kind) => {
    const everyMs = kind[0] in usualCalls ? 400 : 1000;
    return setInterval(() => setTimeout(() => void make(kind), Math.random() * everyMs), everyMs);
  });
  const stop = () => timers.forEach(clearInterval);
  lab.site.scope.onStop(stop);

  return {
    /** Compares the calls since the injection with those before it began. */
    async harm(injecting: number, since: number): Promise<Harm> {
      stop();
      const made = calls.slice();
      await waitFor(() => made.every(({ ms }) => ms !== undefined), { what: "the user's last calls" });
      const harms = kinds.map(([kind]) => {
        const own = made.filter((call) => call.kind === kind);
        const before = own.filter(({ began }) => began < injecting);
        const during = own.filter(({ began }) => began >= since);
        return harmTo(kind, before, during);
      });
      const [worst] = harms.sort((a, b) => Number(b.harmed) - Number(a.harmed) || b.share - a.share);
      return { harmed: worst.harmed, text: worst.text };
    },
  };
}
