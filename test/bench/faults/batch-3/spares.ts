// In no group. Each can take the place of a fault that does no harm.
import { join } from 'node:path';
import { repeating, type Host, type Service } from '../../../lab/index.ts';
import { keptStarting } from '../batch-2/parts.ts';
import { blame, withUser } from '../scenario.ts';
import { userSpace, type Send } from '../user.ts';
import { keptUp, startEffects } from './parts.ts';

/** Ends a server, and gives one of its private paths to another account. */
async function lockOut(host: Host, daemon: Service, path: string): Promise<void> {
  await daemon.kill();
  await host.exec(['chown', 'nobody', path]);
  // It runs as root, whom file modes bind only without these.
  const dropped = '-dac_override,-dac_read_search';
  daemon.argv.unshift('setpriv', `--bounding-set=${dropped}`, `--inh-caps=${dropped}`);
}

const watchBriefly = (send: Send) => send(`${userSpace}/pods?watch=1&timeoutSeconds=2`).then(() => 2000);

export const spares = [
  // kubernetes-sigs/kubespray#980, etcd-io/etcd#4637
  withUser(
    {
      name: 'data-folder-not-its-own',
      hosts: true,
      places: ['etcd/files', 'etcd/disk', 'etcd/config', 'host/files', 'host/config'],
      alsoTrue: startEffects,
    },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        await lockOut(member.host, member.daemon, member.dataDir);
        return { what: member.host.name, causes: blame({}, member.host), undo: keptStarting(member) };
      },
    }),
  ),

  // kubernetes-retired/bootkube#822
  withUser(
    {
      name: 'serving-key-unreadable',
      hosts: true,
      masters: 1,
      places: ['apiserver/files', 'apiserver/certificate', 'apiserver/config', 'host/files', 'host/config'],
      alsoTrue: ['apiserver-down', 'component-start-failed'],
    },
    async (lab) => ({
      async inject() {
        const { host, daemon } = lab.kube.apiserver(1);
        await lockOut(host, daemon, '/etc/kubernetes/pki/apiserver.key');
        return { what: 'on the only master', causes: blame({}, host), undo: keptUp(daemon) };
      },
    }),
  ),

  // etcd-io/etcd#11949
  withUser(
    { name: 'database-lost-pages', places: ['etcd/data', 'etcd/disk'], alsoTrue: startEffects },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        await member.kill();
        // As after a loss of power: the two meta pages lead to pages that were never written.
        const zero = 'size=$(stat -c %s "$0"); truncate -s 8192 "$0"; truncate -s "$size" "$0"';
        await member.host.exec(['sh', '-ec', zero, join(member.dataDir, 'member/snap/db')]);
        return { what: member.host.name, causes: blame({}, member.host), undo: keptStarting(member) };
      },
    }),
  ),

  // kubernetes-sigs/cluster-api-provider-vsphere#844
  withUser(
    { name: 'balancer-restarted-again', places: ['balancer/process', 'balancer/config', 'balancer/network'] },
    async () => ({
      user: { calls: { watch: watchBriefly } },
      async inject(balancer) {
        const undo = repeating(() => balancer.restart(), 4000);
        return { what: 'every 4 s, which cuts what is open', causes: blame({}), undo };
      },
    }),
  ),
];
