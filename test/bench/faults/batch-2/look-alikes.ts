import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { compact, faults, repeating, type Lab } from '../../../lab/index.ts';
import { containers, defaultSpace, harmless, startController } from '../batch-parts.ts';
import { withUser } from '../scenario.ts';
import { patch, startWorker, together } from './parts.ts';

/** Speaks plain HTTP to a port that wants TLS, and leaves. */
function knock(address: string, port: number): void {
  const socket = connect(port, address).setTimeout(1000, () => socket.destroy());
  socket.on('error', () => {}).end('GET / HTTP/1.0\r\n\r\n');
  socket.resume();
}

/** Stores small objects, four at a time. */
async function store(lab: Lab, path: string, count: number): Promise<void> {
  const account = await faults.serviceAccount(lab, 'ci', 'runner');
  let made = 0;
  const body = () => ({ metadata: { name: `item-${made++}` } });
  const { answers, stop } = await faults.apiClient(lab, account, { path, body, connections: 4 });
  while (answers.length < count && !lab.site.scope.stopped) await sleep(50);
  await stop();
}

export const lookAlikes = [
  withUser({ name: 'drain-waits-for-budget' }, async (lab) => {
    const { host } = await startWorker(lab);
    const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
    const metadata = { name: 'web' };
    const spec = { minAvailable: 1, selector: { matchLabels: { app: 'web' } } };
    await faults.create(lab, budgets, { metadata, spec });
    const counts = { currentHealthy: 1, desiredHealthy: 1, expectedPods: 1, disruptionsAllowed: 0 };
    await patch(lab, `${budgets}/web/status`, { status: { observedGeneration: 1, ...counts } });
    const account = await faults.serviceAccount(lab, 'upgrades', 'drainer');
    const inject = async () => {
      await patch(lab, `/api/v1/nodes/${host.name}`, { spec: { unschedulable: true } });
      const body = () => ({ apiVersion: 'policy/v1', kind: 'Eviction', metadata });
      const { stop } = await faults.apiClient(lab, account, {
        path: `${defaultSpace}/pods/web/eviction`,
        body,
      });
      return harmless('evictions get 429 twice a second', stop);
    };
    return { inject };
  }),

  withUser({ name: 'logs-followed' }, async (lab) => {
    const { user } = await startWorker(lab);
    const account = await faults.serviceAccount(lab, 'ci', 'runner');
    const inject = async () => {
      const path = `${defaultSpace}/pods/web/log?follow=true`;
      const { stop } = await faults.apiClient(lab, account, { path, connections: 12 });
      return harmless('12 reads of 6 s each on master-1', stop);
    };
    return { user, inject };
  }),

  withUser({ name: 'learner-joins' }, async (lab) => ({
    inject: () => lab.addMember({ learner: true }).then(() => harmless('master-4, ahead of a replacement')),
  })),

  withUser({ name: 'nightly-defrag' }, async (lab) => ({
    async inject() {
      await compact(lab);
      for (const member of [...(await lab.followers()), await lab.leader()])
        await lab.etcdctl(['defrag'], { member });
      return harmless('a small database, one member at a time');
    },
  })),

  withUser({ name: 'port-monitor' }, async (lab) => ({
    async inject() {
      const round = async () => {
        for (const { host } of lab.members) for (const port of [2379, 2380, 6443]) knock(host.address, port);
      };
      return harmless('failed handshakes in every log, each second', repeating(round, 1000));
    },
  })),

  withUser({ name: 'secrets-rewritten' }, async (lab) => {
    await store(lab, `${defaultSpace}/secrets`, 100);
    const inject = async () => {
      let next = 0;
      const rewrite = () =>
        patch(lab, `${defaultSpace}/secrets/item-${next++ % 100}`, {
          metadata: { annotations: { rewritten: String(Date.now()) } },
        });
      return harmless('one after the other, as after a change of key', repeating(rewrite, 80));
    };
    return { inject };
  }),

  withUser({ name: 'old-objects-pruned' }, async (lab) => {
    const path = '/api/v1/namespaces/ci/configmaps';
    await store(lab, path, 400);
    const inject = async () => {
      const prune = () => lab.kube.request(path, { method: 'DELETE', timeoutMs: 60_000 });
      return harmless('one long request deletes 400 ConfigMaps', repeating(prune, 10_000));
    };
    return { inject };
  }),

  withUser({ name: 'pods-refused-by-policy' }, async (lab) => {
    const account = await faults.serviceAccount(lab, 'sandbox', 'deployer');
    const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
    await patch(lab, '/api/v1/namespaces/sandbox', { metadata: { labels } });
    const inject = async () => {
      const body = () => ({ metadata: { generateName: 'debug-' }, spec: { hostPID: true, containers } });
      const path = '/api/v1/namespaces/sandbox/pods';
      const clients = await Promise.all(
        lab.kube.apiservers.map((via) => faults.apiClient(lab, account, { path, body, via, pauseMs: 1000 })),
      );
      return harmless(
        'PodSecurity does its job, three times a second',
        together(clients.map(({ stop }) => stop)),
      );
    };
    return { inject };
  }),

  withUser({ name: 'balancer-prefers-one' }, async () => ({
    async inject(balancer) {
      await balancer.restart({ backend: ['balance source'] });
      return harmless('all clients share an address, and so a master');
    },
  })),

  withUser({ name: 'scheduler-hands-over' }, async (lab) => {
    const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler';
    const holder = async () => JSON.parse(await lab.kube.request(lease)).spec.holderIdentity;
    startController(lab, 'kube-controller-manager', [
      '--controllers=namespace',
      '--use-service-account-credentials',
    ]);
    const first = startController(lab, 'kube-scheduler');
    await first.until(holder, { intervalMs: 500 });
    const standby = startController(lab, 'kube-scheduler', [], lab.member(2).host);
    await standby.until(() => /attempting to acquire/i.test(standby.log()));
    const inject = async () => {
      await first.kill('SIGTERM');
      await standby.until(() => /successfully acquired lease/i.test(standby.log()));
      first.start();
      return harmless('once, from master-1 to master-2, in a planned restart');
    };
    return { inject };
  }),
];
