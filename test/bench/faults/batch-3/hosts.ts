import type { Host, Undo } from '../../../lab/index.ts';
import { keptStarting } from '../batch-2/parts.ts';
import { namedWebhook } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { otherAddress, startEffects } from './parts.ts';

/** An agent holds every source port that leads to the webhook, for ten minutes at most. */
async function leakConnections(host: Host, webhook: Host): Promise<Undo> {
  // These 500 stand for the usual 28,000. The setting belongs to the host's network namespace.
  await host.exec('echo 61000 61499 >/proc/sys/net/ipv4/ip_local_port_range');
  const script = `let open = 0;
    setInterval(() => {
      for (; open < 505; open++)
        require('node:net').connect(9443, '${webhook.address}').resume()
          .on('error', ({ code }) => console.log(code)).on('close', () => open--);
    }, 500);
    setTimeout(() => process.exit(), 600000);`;
  const agent = host.spawn([process.execPath, '-e', script], { name: 'agent' });
  await agent.until(() => agent.log().includes('EADDRNOTAVAIL'));
  return () => agent.kill();
}

export const hostFaults = [
  // kubernetes/kubeadm#3299, kubernetes/kubernetes#108453
  withUser(
    {
      name: 'master-address-changed',
      hosts: true,
      masters: 1,
      places: ['host/network', 'host/config', 'network/network', 'network/config'],
      alsoTrue: ['etcd-no-quorum', ...startEffects],
    },
    async (lab) => ({
      async inject() {
        const member = lab.member(1);
        const { host } = member;
        await member.kill();
        await host.exec(`ip address delete ${host.address}/24 dev eth0
          ip address add ${otherAddress(host)}/24 dev eth0`);
        const what = 'the only master has another DHCP lease';
        return { what, causes: blame({}, host), undo: keptStarting(member) };
      },
    }),
  ),

  // kubernetes/kubernetes#77114, kubernetes/kubernetes#67382
  withUser(
    {
      name: 'master-out-of-ports',
      hosts: true,
      places: ['host/network', 'host/files', 'apiserver/network'],
      alsoTrue: ['webhook-failing'],
    },
    async (lab) => {
      await namedWebhook(lab);
      const inject = async () => {
        const { host } = lab.member(2);
        const undo = await leakConnections(host, lab.operator);
        return { what: 'leaked connections on master-2', causes: blame({}, host), undo };
      };
      return { inject };
    },
  ),
];
