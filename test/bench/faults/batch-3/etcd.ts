import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { program, type Member, type NamespaceHost } from '../../../lab/index.ts';
import { keptStarting, memberEffects } from '../batch-2/parts.ts';
import { blame, withUser } from '../scenario.ts';
import { startEffects } from './parts.ts';

/** From its next start the member has a memory limit, as in a container. Needs cgroup v1. */
function limitFromNextStart({ host, daemon }: Member<NamespaceHost>, mebibytes: number): void {
  const memory = host.cgroups.hierarchies.find(({ controllers }) => controllers.includes('memory'));
  if (!memory) throw new Error('The memory controller of cgroup v1 is needed');
  mkdirSync(join(memory.dir, 'etcd'));
  host.cgroups.limit({ file: 'etcd/memory.limit_in_bytes', value: `${mebibytes}M`, lifted: '-1' });
  // The host sees its own group at the mount point.
  const tasks = join(memory.mountPoint, 'etcd/cgroup.procs');
  daemon.argv = ['sh', '-ec', 'echo $$ >"$0"; exec "$@"', tasks, ...daemon.argv];
}

export const etcdFaults = [
  // kubernetes-sigs/cluster-api#4493, etcd-io/etcd#5550
  withUser(
    { name: 'live-member-removed', places: ['etcd/config'], alsoTrue: startEffects },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        await lab.removeMember(member);
        const what = `${member.host.name}, whose API server stays in the balancer`;
        return { what, causes: blame({}, member.host), undo: keptStarting(member) };
      },
    }),
  ),

  // kubernetes/kubernetes#54027, scality/metalk8s#1750
  withUser(
    { name: 'etcd-rolled-back', places: ['etcd/config', 'etcd/data'], alsoTrue: startEffects },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        await member.kill();
        member.daemon.argv[0] = program('etcd@3.4');
        const what = `${member.host.name} starts 3.4 on the data of 3.5`;
        return { what, causes: blame({}, member.host), undo: keptStarting(member) };
      },
    }),
  ),

  // kubernetes-sigs/kubespray#1936, kubernetes-sigs/kubespray#2294
  withUser(
    { name: 'etcd-over-memory-limit', hosts: true, places: ['etcd/memory'], alsoTrue: startEffects },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        // The limit is scaled down to the lab's small database.
        limitFromNextStart(member, 8);
        await member.kill();
        return { what: member.host.name, causes: blame({}, member.host), undo: keptStarting(member) };
      },
    }),
  ),

  // etcd-io/etcd#15917, rancher-archives/rke#2216
  withUser(
    {
      name: 'etcd-certificate-lacks-address',
      places: ['etcd/certificate', 'host/certificate'],
      alsoTrue: memberEffects,
    },
    async (lab, dice) => ({
      async inject() {
        const { host, daemon } = dice.pick(await lab.followers());
        const renewed = lab.ca.issue({ commonName: host.name, sans: [host.name] });
        host.install('/etc/kubernetes/pki/etcd/server', renewed);
        await daemon.restart();
        return { what: `the new server.crt of ${host.name} has only its name`, causes: blame({}, host) };
      },
    }),
  ),
];
