import type { Host } from '../../../lab/index.ts';
import { effects } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { userSpace, type Send } from '../user.ts';

async function lose(host: Host, match: string, percent: number): Promise<void> {
  const chain = `type filter hook input priority 0\n${match} numgen random mod 100 < ${percent} drop`;
  await host.exec(['nft', '-f', '-'], { input: `table inet filter {\nchain input {\n${chain}\n}\n}\n` });
}

const quietWatch = (send: Send) => send(`${userSpace}/secrets?watch=1&timeoutSeconds=5`).then(() => 5000);

export const networkFaults = [
  // kubernetes/kubeadm#2227
  withUser({ name: 'balancer-cuts-watches', places: ['balancer/config', 'balancer/network'] }, async () => ({
    user: { calls: { watch: quietWatch } },
    async inject(balancer) {
      await balancer.restart({ frontend: ['timeout client 3s'], backend: ['timeout server 3s'] });
      return { what: 'after 3 s of silence', causes: blame({}) };
    },
  })),

  // kubernetes/kubernetes#71261
  withUser(
    {
      name: 'new-connections-dropped',
      hosts: true,
      places: ['network/network', 'host/network'],
      alsoTrue: ['apiserver-down', 'apiserver-slow'],
    },
    async (lab) => ({
      async inject() {
        const { host } = lab.member(2);
        await lose(host, 'iifname eth0 tcp dport 6443 tcp flags & (syn | ack) == syn', 60);
        return { what: 'master-2, 60%', causes: blame({}, host) };
      },
    }),
  ),

  // kubernetes/kubernetes#59074, kubernetes/kubernetes#66312
  withUser(
    {
      name: 'apiserver-etcd-path',
      hosts: true,
      places: ['network/network', 'host/network', 'etcd/network', 'apiserver/network'],
      alsoTrue: effects,
    },
    async (lab) => ({
      async inject() {
        const { host } = lab.member(3);
        await lose(host, 'iifname lo tcp dport 2379', 30);
        return { what: 'master-3, 30%', causes: blame({}, host) };
      },
    }),
  ),
];
