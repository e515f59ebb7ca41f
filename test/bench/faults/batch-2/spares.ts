// In no group. Each can take the place of a fault that does no harm.
import { join } from 'node:path';
import { blame, withUser } from '../scenario.ts';
import { keptStarting, memberEffects } from './parts.ts';

export const spares = [
  // kubernetes/ingress-nginx#1026
  withUser({ name: 'balancer-sends-proxy-header', places: ['balancer/config'] }, async () => ({
    async inject(balancer) {
      await balancer.restart({ backend: ['default-server send-proxy'] });
      return { what: 'to every master', causes: blame({}) };
    },
  })),

  // monzo/etcd3-terraform#3, etcd-io/etcd#11410
  withUser(
    {
      name: 'data-disk-not-mounted',
      places: ['etcd/data', 'etcd/disk', 'host/disk'],
      alsoTrue: memberEffects,
    },
    async (lab, dice) => ({
      async inject() {
        const member = dice.pick(await lab.followers());
        await member.kill();
        await member.host.exec(['rm', '-r', join(member.dataDir, 'member')]);
        return { what: member.host.name, causes: blame({}, member.host), undo: keptStarting(member) };
      },
    }),
  ),
];
