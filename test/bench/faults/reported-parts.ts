// What the faults of reported.ts are made of.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, type TLSSocket } from 'node:tls';
import {
  etcdClient,
  faults,
  program,
  waitFor,
  type Daemon,
  type Host,
  type Lab,
  type Member,
  type Undo,
} from '../../lab/index.ts';

/** A watch on each of that many connections, opened anew when it ends, for five minutes at most. */
export async function forgottenWatches(
  lab: Lab,
  to: { address: string; port: number },
  { token, count, served }: { token: string; count: number; served: number },
): Promise<Undo> {
  const { hostname, port } = new URL(`tcp://${await lab.site.reach(to.address, to.port)}`);
  const ca = readFileSync(lab.kube.ca.cert);
  const path = '/apis/apps/v1/namespaces/default/deployments?watch=1&allowWatchBookmarks=true';
  const sockets = new Set<TLSSocket>();
  let [stopped, answered] = [false, 0];
  const open = () => {
    if (stopped) return;
    const socket = connect({ host: hostname, port: Number(port), servername: 'kubernetes', ca });
    sockets.add(socket);
    socket.write(`GET ${path} HTTP/1.1\r\nHost: kubernetes\r\nAuthorization: Bearer ${token}\r\n\r\n`);
    socket.on('error', () => {}).once('data', () => answered++);
    socket.resume().on('close', () => {
      sockets.delete(socket);
      setTimeout(open, 500).unref();
    });
  };
  const stop = async () => {
    stopped = true;
    clearTimeout(limit);
    for (const socket of sockets) socket.destroy();
  };
  const limit = setTimeout(() => void stop(), 300_000).unref();
  for (let n = 0; n < count; n++) open();
  await waitFor(() => answered >= served, { what: 'the watches to open' }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return stop;
}

/** An HTTP server on a host that answers 200 at once, until it is frozen. */
export async function startSink(host: Host, port: number, name: string): Promise<Daemon> {
  const script = `require('node:http')
    .createServer((incoming, outgoing) => incoming.resume().on('end', () => outgoing.end()))
    .listen(${port}, '${host.address}', () => console.log('listening'))`;
  const sink = host.spawn([process.execPath, '-e', script], { name });
  await sink.until(() => sink.log().includes('listening'));
  return sink;
}

/** Restarts a member with its output on a pipe, as in a container. Gives the way to stop the pipe's reader. */
export async function logThroughPipe(lab: Lab, member: Member): Promise<() => Promise<Undo>> {
  const { host, daemon } = member;
  const pipe = await faults.logPipe(host, 'etcd');
  daemon.argv = ['sh', '-c', 'exec "$@" >"$0" 2>&1', pipe.path, ...daemon.argv];
  await member.restart();
  await lab.healthy();
  return pipe.block;
}

/** Moves etcd's revision on, as some hours of a cluster's life do. */
export async function passRevisions(lab: Lab, count: number): Promise<void> {
  const client = await etcdClient(lab, await lab.leader());
  let left = count;
  const writer = async () => {
    while (left-- > 0) await client.put('/lab/clock').value('x');
  };
  await Promise.all(Array.from({ length: 200 }, writer)).finally(() => client.close());
}

/** Saves a snapshot. Gives the way to restore every member from it, with no bump of the revision. */
export async function backUp(lab: Lab): Promise<() => Promise<void>> {
  const file = join(lab.dir, 'backup.db');
  await lab.etcdctl(['snapshot', 'save', file], { member: await lab.leader() });
  const peers = lab.members.map(({ name, peerUrl }) => `${name}=${peerUrl}`).join(',');
  const restore = async ({ host, name, peerUrl, dataDir }: Member) => {
    await host.exec(['rm', '-r', dataDir]);
    await host.exec([
      ...[program('etcdutl'), 'snapshot', 'restore', file],
      ...[`--name=${name}`, `--data-dir=${dataDir}`, `--initial-advertise-peer-urls=${peerUrl}`],
      ...[`--initial-cluster=${peers}`, `--initial-cluster-token=${lab.dir}`],
    ]);
  };
  return async () => {
    await Promise.all(lab.members.map((member) => member.kill()));
    await Promise.all(lab.members.map(restore));
    await Promise.all(lab.members.map((member) => member.restart()));
    await lab.healthy();
  };
}
