import { throttleDisk } from '../../../lab/faults/resources.ts';
import { effects } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { userSpace, type Send } from '../user.ts';
import { looping } from './parts.ts';

const largeWrite = (send: Send) =>
  send(`${userSpace}/configmaps?fieldManager=dashboards`, 'POST', {
    metadata: { generateName: 'dashboard-' },
    data: { json: 'x'.repeat(100_000) },
  });

export const etcdFaults = [
  // kubernetes/kubernetes#112152
  withUser(
    {
      name: 'etcd-request-limit',
      places: ['etcd/config'],
      alsoTrue: ['datastore-refuses-writes', ...effects],
    },
    async (lab) => ({
      user: { calls: { large: largeWrite } },
      async inject() {
        const member = lab.member(2);
        await member.restart(['--max-request-bytes=32768']);
        await lab.kube.ready();
        return { what: 'master-2, 32 KiB', causes: blame({}, member.host) };
      },
    }),
  ),

  // etcd-io/etcd#13985, kubernetes/kubernetes#57061
  withUser(
    { name: 'etcd-out-of-streams', places: ['etcd/config', 'etcd/queue'], alsoTrue: effects },
    async (lab) => ({
      async inject() {
        const member = lab.member(3);
        await member.restart(['--max-concurrent-streams=1']);
        return { what: 'master-3, one stream', causes: blame({}, member.host) };
      },
    }),
  ),

  // allenporter/k8s-gitops#244
  withUser(
    { name: 'backup-takes-disk', hosts: true, places: ['host/disk', 'etcd/disk'], alsoTrue: effects },
    async (lab) => {
      for (const { host } of lab.members) await throttleDisk(host, 'bps', 30e6);
      const inject = async () => {
        const { host } = await lab.leader();
        const write =
          'dd if=/dev/zero of=/var/lib/etcd/backup-$n bs=2M count=30 oflag=direct conv=notrunc status=none';
        return { what: host.name, causes: blame({}, host), undo: looping(host, 'backup', write, 4) };
      };
      return { inject };
    },
  ),
];
