import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { loadMapping } from '../../../src/features/clients/readers/metrics.ts';
import { Dumps } from '../../../src/features/clients/readers/dump.ts';
import { remedyFor } from '../../../src/features/clients/remedy.ts';
import { parseSamples } from '../../../src/parse/prometheus.ts';
import { suspect, troubles } from '../../support/cli.ts';
import { address, histogram, id, now, server, writtenCluster } from '../../support/cluster.ts';
import { captured, culprit, victim } from './support.ts';

const flow = (user, request: string, seats: number, waiting = 0, more = {}) => {
  const [verb, resource] = request.split(' ');
  return {
    user,
    verb,
    resource,
    level: 'workload-low',
    seats,
    waiting,
    longestWaitMs: 900,
    runningMs: 20,
    ...more,
  };
};

/** Master 2 serves these flows for the 15 s of the last round. The first sends `perSecond` requests of `bytes`. */
function loaded(
  flows,
  { perSecond = 40, bytes = 2e6, sampled = true, level = flows[0].level, rejected = 0 } = {},
) {
  const [{ verb, resource, seats, waiting }] = flows;
  const requests = 15 * perSecond;
  const cluster = writtenCluster().set('apiserver-load', server(2), {
    levels: { [level]: { requests: 300 + requests, waitSeconds: 15 * waiting, rejected, waiting } },
    work: { [`${verb} ${resource}`]: { requests, seconds: 15 * (seats + waiting), bytes: requests * bytes } },
  });
  return sampled ? cluster.add('apiserver-clients', server(2), { samples: 10, flows }) : cluster;
}
const slowReads = (cluster) => cluster.set('apiserver-reads', server(2), { ms: [600, 700, 800] });
const lists = [flow(culprit, 'list configmaps', 30, 60), flow(victim, 'get pods', 0.5, 2)];
const ids = (cluster) => cluster.report().findings.map((it) => it.id);

describe('a client that overloads', () => {
  test('is named with its verb, resource, server and share, though etcd and an exempt admin see nothing', () => {
    const report = loaded(lists)
      .add('client-workloads', culprit, { workloads: ['CronJob backup/all'] })
      .report();
    expect(report.headline).toBe(
      `The control plane is slow now, through master-02. Likeliest cause: ${culprit} overloads the API server on master-02: it lists configmaps about 40 times a second, 2 MB each, which is 97% of the load.`,
    );
    expect(report.findings).toMatchObject([
      { role: 'cause', next: expect.stringContaining('CronJob backup/all') },
      {
        id: 'apiserver-throttling',
        role: 'symptom',
        evidence: expect.arrayContaining([expect.stringContaining(victim)]),
      },
    ]);
    expect(suspect(report, 'requests').state).toBe('implicated');
  });

  test('is ranked by seats, not by count', () => {
    const flows = [
      flow(culprit, 'list pods', 20),
      ...['a', 'b', 'c'].map((it) => flow('chatty', `get ${it}`, 1)),
    ];
    expect(troubles(slowReads(loaded(flows)).report())[0]).toBe(`client-overload@${culprit}`);
  });

  test('explains a short CPU and slow reads on its own master only', () => {
    const report = slowReads(loaded([flow(culprit, 'create events', 150)], { perSecond: 700, bytes: 500 }))
      .set('etcd-reads', id(2), { ms: [400, 300, 500] })
      .set('etcd-process', address(2), { waitSeconds: 30 })
      .set('apiserver-reads', server(3), { ms: [600, 700, 800] })
      .report();
    const explained = report.findings.filter(({ explainedBy }) =>
      explainedBy.some((it) => it.subject === culprit),
    );
    expect(report.findings[0].subject).toBe(culprit);
    expect(explained.map((it) => `${it.id}@${it.subject}`).sort()).toEqual(
      ['apiserver-slow', 'etcd-slow-requests', 'master-cpu-starved'].map((it) => `${it}@master-02`),
    );
  });

  test('and cannot be seen leaves the resource, and what would tell', () => {
    expect(loaded(lists, { sampled: false }).report().findings[0]).toMatchObject({
      subject: 'lists of configmaps',
      role: 'suspected',
      next: expect.stringContaining('audit log'),
    });
  });

  test('is one finding, though the samples of only one of its servers name it', () => {
    const work = { 'list configmaps': { requests: 600, seconds: 1350, bytes: 12e8 } };
    const cluster = loaded(lists)
      .set('apiserver-load', server(3), { work })
      .set('apiserver-reads', server(3), { ms: [600, 700, 800] });
    const subjects = (it) =>
      it.report().findings.flatMap(({ id, subject }) => (id === 'client-overload' ? subject : []));
    expect(subjects(cluster)).toEqual([culprit]);
    expect(subjects(cluster.without(/apiserver-clients/))).toEqual(['lists of configmaps']);
  });

  test('and is exempt gets no remedy that would do nothing', () => {
    const report = slowReads(loaded([flow('admin', 'list pods', 8, 0, { level: 'exempt' })])).report();
    expect([report.findings[0].next, report.clientRemedies]).toEqual([expect.stringContaining('exempt'), []]);
  });

  test.each([
    ['1.30-lists', 5.8, 'lists secrets'],
    ['1.34-writes', 18.8, 'creates events'],
  ])('is named from the captured metrics and dumps of %s', (name, seconds, doing) => {
    const cluster = writtenCluster().without(/apiserver-load/);
    for (const index of [0, 1]) {
      const load = loadMapping.map(parseSamples(captured(`${name}.${index}.prom.gz`), loadMapping.families));
      cluster.add('apiserver-load', server(1), load['apiserver-load']!, {
        at: now - (1 - index) * seconds * 1000,
      });
    }
    const dumps = new Dumps();
    for (const line of captured(`${name}.dump.gz`).split('\n')) dumps.add(line);
    const { findings } = cluster.add('apiserver-clients', server(1), dumps.value()).report();
    expect(findings[0]).toMatchObject({
      subject: culprit,
      summary: expect.stringContaining(`${doing} about`),
    });
  });
});

describe('look-alikes', () => {
  test.each([
    [
      'a chatty but cheap client',
      slowReads(loaded([flow(culprit, 'get pods', 2)], { perSecond: 500, bytes: 900 })),
    ],
    [
      "the API server's own client",
      slowReads(
        loaded([flow('system:apiserver', 'update leases', 40, 0, { level: 'exempt' })], { perSecond: 300 }),
      ),
    ],
    ['a burst that hurts nobody', loaded([flow(culprit, 'list pods', 30)])],
    [
      'a controller that waits for a webhook',
      slowReads(loaded([flow(culprit, 'create pods', 50, 0, { runningMs: 5000 })], { perSecond: 10 })),
    ],
    [
      'many kubelets',
      slowReads(
        loaded(
          Array.from({ length: 30 }, (_, n) => flow(`system:node:${n}`, 'update leases', 12)),
          { perSecond: 900 },
        ),
      ),
    ],
  ])('%s is not accused', (_, cluster) => {
    expect(ids(cluster)).not.toContain('client-overload');
  });

  test('a slow disk leads, though the busiest client then fills the queue', () => {
    const report = loaded([flow(culprit, 'update pods', 25, 30, { runningMs: 400 })], {
      perSecond: 60,
      bytes: 900,
    })
      .set('etcd-reads', id(2), { ms: [400, 300, 500] })
      .set('etcd-metrics', id(2), { fsync: histogram([600, 20]) })
      .report();
    expect(report.findings[0]).toMatchObject({ id: 'etcd-slow-disk', role: 'cause' });
    expect(report.findings.find((it) => it.id === 'client-overload')?.role).toBe('symptom');
  });

  test('a short queue that has emptied is no throttling, and answers of 429 are', () => {
    const level = (more) => ({
      levels: { 'workload-low': { requests: 600, waitSeconds: 45, rejected: 0, waiting: 0, ...more } },
    });
    expect(ids(writtenCluster().set('apiserver-load', server(1), level({})))).toEqual([]);
    expect(ids(writtenCluster().set('apiserver-load', server(1), level({ rejected: 50 })))).toEqual([
      'apiserver-throttling',
    ]);
  });

  test('a confined client that only holds itself up is a note', () => {
    const report = loaded([flow(culprit, 'list pods', 3, 50, { level: 'confined-sync-1' })], {
      rejected: 900,
    }).report();
    expect([report.status, report.findings.map((it) => it.id)]).toEqual(['ok', ['apiserver-throttling']]);
  });

  test.each([
    [5000, 10, ['client-overload@watches of pods']],
    [5000, 1000, []],
    [900, 3, []],
  ])('%i watches of pods among %i nodes give %j', (count, machines, expected) => {
    const watches = [{ resource: 'pods', count, machines, user: null }];
    expect(troubles(writtenCluster().set('apiserver-load', server(1), { watches }).report())).toEqual(
      expected,
    );
  });
});

test.each([
  ['ruled-out', writtenCluster()],
  ['inconclusive', writtenCluster().without(/apiserver-load/)],
  ['inconclusive', writtenCluster().without(/apiserver/)],
  ['inconclusive', loaded([flow(culprit, 'list pods', 30)])],
])('with etcd silent, requests are %s (case %#)', (state, cluster) => {
  expect(suspect(cluster.report(), 'requests').state).toBe(state);
});

describe('the remedy', () => {
  test.each(['CN=a, O=b', `a"b'\nEND\n$(id)`, 'ünï', 'x'.repeat(200)])(
    'keeps the user %j as text',
    (user) => {
      const { manifest, undo } = remedyFor(flow(user, 'list pods', 1))!;
      const [level, schema] = parseAllDocuments(manifest).map((it) => it.toJS());
      expect(schema.spec.rules[0].subjects).toEqual([{ kind: 'User', user: { name: user } }]);
      expect(level.metadata.name).toMatch(/^[a-z][a-z\d-]{0,61}[a-z\d]$/);
      expect(manifest).not.toMatch(/^END/m);
      expect(undo).toContain(schema.spec.priorityLevelConfiguration.name);
    },
  );

  test.each([
    '*',
    'system:node:a',
    'system:kube-scheduler',
    'system:bootstrap:abcdef',
    'system:anonymous',
    'system:k3s-controller',
    'kubernetes-admin',
    'token=[redacted]',
    'system:serviceaccount:vault-token:sync',
    'system:serviceaccount:calico-system:calico-node',
    'system:serviceaccount:openshift-infra:build-controller',
    ...[
      'job-controller',
      'horizontal-pod-autoscaler',
      'persistent-volume-binder',
      'kube-proxy',
      'coredns',
    ].map((name) => `system:serviceaccount:kube-system:${name}`),
  ])('is not offered for %s', (user) => expect(remedyFor(flow(user, 'list pods', 1))).toBeNull());

  test.each([
    'kube-system:aws-load-balancer-controller',
    'kube-system:sealed-secrets-controller',
    'kube-system:otel-collector',
    'apps:job-controller',
  ])('is offered for the add-on %s', (account) => {
    expect(remedyFor(flow(`system:serviceaccount:${account}`, 'list pods', 1))).not.toBeNull();
  });

  test('never takes in the health checks', () => {
    expect(remedyFor(flow('monitor', 'get /readyz', 1))).toBeNull();
    const schema = parseAllDocuments(remedyFor(flow('monitor', 'get /openapi', 1))!.manifest)[1]!.toJS();
    expect(schema.spec.rules[0].nonResourceRules[0].nonResourceURLs).toEqual(['/openapi', '/openapi/*']);
  });
});
