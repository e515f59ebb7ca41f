import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fill } from '../etcd/load.ts';
import type { Member } from '../etcd/member.ts';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import type { Lab } from '../lab.ts';
import { daysFromNow } from '../pki.ts';
import type { Service } from '../service.ts';
import { waitFor } from '../wait.ts';
import { fullDisk } from './resources.ts';
import type { Undo } from './undo.ts';

const ended = (daemon: Service) => waitFor(() => !daemon.running, { what: `${daemon.argv[0]} to end` });

const apiServerOn = (lab: Lab, { host }: Member) =>
  lab.options.apiservers ? lab.kube.apiservers.find((server) => server.host === host) : undefined;

/**
 * The member skips entries that it never applied, as after the crash that etcd 3.5.0 to 3.5.2 did not survive: its
 * database says that it has them. The undo gives it a copy of the leader's.
 */
export async function divergedMember(lab: Lab, member: Member, writes = 5): Promise<Undo> {
  const [db, copy] = [`${member.dataDir}/member/snap/db`, join(lab.dir, 'diverged.db')];
  const others = lab.members.filter((other) => other !== member);
  await member.kill('SIGTERM');
  await lab.healthy(others);
  for (let n = 0; n < writes; n++) await lab.etcdctl(['put', `/lab/skipped/${n}`, 'x']);
  const { raftIndex } = await lab.status(others[0]!);
  await member.host.exec(['cp', db, copy]);
  // bbolt keeps a value right after its key, and has no checksum on such pages.
  const [file, key] = [readFileSync(copy), 'consistent_index'];
  for (let at = file.indexOf(key); at >= 0; at = file.indexOf(key, at + 1))
    file.writeBigUInt64BE(BigInt(raftIndex), at + key.length);
  writeFileSync(copy, file);
  await member.host.exec(['cp', copy, db]);
  await member.restart();
  await lab.healthy();
  return async () => {
    await member.kill('SIGTERM');
    await lab.healthy(others);
    await lab.etcdctl(['snapshot', 'save', copy], { member: others[0]! });
    // A snapshot ends with its SHA-256.
    writeFileSync(copy, readFileSync(copy).subarray(0, -32));
    await member.host.exec(['cp', copy, db]);
    await member.restart();
  };
}

async function restartWith(daemon: Service, flag: string): Promise<() => Promise<void>> {
  daemon.argv.push(flag);
  await daemon.restart();
  return async () => {
    daemon.argv = daemon.argv.filter((arg) => arg !== flag);
    await daemon.restart();
  };
}

/** Restarts one API server behind a Konnectivity proxy that is not there, so that it reaches no Service. */
export async function cutOffFromPods(lab: Lab, { daemon }: { daemon: Service }): Promise<Undo> {
  const file = `${lab.dir}/egress.json`;
  const transport = { uds: { udsName: `${lab.dir}/konnectivity.sock` } };
  const egressSelections = [{ name: 'cluster', connection: { proxyProtocol: 'HTTPConnect', transport } }];
  const head = { apiVersion: 'apiserver.k8s.io/v1beta1', kind: 'EgressSelectorConfiguration' };
  writeFileSync(file, JSON.stringify({ ...head, egressSelections }));
  const undo = await restartWith(daemon, `--egress-selector-config-file=${file}`);
  await lab.kube.ready();
  return async () => {
    await undo();
    await lab.kube.ready();
  };
}

/** Restarts every API server with its compaction off. */
export async function noCompaction(lab: Lab): Promise<Undo> {
  const undos = await Promise.all(
    lab.kube.apiservers.map(({ daemon }) => restartWith(daemon, '--etcd-compaction-interval=0')),
  );
  await lab.kube.ready();
  return async () => {
    await Promise.all(undos.map((undo) => undo()));
    await lab.kube.ready();
  };
}

/** Puts an expired certificate on a member's host, and restarts what uses it. The undo renews it. */
export async function expiredMasterCertificate(
  lab: Lab,
  member: Member,
  name: 'etcd/peer' | 'apiserver-etcd-client',
): Promise<Undo> {
  const { host } = member;
  const daemon = name === 'etcd/peer' ? member.daemon : apiServerOn(lab, member)!.daemon;
  const install = async (days: number) => {
    const { cert, key } = lab.ca.issue({
      commonName: host.name,
      sans: [host.address],
      notAfter: daysFromNow(days),
    });
    host.writeFile(`/etc/kubernetes/pki/${name}.crt`, readFileSync(cert));
    host.writeFile(`/etc/kubernetes/pki/${name}.key`, readFileSync(key), 0o600);
    await daemon.restart();
  };
  await install(-1);
  return async () => {
    await install(365);
    await (name === 'etcd/peer' ? lab.healthy() : lab.kube.ready());
  };
}

/** Fills a member's disk, writes until that ends it, and starts it once more in vain. */
export async function etcdCannotStart(lab: Lab, member: Member<NamespaceHost>): Promise<Undo> {
  if ((await lab.leader()) === member) await lab.moveLeader((await lab.followers())[0]!);
  const free = await fullDisk(member.host, 0.1);
  let round = 0;
  const write = async () => {
    await fill(lab, { megabytes: 2, prefix: `/lab/full/${round++}/` }).catch(() => {});
    return !member.running;
  };
  await waitFor(write, { what: 'the full disk to end etcd' });
  member.daemon.start();
  await waitFor(write, { what: 'etcd to end again' });
  return async () => {
    await free();
    await member.restart();
    await lab.etcdctl(['del', '--prefix', '/lab/full/']);
  };
}

/** Restarts an API server with a flag that an earlier release had. */
export async function apiServerCannotStart(lab: Lab, { daemon }: { daemon: Service }): Promise<Undo> {
  const undo = await restartWith(daemon, '--insecure-port=0');
  await ended(daemon);
  return async () => {
    await undo();
    await lab.kube.ready();
  };
}
