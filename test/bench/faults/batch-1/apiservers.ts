import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAuthority, faults, repeating } from '../../../lab/index.ts';
import { anyOf, at } from '../batch-parts.ts';
import { blame, withUser } from '../scenario.ts';
import { userCertificate, userGroup, userSpace, type Send } from '../user.ts';
import { admissionPolicy, priorityLevel, renewCertificate } from './parts.ts';

/** As a deployment tool applies the parts of a release side by side. */
function applyMany(send: Send) {
  const part = { metadata: { generateName: 'part-' }, data: { text: 'x'.repeat(200_000) } };
  return Promise.all(
    Array.from({ length: 9 }, () => send(`${userSpace}/configmaps?dryRun=All`, 'POST', part)),
  );
}

/** A client that works on one page for 3 s before it asks for the next. */
async function pagedList(send: Send): Promise<number> {
  const { metadata } = JSON.parse(await send(`${userSpace}/configmaps?limit=1`));
  await sleep(3000);
  await send(`${userSpace}/configmaps?limit=1&continue=${encodeURIComponent(metadata.continue)}`);
  return 3000;
}

export const apiServerFaults = [
  // kubernetes/kubernetes#112883
  withUser({ name: 'policy-lacks-parameter', places: ['apiserver/config'] }, async (lab) => {
    const paramRef = { name: 'limits', namespace: 'default', parameterNotFoundAction: 'Deny' };
    await faults.create(lab, '/api/v1/namespaces/default/configmaps', { metadata: { name: paramRef.name } });
    const paramKind = { apiVersion: 'v1', kind: 'ConfigMap' };
    const validations = [{ expression: 'has(params.metadata.name)' }];
    await admissionPolicy(lab, { paramKind, validations }, { paramRef, validationActions: ['Deny'] });
    const inject = async () => {
      await lab.kube.request('/api/v1/namespaces/default/configmaps/limits', { method: 'DELETE' });
      return { what: "an admission policy's parameter is deleted", causes: blame({}) };
    };
    return { inject };
  }),

  // kubernetes/kubernetes#95259
  withUser(
    { name: 'priority-level-starved', places: ['apiserver/config', 'apiserver/queue'] },
    async (lab) => ({
      user: { calls: { apply: applyMany } },
      async inject() {
        await priorityLevel(lab, {
          nominalConcurrencyShares: 0,
          borrowingLimitPercent: 0,
          limitResponse: { type: 'Reject' },
        });
        return { what: 'a new FlowSchema leaves the users almost no seats', causes: blame({}) };
      },
    }),
  ),

  // kubernetes/kubernetes#88250
  withUser({ name: 'binding-deleted', places: ['apiserver/config'] }, async (lab) => ({
    async inject() {
      await lab.kube.request(`/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/${userGroup}`, {
        method: 'DELETE',
      });
      return { what: "the users' ClusterRoleBinding", causes: blame({}) };
    },
  })),

  // rancher/rancher#19648
  withUser({ name: 'certificate-lacks-balancer', places: ['apiserver/certificate'] }, async (lab) => ({
    async inject() {
      const { host } = lab.member(3);
      renewCertificate(lab.kube.ca, host, []);
      return { what: host.name, causes: blame({}, host) };
    },
  })),

  // k3s-io/k3s#2914
  withUser({ name: 'serving-certificate-foreign', places: ['apiserver/certificate'] }, async (lab) => ({
    async inject() {
      const { host } = lab.member(1);
      renewCertificate(createAuthority(lab.dir, 'kubernetes'), host, [lab.operator.address]);
      return { what: `${host.name} serves a certificate of another CA`, causes: blame({}, host) };
    },
  })),

  // k3s-io/k3s#2914, rancher/rancher#25125
  withUser(
    { name: 'client-ca-differs', places: ['apiserver/certificate', 'apiserver/config'] },
    async (lab) => {
      const users = createAuthority(lab.dir, 'users');
      const [own, other] = [lab.kube.ca.cert, users.cert].map((path) => readFileSync(path, 'utf8'));
      const file = '/etc/kubernetes/pki/ca.crt';
      for (const { host } of lab.members) host.writeFile(file, own + other);
      const inject = async () => {
        const { host } = lab.member(2);
        host.writeFile(file, own);
        return { what: `${host.name} no longer trusts the users' CA`, causes: blame({}, host) };
      };
      return { user: { credentials: users.issue(userCertificate) }, inject };
    },
  ),

  // kubernetes/kubernetes#46705
  withUser(
    { name: 'compaction-too-eager', places: ['apiserver/config', 'etcd/data', 'etcd/config'] },
    async (lab) => ({
      user: { calls: { pages: pagedList } },
      async inject() {
        const server = lab.kube.apiserver(3);
        await faults.restartApiServer(lab, server, ['--etcd-compaction-interval=1s']);
        const causes = anyOf(
          server.host,
          at(server.host, 'apiserver/config'),
          at(undefined, 'etcd/data', 'etcd/config'),
        );
        return { what: 'master-3 compacts every second', causes };
      },
    }),
  ),

  // kinvolk/kube-spawn#15
  withUser(
    { name: 'apiserver-killed-again', places: ['apiserver/process'], watchSeconds: 30 },
    async (lab) => ({
      async inject() {
        const server = lab.kube.apiserver(3);
        await server.daemon.kill();
        const undo = repeating(() => faults.restartApiServer(lab, server), 4000);
        return { what: 'master-3, 4 s after each start', causes: blame({}, server.host), undo };
      },
    }),
  ),

  // kubernetes/kubernetes#115241, kubernetes/kops#2362
  withUser({ name: 'api-group-off', places: ['apiserver/config'] }, async (lab) => ({
    user: { calls: { jobs: (send) => send('/apis/batch/v1/namespaces/shop/jobs') } },
    async inject() {
      const server = lab.kube.apiserver(2);
      await faults.restartApiServer(lab, server, ['--runtime-config=batch/v1=false']);
      return { what: 'master-2 does not serve batch/v1', causes: blame({}, server.host) };
    },
  })),
];
