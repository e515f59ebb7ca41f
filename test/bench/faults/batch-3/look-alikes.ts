import { readFileSync } from 'node:fs';
import { compact, createAuthority, faults, repeating } from '../../../lab/index.ts';
import { startWorker } from '../batch-2/parts.ts';
import { containers, defaultSpace, harmless, runPod, startManager } from '../batch-parts.ts';
import { withUser } from '../scenario.ts';
import { jobOf, jobsIn, leading, otherAddress, withScheduler } from './parts.ts';

export const lookAlikes = [
  withUser({ name: 'next-ca-trusted' }, async (lab) => ({
    async inject() {
      const next = createAuthority(lab.dir, 'kubernetes-next');
      const both = Buffer.concat([readFileSync(lab.kube.ca.cert), readFileSync(next.cert)]);
      for (const { host } of lab.members) host.writeFile('/etc/kubernetes/pki/ca.crt', both);
      return harmless('on every master, as the first step of a rotation');
    },
  })),

  withUser({ name: 'etcd-certificates-renewed' }, async (lab) => ({
    async inject() {
      for (const { host } of lab.members) {
        const request = { commonName: host.name, sans: [host.address, '127.0.0.1', 'localhost', host.name] };
        for (const stem of ['server', 'peer'])
          host.install(`/etc/kubernetes/pki/etcd/${stem}`, lab.ca.issue(request));
      }
      return harmless('on every master, with no restart');
    },
  })),

  withUser({ name: 'pods-wait-for-room' }, async (lab) => {
    await withScheduler(lab);
    const inject = async () => {
      const spec = { containers: [{ ...containers[0], resources: { requests: { cpu: '64' } } }] };
      for (let n = 0; n < 20; n++)
        await faults.create(lab, `${defaultSpace}/pods`, { metadata: { name: `training-${n}` }, spec });
      return harmless('20 pods fit on no Node, and others are placed as usual');
    };
    return { user: { calls: { pod: runPod } }, inject };
  }),

  withUser({ name: 'scheduler-added' }, async (lab) => {
    const { addScheduler } = await withScheduler(lab);
    const inject = async () => {
      await leading(await addScheduler('batch-scheduler'));
      return harmless('on a worker, with a lease of its own');
    };
    return { user: { calls: { pod: runPod } }, inject };
  }),

  withUser({ name: 'previews-torn-down' }, async (lab) => {
    await leading(startManager(lab, ['--controllers=namespace']));
    let made = 0;
    const preview = async () => {
      const name = `preview-${made++}`;
      const space = `/api/v1/namespaces/${name}`;
      await faults.create(lab, '/api/v1/namespaces', { metadata: { name } });
      for (let n = 0; n < 10; n++)
        await faults.create(lab, `${space}/configmaps`, { metadata: { name: `part-${n}` } });
      await lab.kube.request(space, { method: 'DELETE' });
    };
    return { inject: async () => harmless('a namespace every 10 s', repeating(preview, 10_000)) };
  }),

  withUser({ name: 'jobs-on-schedule' }, async (lab) => {
    await startWorker(lab);
    await leading(startManager(lab, ['--controllers=job']));
    const account = await faults.serviceAccount(lab, 'ci', 'runner');
    const inject = async () => {
      const traffic = { path: jobsIn('ci'), body: () => jobOf(2), connections: 4, pauseMs: 15_000 };
      const { stop } = await faults.apiClient(lab, account, traffic);
      return harmless('four small Jobs at once, every 15 s', stop);
    };
    return { inject };
  }),

  withUser({ name: 'watchers-fall-behind' }, async (lab) => {
    const account = await faults.serviceAccount(lab, 'mesh', 'operator');
    const inject = async () => {
      await compact(lab);
      const path = `${defaultSpace}/configmaps?watch=1&resourceVersion=2`;
      const { stop } = await faults.apiClient(lab, account, { path, connections: 4, pauseMs: 2000 });
      return harmless('after a compaction, four watches are told that their version is too old', stop);
    };
    return { inject };
  }),

  withUser({ name: 'floating-address-arrives', hosts: true }, async (lab, dice) => ({
    async inject() {
      const { host } = dice.pick(lab.members);
      await host.exec(`ip address add ${otherAddress(host)}/32 dev eth0`);
      return harmless(`${host.name} takes over the address of an ingress`);
    },
  })),

  withUser({ name: 'ping-blocked', hosts: true }, async (lab, dice) => ({
    async inject() {
      const { host } = dice.pick(lab.members);
      const chain = 'type filter hook input priority 0\nicmp type echo-request drop';
      const input = `table inet hardening {\nchain input {\n${chain}\n}\n}\n`;
      await host.exec(['nft', '-f', '-'], { input });
      return harmless(`${host.name} is the first to be hardened`);
    },
  })),

  withUser({ name: 'disk-half-full', hosts: true }, async (lab, dice) => ({
    async inject() {
      const { host } = dice.pick(lab.members);
      return harmless(`old backups leave 4 GB on ${host.name}`, await faults.fullDisk(host, 4000));
    },
  })),
];
