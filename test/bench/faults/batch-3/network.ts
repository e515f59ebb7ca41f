import { setTimeout as sleep } from 'node:timers/promises';
import { faults, repeating, type Member } from '../../../lab/index.ts';
import { anyOf, at, defaultSpace, effects } from '../batch-parts.ts';
import { blame, withUser, type Place } from '../scenario.ts';
import { otherAddress } from './parts.ts';

const isolation = ['etcd-member-down', 'etcd-member-isolated', ...effects];
const misrouted: Place[] = ['network/network', 'network/config', 'host/network', 'etcd/network'];
const rejected: Place[] = [...misrouted, 'host/config', 'etcd/certificate'];

/** The member then dials its peers from an address that its certificate does not name. */
async function dialFromOtherAddress({ host, daemon }: Member): Promise<void> {
  await host.exec(`ip address add ${otherAddress(host)}/32 dev eth0
    ip route replace 192.0.2.0/24 dev eth0 src ${otherAddress(host)}`);
  await daemon.restart();
}

export const networkFaults = [
  // coreos/bugs#2515, harvester/harvester#3744
  withUser(
    {
      name: 'link-flaps',
      hosts: true,
      places: ['network/network', 'host/network'],
      alsoTrue: isolation,
      watchSeconds: 30,
    },
    async (lab, dice) => ({
      async inject() {
        const { host } = dice.pick(await lab.followers());
        const flap = async () => {
          await lab.operator.exec(`ip link set ${host.link} down`);
          await sleep(3000);
          await lab.operator.exec(`ip link set ${host.link} up`);
        };
        const what = `${host.name} has no carrier for 3 s in 8`;
        return { what, causes: blame({}, host), undo: repeating(flap, 5000) };
      },
    }),
  ),

  // kubernetes/kubernetes#127410, kubernetes-sigs/kubespray#4993
  withUser(
    { name: 'service-takes-master-address', hosts: true, places: misrouted, alsoTrue: isolation },
    async (lab, dice) => ({
      async inject() {
        const { host } = dice.pick(await lab.followers());
        await faults.create(lab, `${defaultSpace}/services`, {
          metadata: { name: 'ingress' },
          spec: { ports: [{ port: 80 }], externalIPs: [host.address] },
        });
        // What kube-proxy then does in IPVS mode, with strict ARP.
        const bind = `echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
          ip link add kube-ipvs0 type bridge
          ip address add ${host.address}/32 dev kube-ipvs0`;
        for (const other of lab.members) if (other.host !== host) await other.host.exec(bind);
        const causes = anyOf(host, at(host, ...misrouted), at(undefined, 'network/config'));
        return { what: `the others take the address of ${host.name} for their own`, causes };
      },
    }),
  ),

  // etcd-io/etcd#10929
  withUser(
    {
      name: 'peers-dial-from-other-address',
      hosts: true,
      places: rejected,
      alsoTrue: ['etcd-no-quorum', ...isolation],
    },
    async (lab) => ({
      async inject() {
        await Promise.all(lab.members.map(dialFromOtherAddress));
        const everywhere = { hosts: lab.members.map(({ host }) => host.address), places: rejected };
        const causes = blame({ locations: [at(undefined, ...rejected), everywhere] });
        return { what: "each member refuses the others' source addresses", causes };
      },
    }),
  ),
];
