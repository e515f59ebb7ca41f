import { join } from 'node:path';
import { faults, repeating, type Lab } from '../../../lab/index.ts';
import { harmless } from '../batch-parts.ts';
import { withUser } from '../scenario.ts';
import { admissionPolicy, looping, priorityLevel, renewCertificate, withKms } from './parts.ts';

async function installChart(lab: Lab): Promise<void> {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  for (let n = 0; n < 10; n++) {
    await faults.create(lab, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: `route${n}s.mesh.example` },
      spec: {
        group: 'mesh.example',
        scope: 'Namespaced',
        names: { plural: `route${n}s`, kind: `Route${n}` },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
  }
  await faults.serviceAccount(lab, 'mesh', 'operator');
  await priorityLevel(lab, { nominalConcurrencyShares: 40, limitResponse: { type: 'Queue', queuing: {} } });
  const validations = [{ expression: 'has(object.metadata.labels)' }];
  await admissionPolicy(lab, { validations }, { validationActions: ['Warn'] });
}

export const lookAlikes = [
  withUser({ name: 'kms-plugin-quick' }, async (lab) => ({
    user: (await withKms(lab)).user,
    inject: async () => harmless('5 ms'),
  })),

  withUser({ name: 'retired-agent' }, async (lab) => {
    const agent = await faults.apiClient(
      lab,
      { user: 'agent', token: 'revoked' },
      { path: '/api/v1/nodes', pauseMs: 500 },
    );
    return { inject: async () => harmless('a dead token, twice a second', agent.stop) };
  }),

  withUser({ name: 'optional-lookups' }, async (lab) => ({
    async inject() {
      const account = await faults.serviceAccount(lab, 'mesh', 'operator');
      const path = '/api/v1/namespaces/mesh/configmaps';
      const body = () => ({ metadata: { name: 'lock' } });
      const clients = await Promise.all([
        faults.apiClient(lab, account, { path: `${path}/overrides`, connections: 8, pauseMs: 500 }),
        faults.apiClient(lab, account, { path, body, connections: 2, pauseMs: 500 }),
      ]);
      return harmless(
        'many 404s and 409s',
        async () => void (await Promise.all(clients.map((it) => it.stop()))),
      );
    },
  })),

  withUser({ name: 'harmless-flags' }, async (lab) => {
    await faults.restartApiServer(lab, lab.kube.apiserver(2), ['--v=2', '--event-ttl=2h']);
    return { inject: async () => harmless('master-2 has --v=2 and another --event-ttl') };
  }),

  withUser({ name: 'certificate-renewed' }, async (lab) => ({
    async inject() {
      renewCertificate(lab.kube.ca, lab.member(3).host, [lab.operator.address]);
      return harmless('master-3');
    },
  })),

  withUser({ name: 'idle-priority-job', hosts: true }, async (lab) => ({
    async inject() {
      const work = "nice -n 19 timeout 0.1 sh -c 'while :; do :; done'; sleep 0.2";
      return harmless('master-2, a third of a core', looping(lab.member(2).host, 'indexer', work));
    },
  })),

  withUser({ name: 'snapshot-backup' }, async (lab) => ({
    async inject() {
      const [member] = await lab.followers();
      const save = () => lab.etcdctl(['snapshot', 'save', join(lab.dir, 'backup.db')], { member });
      await save();
      return harmless(`${member.host.name}, every 10 s`, repeating(save, 10_000));
    },
  })),

  withUser({ name: 'leader-moved' }, async (lab) => ({
    async inject() {
      const [heir] = await lab.followers();
      await lab.moveLeader(heir);
      return harmless(`to ${heir.host.name}`);
    },
  })),

  withUser({ name: 'chart-installed' }, async (lab) => ({
    inject: () =>
      installChart(lab).then(() => harmless('CRDs, a FlowSchema, a binding and a policy that warns')),
  })),

  withUser({ name: 'short-watches' }, async (lab) => ({
    async inject() {
      const account = await faults.serviceAccount(lab, 'ci', 'runner');
      const { stop } = await faults.apiClient(lab, account, {
        path: '/api/v1/pods?watch=1&timeoutSeconds=3',
        connections: 50,
      });
      return harmless('50 watches of 3 s on master-1', stop);
    },
  })),
];
