import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, type ClientHttp2Session } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiServer } from '../kubernetes/kube.ts';
import type { Lab } from '../lab.ts';
import { waitFor } from '../wait.ts';
import type { Undo } from './undo.ts';

/** Few seats, so that a flood which a small machine can bear fills them. */
export const fewSeats = ['--max-requests-inflight=16', '--max-mutating-requests-inflight=8'];

export interface Account {
  user: string;
  token: string;
}

/** Creates an object, unless it is there already. */
export async function create(lab: Lab, path: string, object: object): Promise<string> {
  return lab.kube.request(path, { method: 'POST', body: JSON.stringify(object) }).catch((error: unknown) => {
    if (!String(error).includes('AlreadyExists')) throw error;
    return '';
  });
}

/** A ServiceAccount that may do anything, and queues like any other. */
export async function serviceAccount(lab: Lab, namespace: string, name: string): Promise<Account> {
  const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
  await create(lab, '/api/v1/namespaces', { metadata: { name: namespace } });
  await create(lab, accounts, { metadata: { name } });
  await create(lab, '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name: `${namespace}-${name}` },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', namespace, name }],
  });
  const { status } = JSON.parse(await create(lab, `${accounts}/${name}/token`, { spec: {} }));
  return { user: `system:serviceaccount:${namespace}:${name}`, token: status.token };
}

export interface Traffic {
  path: string;
  /** Makes it a POST. */
  body?: () => object;
  /** In place of POST. */
  method?: 'PUT';
  /** How many requests are open at once. */
  connections?: number;
  pauseMs?: number;
  via?: ApiServer;
}

export interface Client {
  /** The answers so far. A watch counts once it is open. */
  answers: { status: number; ms: number }[];
  stop: Undo;
}

const maxMs = 300_000;
/** The API server takes 100 streams on one connection. */
const streamsPerSession = 90;

/** Repeats one request until it is stopped, or for five minutes. */
export async function apiClient(lab: Lab, { token }: Account, traffic: Traffic): Promise<Client> {
  const { path, body, connections = 1, pauseMs = 0, via = lab.kube.apiserver(1) } = traffic;
  const target = await lab.site.reach(via.host.address, 6443);
  const sessions = Array.from({ length: Math.ceil(connections / streamsPerSession) }, () =>
    connect(`https://${target}`, { ca: readFileSync(lab.kube.ca.cert) }).on('error', () => {}),
  );
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(connections, signal);
  const answers: Client['answers'] = [];
  const headers = {
    ':path': path,
    ':method': traffic.method ?? (body ? 'POST' : 'GET'),
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    'user-agent': 'lab-client/v1.0',
  };
  const once = (session: ClientHttp2Session) =>
    new Promise<number>((resolve) => {
      const began = performance.now();
      let status = 0;
      const stream = session.request(headers, { endStream: !body });
      stream.on('response', (response) => {
        status = Number(response[':status']);
        answers.push({ status, ms: performance.now() - began });
      });
      stream.on('error', () => {}).on('close', () => resolve(status));
      if (body) stream.end(JSON.stringify(body()));
      stream.resume();
    });
  const loops = Array.from({ length: connections }, async (_, index) => {
    const session = sessions[index % sessions.length];
    while (!session.destroyed && !session.closed) {
      const status = await once(session);
      const waitMs = status >= 200 && status < 300 ? pauseMs : Math.max(pauseMs, 500);
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  });
  const stop = async () => {
    clearTimeout(limit);
    stopping.abort();
    for (const session of sessions) session.destroy();
    await Promise.all(loops);
  };
  const limit = setTimeout(() => void stop(), maxMs).unref();
  return { answers, stop };
}

/** Lists every Secret without a pause. The API server answers from its cache, so etcd sees nothing. */
export async function listFlood(
  lab: Lab,
  account: Account,
  { connections = 40, via }: Partial<Traffic> = {},
) {
  const data = { value: randomBytes(30_000).toString('base64') };
  for (let number = 0; number < 50; number++)
    await create(lab, '/api/v1/namespaces/default/secrets', {
      metadata: { name: `private-${number}` },
      data,
    });
  return apiClient(lab, account, { path: '/api/v1/secrets?resourceVersion=0', connections, via });
}

export function writeStorm(lab: Lab, account: Account, { connections = 150, via }: Partial<Traffic> = {}) {
  const body = () => ({
    metadata: { generateName: 'storm-' },
    involvedObject: { kind: 'Pod', namespace: 'default', name: 'web' },
    reason: 'Retrying',
  });
  return apiClient(lab, account, { path: '/api/v1/namespaces/default/events', body, connections, via });
}

/** Resolves once they are all open. */
export async function manyWatches(
  lab: Lab,
  account: Account,
  { connections = 5000, via }: Partial<Traffic> = {},
) {
  const clients: Client[] = [];
  const stop = async () => void (await Promise.all(clients.map((client) => client.stop())));
  // All at once, they would only overflow the queues.
  for (let left = connections; left > 0; left -= streamsPerSession) {
    const count = Math.min(left, streamsPerSession);
    const path = '/api/v1/pods?watch=1&resourceVersion=0';
    const client = await apiClient(lab, account, { path, connections: count, via });
    clients.push(client);
    const open = () => client.answers.filter(({ status }) => status === 200).length >= count;
    await waitFor(open, { what: 'the watches to open', intervalMs: 10 }).catch(async (error: unknown) => {
      await stop();
      throw error;
    });
  }
  return { answers: clients.flatMap(({ answers }) => answers), stop };
}

/** Flags for `startLab` that log every request's metadata to `log`. The policy is written beside it. */
export function auditFlags(log: string): string[] {
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] };
  writeFileSync(`${log}.policy`, JSON.stringify(policy));
  return [`--audit-policy-file=${log}.policy`, `--audit-log-path=${log}`];
}
