import { closeSync, openSync, readdirSync, readSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor, type Member } from '../../../lab/index.ts';
import { anyOf, at, effects } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { keptStarting, memberEffects } from './parts.ts';

/** Zeroes a few bytes inside an early record, so that its checksum fails. */
function damageLog({ dataDir }: Member): void {
  const folder = join(dataDir, 'member/wal');
  const name = readdirSync(folder).find((file) => file.endsWith('.wal'))!;
  const [file, start] = [openSync(join(folder, name), 'r+'), Buffer.alloc(100_000)];
  readSync(file, start);
  writeSync(file, Buffer.alloc(8), 0, 8, start.lastIndexOf('/registry/'));
  closeSync(file);
}

export const etcdFaults = [
  // kubernetes/kubeadm#2275
  withUser(
    {
      name: 'join-never-finished',
      places: ['etcd/config'],
      alsoTrue: ['etcd-no-quorum', ...memberEffects],
      loopback: { members: 1, apiservers: 1, ssh: true },
    },
    async (lab) => ({
      async inject() {
        const [{ host }, second] = [lab.member(1), await lab.site.addHost('master-2')];
        await lab.etcdctl(['member', 'add', 'etcd2', `--peer-urls=https://${second.address}:2380`]);
        const causes = anyOf(
          host,
          at(host, 'etcd/config'),
          at(second, 'etcd/config', 'etcd/process'),
          at(undefined, 'etcd/config', 'etcd/process'),
        );
        return { what: 'a second voter is announced, and never starts', causes };
      },
    }),
  ),

  // etcd-io/etcd#12789, kubernetes/kubeadm#2997
  withUser(
    { name: 'learner-never-promoted', places: ['etcd/config', 'apiserver/config'], alsoTrue: effects },
    async (lab) => ({
      async inject() {
        const member = lab.member(3);
        await lab.removeMember(member);
        await member.host.exec(['rm', '-r', join(member.dataDir, 'member')]);
        const add = ['member', 'add', member.name, `--peer-urls=${member.peerUrl}`, '--learner'];
        await waitFor(() => lab.etcdctl(add), { what: 'the learner to be added', intervalMs: 500 });
        lab.members.push(member);
        member.launch(lab.members, 'existing');
        await member.ready();
        return { what: 'master-3 joined anew, and stays a learner', causes: blame({}, member.host) };
      },
    }),
  ),

  // etcd-io/etcd#11220, etcd-io/etcd#11488
  withUser(
    { name: 'wal-damaged', places: ['etcd/data', 'etcd/disk'], alsoTrue: memberEffects },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        await member.kill();
        damageLog(member);
        return { what: member.host.name, causes: blame({}, member.host), undo: keptStarting(member) };
      },
    }),
  ),
];
