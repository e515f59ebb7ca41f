import { setTimeout as sleep } from 'node:timers/promises';
import { repeating, type Host } from '../../../lab/index.ts';
import { at, effects } from '../batch-parts.ts';
import { blame, withUser, type Place } from '../scenario.ts';

/** The host asks anew for each neighbour, which so learns that the address is this host's. */
function claim(host: Host, address: string, neighbours: Host[]) {
  const pings = neighbours.map((it) => `ping -c1 -W1 -I ${address} ${it.address} &`);
  return host.exec(`ip neighbour flush dev eth0; ${pings.join(' ')} wait`);
}

const closed: Place[] = ['network/network', 'network/config', 'host/network', 'host/config', 'etcd/network'];
const cutOff = ['etcd-member-down', 'etcd-member-isolated', ...effects];

export const networkFaults = [
  // kube-vip/kube-vip#996
  withUser(
    {
      name: 'address-claimed-twice',
      hosts: true,
      places: ['network/network', 'network/config', 'host/network'],
      alsoTrue: cutOff,
      watchSeconds: 30,
    },
    async (lab, dice) => {
      const newcomer = await lab.site.addHost('newcomer');
      const inject = async () => {
        const { host } = dice.pick(await lab.followers());
        const others = [lab.operator, ...lab.members.map((it) => it.host).filter((it) => it !== host)];
        await newcomer.exec(`ip address add ${host.address}/24 dev eth0`);
        const contest = async () => {
          await claim(newcomer, host.address, others);
          await sleep(5000);
          await claim(host, host.address, others);
        };
        const what = `another machine has the address of ${host.name} half the time`;
        return { what, causes: blame({}, host), undo: repeating(contest, 5000) };
      };
      return { inject };
    },
  ),

  // kubernetes-sigs/kubespray#10251, etcd-io/etcd#8377
  withUser(
    { name: 'firewall-forgets-peers', hosts: true, places: closed, alsoTrue: ['etcd-no-quorum', ...cutOff] },
    async (lab) => ({
      async inject() {
        const chain = 'type filter hook input priority 0\niifname eth0 tcp dport 2380 drop';
        const input = `table inet firewall {\nchain input {\n${chain}\n}\n}\n`;
        await Promise.all(lab.members.map(({ host }) => host.exec(['nft', '-f', '-'], { input })));
        const everywhere = { hosts: lab.members.map(({ host }) => host.address), places: closed };
        const causes = blame({ locations: [at(undefined, ...closed), everywhere] });
        return { what: 'every master drops what comes to port 2380', causes };
      },
    }),
  ),
];
