import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Etcd3 } from 'etcd3';
import { waitFor } from '../wait.ts';
import type { EtcdCluster } from './cluster.ts';
import type { Member } from './member.ts';

/** Shaped like a custom resource's keys, which a real API server leaves alone. */
const blobs = '/registry/lab.example/blobs/';

/** A client of one member, for this process. It closes with the lab. */
export async function etcdClient(etcd: EtcdCluster, member: Member): Promise<Etcd3> {
  const { ca, cert, key } = etcd.tls;
  const client = new Etcd3({
    hosts: await member.localUrl(),
    credentials: etcd.secure
      ? { rootCertificate: readFileSync(ca), certChain: readFileSync(cert), privateKey: readFileSync(key) }
      : undefined,
    auth: etcd.login && { username: etcd.login.user, password: etcd.login.password },
    // TLS does not allow an address as the server's name.
    grpcOptions: {
      'grpc.ssl_target_name_override': 'localhost',
      'grpc.max_receive_message_length': -1,
      'grpc.enable_http_proxy': 0,
    },
    defaultCallOptions: () => ({ deadline: Date.now() + 20_000 }),
  });
  etcd.site.scope.onStop(() => client.close());
  return client;
}

/** Writes values of 100 kB under a prefix. */
export async function fill(etcd: EtcdCluster, { megabytes = 20, prefix = blobs } = {}): Promise<void> {
  const client = await etcdClient(etcd, await etcd.leader());
  const value = randomBytes(100_000);
  let next = 0;
  const writer = async () => {
    while (next < megabytes * 10) await client.put(`${prefix}default/blob-${next++}`).value(value);
  };
  await Promise.all([writer(), writer(), writer()]).finally(() => client.close());
}

export async function compact(etcd: EtcdCluster): Promise<void> {
  const member = await etcd.leader();
  const { revision } = await etcd.status(member);
  await etcd.etcdctl(['compact', '--physical', '--command-timeout=60s', String(revision)], { member });
}

/** Grows every member's file by about `megabytes`, of which the share `free` ends up unused. */
export async function fragment(etcd: EtcdCluster, { megabytes = 120, free = 0.55 } = {}): Promise<void> {
  const doomed = '/registry/lab.example/scraps/';
  await fill(etcd, { megabytes: megabytes * free, prefix: doomed });
  await fill(etcd, { megabytes: megabytes * (1 - free) });
  const member = await etcd.leader();
  await etcd.etcdctl(['del', '--prefix', doomed], { member });
  await compact(etcd);
  const shown = async () => {
    // Freed pages count as free only after a later commit.
    await etcd.etcdctl(['put', '/lab/nudge', ''], { member });
    const all = await Promise.all(
      etcd.members.filter((each) => each.running).map((each) => etcd.status(each)),
    );
    return all.every(({ dbSize, dbSizeInUse }) => dbSize - dbSizeInUse >= megabytes * free * 0.97e6);
  };
  await waitFor(shown, { what: 'every member to show the free space' });
}

export interface Load {
  /** The keys of the writes that etcd confirmed. */
  acknowledged: string[];
  failures: number;
  /** The longest that one write took. */
  worstMs: number;
  stop(): Promise<void>;
}

/** Writes new keys, through each member in turn or through one, until stopped or for `maxSeconds`. */
export async function steadyWrites(
  etcd: EtcdCluster,
  options: { perSecond?: number; bytes?: number; member?: Member; maxSeconds?: number } = {},
): Promise<Load> {
  const { perSecond = 20, bytes = 1000, member, maxSeconds = 600 } = options;
  const clients = await Promise.all((member ? [member] : etcd.members).map((each) => etcdClient(etcd, each)));
  const prefix = `/registry/lab.example/ticks/${randomBytes(4).toString('hex')}/`;
  const value = randomBytes(bytes);
  const pending = new Set<Promise<void>>();
  let end = Date.now() + maxSeconds * 1000;

  const write = async (count: number) => {
    const began = performance.now();
    try {
      await clients[count % clients.length]!.put(prefix + count).value(value);
      load.acknowledged.push(prefix + count);
    } catch {
      load.failures++;
    }
    load.worstMs = Math.max(load.worstMs, performance.now() - began);
  };
  // Writes do not wait for each other, so that one stalled member does not quieten the rest.
  const loop = async () => {
    for (let count = 0; Date.now() < end; count++) {
      const one: Promise<void> = write(count).then(() => void pending.delete(one));
      pending.add(one);
      await sleep(1000 / perSecond);
    }
    await Promise.all(pending);
    for (const client of clients) client.close();
  };
  const load: Load = {
    acknowledged: [],
    failures: 0,
    worstMs: 0,
    stop() {
      end = 0;
      return done;
    },
  };
  const done = loop();
  etcd.site.scope.onStop(() => (end = 0));
  return load;
}

/**
 * Makes a member log at least `count` more "took too long" warnings, and returns how many it logged.
 * `range` reads many megabytes; `raft` makes a small read wait while the other members are paused.
 */
export async function slowRequests(
  etcd: EtcdCluster,
  options: { member?: Member; count?: number; kind?: 'range' | 'raft' } = {},
): Promise<number> {
  const { member = await etcd.leader(), count = 5, kind = 'range' } = options;
  const client = await etcdClient(etcd, member);
  if (kind === 'range' && (await client.getAll().prefix(blobs).count()) < 200) await fill(etcd);
  const before = member.slowRequestLines().length;
  const logged = () => member.slowRequestLines().length - before;

  // The faster the machine, the more reads it takes at once to slow each other down.
  let atOnce = 4;
  const range = async () => {
    const earlier = logged();
    const read = () =>
      client
        .getAll()
        .prefix(blobs)
        .exec()
        .then(() => {});
    await Promise.all(Array.from({ length: atOnce }, read));
    if (logged() === earlier) atOnce = Math.min(atOnce * 2, 32);
  };
  const raft = async () => {
    const others = etcd.members.filter((other) => other !== member && other.running);
    await client.get('/lab/absent');
    for (const other of others) other.freeze();
    // Well over the 100 ms that etcd warns at, and well under its election time-out.
    const thawed = sleep(200).then(() => others.forEach((other) => other.thaw()));
    await Promise.all([client.get('/registry/health').exec(), thawed]);
  };
  const enough = async () => {
    await (kind === 'range' ? range() : raft());
    return logged() >= count;
  };
  await waitFor(enough, { what: `${count} slow requests`, intervalMs: 10 }).finally(() => client.close());
  return logged();
}
