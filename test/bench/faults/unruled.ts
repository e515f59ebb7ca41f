// Faults that must never get a rule of their own. The general judgement has to locate them.
import { randomUUID } from 'node:crypto';
import { faults, type Host, type Lab } from '../../lab/index.ts';
import { blame, withUser, type Scenario } from './scenario.ts';
import { userGroup, userSpace } from './user.ts';

/** Each call signs on anew, since the API server caches a token's review. */
async function tokenWebhook(lab: Lab) {
  const status = { authenticated: true, user: { username: 'developer', groups: [userGroup] } };
  const webhook = await faults.startReviewer(lab, status);
  await faults.restartApiServers(lab, (host) => [
    `--authentication-token-webhook-config-file=${faults.webhookConfig(host, 'sign-on', webhook.url)}`,
  ]);
  return { webhook, user: { token: randomUUID } };
}

export const unruledScenarios: Scenario[] = [
  withUser({ name: 'token-webhook-slow', places: ['service/calls'] }, async (lab) => {
    const { webhook, user } = await tokenWebhook(lab);
    const inject = async () => {
      webhook.delayMs = 2500;
      return { what: '2.5 s', causes: blame({}) };
    };
    return { user, inject };
  }),

  withUser(
    { name: 'token-webhook-down', places: ['service/calls', 'service/process', 'service/network'] },
    async (lab) => {
      const { webhook, user } = await tokenWebhook(lab);
      const inject = async () => {
        webhook.stop();
        return { what: 'it refuses connections', causes: blame({}) };
      };
      return { user, inject };
    },
  ),

  withUser({ name: 'authorization-webhook-slow', places: ['service/calls'] }, async (lab) => {
    const webhook = await faults.startReviewer(lab, { allowed: true });
    await faults.restartApiServers(lab, (host) => [
      '--authorization-mode=Node,RBAC,Webhook',
      `--authorization-webhook-config-file=${faults.webhookConfig(host, 'permissions', webhook.url)}`,
      '--authorization-webhook-cache-authorized-ttl=1ms',
    ]);
    const inject = async () => {
      webhook.delayMs = 1500;
      return { what: '1.5 s', causes: blame({}) };
    };
    // RBAC does not know this user, so the webhook decides.
    const credentials = lab.kube.ca.issue({ commonName: 'contractor', usage: 'client' });
    return { user: { credentials }, inject };
  }),

  withUser(
    {
      name: 'audit-log-blocked',
      places: ['apiserver/disk', 'apiserver/files', 'host/disk'],
      alsoTrue: ['apiserver-slow', 'apiserver-down'],
    },
    async (lab, dice) => {
      // Every master logs to a pipe, so that no flag gives the faulty one away.
      const hosts = lab.members.map(({ host }) => host);
      const pipes = await Promise.all(hosts.map((host) => faults.logPipe(host, 'audit')));
      const pipeOf = (host: Host) => pipes[hosts.indexOf(host)];
      await faults.restartApiServers(lab, (host) => [
        faults.auditPolicyFlag(host),
        `--audit-log-path=${pipeOf(host).path}`,
      ]);
      const host = dice.pick(hosts);
      const inject = async () => ({
        what: host.name,
        causes: blame({}, host),
        undo: await pipeOf(host).block(),
      });
      return { inject };
    },
  ),

  withUser(
    {
      name: 'encryption-key-differs',
      places: ['apiserver/config', 'apiserver/certificate'],
      alsoTrue: ['apiserver-down', 'stored-object-unreadable'],
    },
    async (lab, dice) => {
      const key = faults.newEncryptionKey();
      await faults.restartApiServers(lab, (host) => [faults.encryptionFlag(host, key)]);
      await faults.create(lab, '/api/v1/namespaces', { metadata: { name: 'shop' } });
      await faults.create(lab, `${userSpace}/secrets`, { metadata: { name: 'login' } });
      const inject = async () => {
        const via = dice.pick(lab.kube.apiservers);
        faults.encryptionFlag(via.host, faults.newEncryptionKey());
        await via.daemon.restart();
        // It never becomes ready.
        await via.daemon.until(() => lab.kube.request('/livez', { via }), { intervalMs: 250 });
        return { what: via.host.name, causes: blame({}, via.host) };
      };
      return { user: { calls: { secret: (send) => send(`${userSpace}/secrets/login`) } }, inject };
    },
  ),

  withUser(
    { name: 'master-pauses', hosts: true, places: ['host/process', 'host/cpu'], watchSeconds: 30 },
    async (lab, dice) => ({
      async inject() {
        const { host } = dice.pick(await lab.followers());
        const undo = await faults.pausingHost(host, 2000, 9000);
        return { what: `${host.name}, 2 s in 9`, causes: blame({}, host), undo };
      },
    }),
  ),

  withUser({ name: 'stray-process', hosts: true, places: ['host/cpu'] }, async (lab, dice) => ({
    async inject() {
      const { host } = dice.pick(lab.members);
      const end = await faults.strayProcess(host, 'report-builder', 12);
      // The quota stands for the size of the master, and spares the other hosts.
      const lift = await faults.starveCpu(host, 10, 0);
      return { what: host.name, causes: blame({ suspect: 'cpu' }, host), undo: () => lift().then(end) };
    },
  })),

  withUser(
    { name: 'apiserver-throttled', hosts: true, places: ['apiserver/cpu'], alsoTrue: ['apiserver-slow'] },
    async (lab, dice) => ({
      async inject() {
        const { host, daemon } = dice.pick(lab.kube.apiservers);
        const undo = await faults.throttledProcess(host, daemon.pid!, 1);
        return { what: `${host.name}, 1% of a core`, causes: blame({ suspect: 'cpu' }, host), undo };
      },
    }),
  ),
];
