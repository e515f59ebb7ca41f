import { randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { etcdClient, faults, repeating, type ApiServer, type Lab, type Undo } from '../../../lab/index.ts';
import { anyOf, at, defaultSpace, effects } from '../batch-parts.ts';
import { withUser, type Place } from '../scenario.ts';
import { userCertificate, type Send } from '../user.ts';
import { thereOrNowhere, together } from './parts.ts';

/** Keeps that many lists of Secrets open, and reads none of them, for five minutes at most. */
function stalledLists(lab: Lab, via: ApiServer, count: number): Undo {
  const tls = lab.kube.ca.issue({ ...userCertificate, commonName: 'inventory' });
  const [ca, cert, key] = [tls.ca, tls.cert, tls.key].map((path) => readFileSync(path));
  const session = connect(via.url, { ca, cert, key, maxSessionMemory: 100 }).on('error', () => {});
  const open = () => {
    if (session.destroyed || session.closed) return;
    const stream = session.request({ ':path': `${defaultSpace}/secrets`, 'user-agent': 'inventory/v2.1' });
    stream.on('response', (headers) => headers[':status'] !== 200 && stream.resume());
    stream.on('error', () => {}).on('close', () => setTimeout(open, 1000).unref());
  };
  for (let n = 0; n < count; n++) open();
  setTimeout(() => session.destroy(), 300_000).unref();
  return async () => session.destroy();
}

const contested = ['routes', 'limits', 'flags', 'hosts'];
let edits = 0;

/** Reads an object and writes it back, as `kubectl replace` in a script does. Edits take turns, so as not to meet. */
async function edit(send: Send): Promise<number> {
  const path = `${defaultSpace}/configmaps/${contested[edits++ % contested.length]}`;
  const object = JSON.parse(await send(path));
  await sleep(200);
  await send(path, 'PUT', { ...object, data: { ...object.data, edit: randomUUID() } });
  return 200;
}

const stalled: Place[] = ['client/load', 'client/network', 'client/calls'];
const fighting: Place[] = ['client/load', 'client/calls', 'client/config'];

export const clientFaults = [
  // kubernetes/kubernetes#119415, kubernetes/kubernetes#115409
  withUser(
    {
      name: 'slow-reader-holds-seats',
      places: stalled,
      alsoTrue: ['apiserver-slow'],
      loopback: {
        apiservers: 3,
        ssh: true,
        apiserverFlags: ['--max-requests-inflight=60', '--max-mutating-requests-inflight=30'],
      },
    },
    async (lab) => {
      const data = { value: randomBytes(300_000).toString('base64') };
      await faults.create(lab, `${defaultSpace}/secrets`, { metadata: { name: 'release' }, data });
      const inject = async () => {
        const server = lab.kube.apiserver(2);
        const undo = stalledLists(lab, server, 90);
        return { what: '90 lists on master-2', causes: thereOrNowhere(server.host, stalled), undo };
      };
      return { inject };
    },
  ),

  // stacklok/toolhive#5730
  withUser({ name: 'operators-fight', places: fighting }, async (lab) => {
    for (const name of contested)
      await faults.create(lab, `${defaultSpace}/configmaps`, { metadata: { name } });
    const accounts = [
      await faults.serviceAccount(lab, 'gitops', 'sync'),
      await faults.serviceAccount(lab, 'mesh', 'operator'),
    ];
    const rewrite = (account: faults.Account, name: string) =>
      faults.apiClient(lab, account, {
        path: `${defaultSpace}/configmaps/${name}`,
        method: 'PUT',
        body: () => ({ metadata: { name }, data: { owner: account.user, at: String(Date.now()) } }),
        pauseMs: 100,
      });
    const inject = async () => {
      const clients = await Promise.all(accounts.flatMap((it) => contested.map((name) => rewrite(it, name))));
      return {
        what: "two operators undo each other's writes to four objects",
        causes: thereOrNowhere(lab.member(1).host, fighting),
        undo: together(clients.map(({ stop }) => stop)),
      };
    };
    return { user: { calls: { edit } }, inject };
  }),

  // etcd-io/etcd#8202, kubernetes/kubernetes#43363
  withUser(
    {
      name: 'etcd-shared-with-a-job',
      places: ['client/load', 'etcd/load'],
      alsoTrue: effects,
      watchSeconds: 24,
    },
    async (lab) => {
      const member = lab.member(2);
      const { kv } = await etcdClient(lab, member);
      const put = (key: string) => ({ request_put: { key: Buffer.from(key), value: randomBytes(100) } });
      for (let block = 0; block < 400; block++)
        await kv.txn({ success: Array.from({ length: 100 }, (_, n) => put(`/ipam/${block}/${n}`)) });
      const all = { key: Buffer.from('/ipam/'), range_end: Buffer.from('/ipam0') };
      const oldest = { request_range: { ...all, limit: 1, sort_order: 1, sort_target: 3 } };
      // With a write among them, the reads hold up the member's apply loop.
      const sweep = () => kv.txn({ success: [put('/ipam-swept'), ...Array(120).fill(oldest)] });
      const inject = async () => ({
        what: 'it sorts 40,000 keys of its own on master-2, with pauses of 3 s',
        causes: anyOf(member.host, at(member.host, 'client/load', 'etcd/load'), at(undefined, 'client/load')),
        undo: repeating(sweep, 3000),
      });
      return { inject };
    },
  ),
];
