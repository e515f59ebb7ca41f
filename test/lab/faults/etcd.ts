import type { EtcdCluster } from '../etcd/cluster.ts';
import { compact, fill } from '../etcd/load.ts';
import type { Member } from '../etcd/member.ts';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import { waitFor } from '../wait.ts';
import { throttleDisk } from './resources.ts';
import type { Undo } from './undo.ts';

export async function frozenMember(member: Member): Promise<Undo> {
  member.freeze();
  return async () => {
    member.thaw();
    await member.ready();
  };
}

export async function killedMember(member: Member): Promise<Undo> {
  await member.kill();
  return () => member.restart();
}

/** Kills just enough members, sparing `survivor`, and waits until that one has no leader. */
export async function lostQuorum(etcd: EtcdCluster, survivor = etcd.members[0]!): Promise<Undo> {
  const victims = etcd.members
    .filter((member) => member !== survivor)
    .slice(0, Math.ceil(etcd.members.length / 2));
  await Promise.all(victims.map((member) => member.kill()));
  await waitFor(async () => (await survivor.metric('etcd_server_has_leader')) === 0, {
    what: 'quorum to be lost',
  });
  return async () => {
    await Promise.all(victims.map((member) => member.restart()));
    await etcd.healthy();
  };
}

const defrag = (etcd: EtcdCluster, member: Member) =>
  etcd.etcdctl(['defrag', '--command-timeout=900s'], { member, timeoutMs: 900_000 });

async function setQuota(etcd: EtcdCluster, bytes: number): Promise<void> {
  for (const member of etcd.members) {
    await member.kill('SIGTERM');
    await member.restart([`--quota-backend-bytes=${bytes}`]);
    await etcd.healthy([member]);
  }
}

/**
 * Writes until etcd raises NOSPACE. If the quota is far off, the members are first restarted with a nearer one,
 * which changes the leader. With `reclaimable` one value is overwritten, so compaction and defrag will help.
 */
export async function noSpace(etcd: EtcdCluster, { reclaimable = true } = {}): Promise<Undo> {
  const leader = await etcd.leader();
  const quota = await leader.metric('etcd_server_quota_backend_bytes');
  const { dbSize } = await etcd.status(leader);
  const lowered = quota - dbSize > 300e6;
  if (lowered) await setQuota(etcd, dbSize + 32e6);

  const prefix = '/registry/lab.example/ballast/';
  const alarmed = async () => (await etcd.etcdctl(['alarm', 'list'])).includes('NOSPACE');
  let round = 0;
  const write = async () => {
    const refused = await fill(etcd, { megabytes: 2, prefix: `${prefix}${reclaimable ? 0 : round++}/` }).then(
      () => false,
      () => true,
    );
    return refused && alarmed();
  };
  await waitFor(write, { what: 'NOSPACE', intervalMs: 0 });

  return async () => {
    await etcd.etcdctl(['del', '--prefix', prefix]);
    await compact(etcd);
    for (const member of etcd.members) await defrag(etcd, member);
    await etcd.etcdctl(['alarm', 'disarm']);
    if (lowered) await setQuota(etcd, quota);
  };
}

/** Starts a real defrag, and slows the member's disk so that it lasts about that long. The undo lets it finish. */
export async function defragInProgress(
  etcd: EtcdCluster,
  member: Member<NamespaceHost>,
  seconds = 300,
): Promise<Undo> {
  if ((await etcd.status(member)).dbSizeInUse < 10e6) await fill(etcd, { megabytes: 10 });
  await etcd.healthy([member]);
  const lift = await throttleDisk(
    member.host,
    'bps',
    Math.max((await etcd.status(member)).dbSizeInUse, 10e6) / seconds,
  );
  // It fails if the lab stops first.
  const done = defrag(etcd, member).catch(() => {});
  await waitFor(async () => (await member.metric('etcd_disk_defrag_inflight')) === 1, {
    what: 'the defrag to begin',
  });
  return async () => {
    await lift();
    await done;
  };
}
