// Faults taken from public reports.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { faults, repeating, run, startControllers, startExtensions, waitFor } from '../../lab/index.ts';
import { newKey } from '../../lab/pki.ts';
import { blame, type Scenario } from './scenario.ts';
import { backUp, forgottenWatches, logThroughPipe, passRevisions, startSink } from './reported-parts.ts';

export const reportedScenarios: Scenario[] = [
  // k3s-io/k3s#10303: etcd's authentication was turned on, and the API servers' certificate is no user of it.
  {
    name: 'etcd-auth-turned-on',
    places: ['etcd/config', 'etcd/certificate', 'apiserver/certificate'],
    alsoTrue: ['datastore-unavailable'],
    kind: 'outage',
    loopback: { apiservers: 1, ssh: true },
    async inject(lab) {
      for (const user of ['root', 'lab-client']) {
        await lab.etcdctl(['user', 'add', user, '--no-password']);
        await lab.etcdctl(['user', 'grant-role', user, 'root']);
      }
      await lab.etcdctl(['auth', 'enable']);
      return {
        what: "etcd's authentication is on, with no user for the API server",
        causes: blame({ ids: ['datastore-unavailable'], says: 'permission denied|user name|authentication' }),
      };
    },
  },

  // kubernetes/kubernetes#69579: one Node's value in etcd is damaged, so no list of Nodes can be decoded.
  {
    name: 'undecodable-object',
    places: ['etcd/data'],
    kind: 'outage',
    loopback: { apiservers: 1, ssh: true },
    async inject(lab, dice) {
      for (let n = 1; n <= 5; n++)
        await faults.create(lab, '/api/v1/nodes', { metadata: { name: `node-${n}` } });
      const name = `node-${dice.between(1, 5)}`;
      const stored = await lab.kube.request(`/api/v1/nodes/${name}`);
      await lab.etcdctl(['put', `/registry/minions/${name}`, stored.replace('"status":', '"status":b')]);
      const undo = repeating(() => lab.kube.request('/api/v1/nodes'), 1000);
      return {
        what: `the stored value of Node ${name} has one wrong byte`,
        causes: blame({ says: 'decod|transform' }),
        undo,
      };
    },
  },

  // kubernetes/kubernetes#95958: etcd was restored to an older revision under running API servers, whose caches are now ahead of it.
  {
    name: 'restored-under-running-apiservers',
    places: ['etcd/data', 'apiserver/data'],
    kind: 'outage',
    loopback: { apiservers: 1, ssh: true },
    async inject(lab) {
      const pods = '/api/v1/namespaces/default/pods';
      const deploy = () =>
        faults.create(lab, pods, {
          metadata: { generateName: 'web-' },
          spec: { containers: [{ name: 'main', image: 'none' }] },
        });
      const restore = await backUp(lab);
      await passRevisions(lab, 5000);
      await deploy();
      // A consistent list brings its cache up to the present revision, as time would.
      for (const resource of ['pods', 'nodes', 'namespaces', 'services', 'secrets', 'serviceaccounts'])
        await lab.kube.request(`/api/v1/${resource}`);
      await lab.kube.request('/apis/coordination.k8s.io/v1/leases');
      await restore();
      await waitFor(deploy, { what: 'the API server to find etcd again' });
      const undo = repeating(() => deploy().then(() => lab.kube.request(pods)), 2000);
      return {
        what: 'etcd went back 5,000 revisions, and no API server restarted',
        causes: blame({ says: 'restor|revision|resource version' }),
        undo,
      };
    },
  },

  // kubernetes/kubernetes#107678: a policy webhook that matches Leases hangs, so the controllers cannot renew theirs and end.
  {
    name: 'webhook-holds-up-leases',
    places: ['service/calls'],
    alsoTrue: ['controller-down', 'controller-lease-lost', 'controller-restarting'],
    kind: 'outage',
    loopback: { apiservers: 1, ssh: true },
    async inject(lab) {
      const [{ manager, scheduler }, extensions] = await Promise.all([
        startControllers(lab),
        startExtensions(lab),
      ]);
      const service = { namespace: 'default', name: 'extension', port: 9443, path: '/allow/0' };
      extensions.daemon.freeze();
      await faults.create(lab, '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
        metadata: { name: 'policy' },
        webhooks: [
          {
            name: 'validation.policy.example',
            rules: [
              { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: ['*'] },
            ],
            clientConfig: { service, caBundle: readFileSync(lab.kube.ca.cert).toString('base64') },
            failurePolicy: 'Ignore',
            timeoutSeconds: 7,
            sideEffects: 'None',
            admissionReviewVersions: ['v1'],
          },
        ],
      });
      const daemons = [manager.daemon, scheduler.daemon];
      // As a kubelet would.
      const stop = repeating(async () => daemons.forEach((daemon) => daemon.start()), 10_000);
      const undo = async () => {
        await stop();
        await Promise.all([...daemons, extensions.daemon].map((daemon) => daemon.kill()));
      };
      return {
        what: 'a fail-open webhook holds every write for 7 s, Leases too',
        causes: blame({ ids: ['webhook-failing', 'webhook-slow'], says: 'validation.policy.example' }),
        undo,
      };
    },
  },

  // kubernetes/kubernetes#88045: an API server sends its audit events in blocking mode to a webhook that no longer answers.
  {
    name: 'audit-webhook-hangs',
    places: ['service/calls'],
    alsoTrue: ['apiserver-slow', 'apiserver-down'],
    kind: 'outage',
    loopback: { apiservers: 1, ssh: true },
    async inject(lab) {
      const server = lab.kube.apiserver(1);
      const { host } = server;
      const sink = await startSink(lab.operator, 9880, 'audit-sink');
      const config = faults.webhookConfig(
        host,
        'audit-webhook',
        `http://${lab.operator.address}:9880/events`,
      );
      await faults.restartApiServer(lab, server, [
        faults.auditPolicyFlag(host),
        `--audit-webhook-config-file=${config}`,
        '--audit-webhook-mode=blocking',
      ]);
      sink.freeze();
      const stop = repeating(() => lab.kube.request('/api/v1/namespaces/default/pods'), 1000);
      const undo = () => stop().then(() => sink.kill());
      return {
        what: `the blocking audit webhook of ${host.name} hangs`,
        causes: blame({ says: 'audit' }, host),
        undo,
      };
    },
  },

  // apprenda/kismatic#95: one master has a service account key of its own, and refuses the tokens that the others signed.
  {
    name: 'service-account-key-differs',
    places: ['apiserver/config', 'apiserver/certificate'],
    kind: 'outage',
    loopback: { apiservers: 3, ssh: true },
    balancer: true,
    async inject(lab, dice) {
      const server = lab.kube.apiserver(dice.between(2, 3));
      const { host } = server;
      const account = await faults.serviceAccount(lab, 'apps', 'deployer');
      host.writeFile('/etc/kubernetes/pki/sa.key', readFileSync(newKey(join(lab.dir, 'sa.key'))), 0o600);
      await faults.restartApiServer(lab, server);
      const traffic = { path: '/api/v1/namespaces/apps/pods', connections: 2, pauseMs: 500 };
      const clients = await Promise.all(
        lab.kube.apiservers.map((via) => faults.apiClient(lab, account, { ...traffic, via })),
      );
      const undo = async () => void (await Promise.all(clients.map((client) => client.stop())));
      return {
        what: `${host.name} has another sa.key than the rest`,
        causes: blame({ says: 'token|401|authenticat' }, host),
        undo,
      };
    },
  },

  // rancher-archives/rke#798: a rebuilt master started an empty etcd cluster of its own, with another cluster ID, at the old address.
  {
    name: 'rebuilt-master-founds-own-cluster',
    places: ['etcd/config', 'etcd/data'],
    alsoTrue: ['etcd-member-down'],
    kind: 'outage',
    loopback: { apiservers: 3, ssh: true },
    balancer: true,
    async inject(lab, dice) {
      const number = dice.between(2, 3);
      const [member, server] = [lab.member(number), lab.kube.apiserver(number)];
      await faults.create(lab, '/api/v1/namespaces', { metadata: { name: 'shop' } });
      await Promise.all([member.kill(), server.daemon.kill()]);
      await member.host.exec(['rm', '-r', join(member.dataDir, 'member')]);
      await member.restart([`--initial-cluster=${member.name}=${member.peerUrl}`]);
      await faults.restartApiServer(lab, server);
      return {
        what: `${member.name} is an empty cluster of one`,
        causes: blame({ ids: ['etcd-cluster-id-mismatch'] }, member.host),
      };
    },
  },

  // Cray-HPE/docs-csm#6536: forgotten watches hold every connection that haproxy allows, so new clients wait; the API servers are well.
  {
    name: 'balancer-out-of-connections',
    places: ['balancer/queue', 'balancer/files', 'balancer/network', 'balancer/config'],
    kind: 'outage',
    loopback: { apiservers: 2, ssh: true },
    balancer: true,
    async inject(lab, _, balancer) {
      const { token } = await faults.serviceAccount(lab, 'checks', 'rollout-status');
      const { hostname: address, port } = new URL(`tcp://${balancer!.address}`);
      const to = { address, port: Number(port) };
      const undo = await forgottenWatches(lab, to, { token, count: 440, served: 380 });
      return {
        what: "idle watches use up haproxy's maxconn of 400",
        causes: blame({ ids: ['balancer-down', 'balancer-slow'] }),
        undo,
      };
    },
  },

  // kubernetes/kubernetes#21513: an API server has reached its limit of open files, and accepts no new connection.
  {
    name: 'apiserver-out-of-files',
    places: ['apiserver/files'],
    alsoTrue: ['apiserver-down'],
    kind: 'outage',
    balancer: true,
    async inject(lab, dice) {
      const { host, daemon } = dice.pick(lab.kube.apiservers);
      const { token } = await faults.serviceAccount(lab, 'apps', 'sync');
      await run(['prlimit', `--pid=${daemon.pid}`, '--nofile=512:512']);
      const to = { address: host.address, port: 6443 };
      const undo = await forgottenWatches(lab, to, { token, count: 520, served: 250 });
      const log = 'too many open files';
      await daemon.until(() => daemon.log().includes(log), { what: log, intervalMs: 250 });
      return {
        what: `the API server on ${host.name} has used its 512 files`,
        causes: blame({ says: 'open files|file descriptor' }, host),
        undo,
      };
    },
  },

  // etcd-io/etcd#22326: nothing reads one member's log pipe, so it blocks on a log line and hangs, though it runs and takes connections.
  {
    name: 'etcd-blocked-on-its-log',
    places: ['etcd/process', 'etcd/files', 'etcd/disk'],
    kind: 'outage',
    balancer: true,
    async inject(lab, dice) {
      const member = dice.pick(await lab.followers());
      const stopReading = await logThroughPipe(lab, member);
      const heir = (await lab.followers()).find((other) => other !== member)!;
      const undo = await stopReading();
      // A change of leader makes raft itself write a line.
      await lab.moveLeader(heir);
      return {
        what: `the log pipe of ${member.name} is full`,
        causes: blame({ ids: ['etcd-member-down'] }, member.host),
        undo,
      };
    },
  },
];
