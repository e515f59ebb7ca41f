import { describe, expect, test } from 'vitest';
import { carriedOver } from '../../../src/diagnosis/carry.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { features, generalOnly } from '../../../src/features/features.ts';
import { clueAnswers } from '../../../src/outputs/report/glance.ts';
import { bundleText, parseBundle } from '../../../src/sources/bundle.ts';
import { address, histogram, id, now, server, writtenCluster } from '../../support/cluster.ts';
import { after, calls, gets, stage, timed, withPages } from '../../support/figures.ts';

const hook = '192.0.2.6:8444';
const place = ({ findings: [first] }) =>
  first && `${first.id} ${first.component}/${first.resource} ${first.subject}`;
const encryption = 'apiserver_storage_transformation_duration_seconds';
const healthy = () => withPages(() => false, { always: calls(hook, 10, 2) });
const on = (wanted: number, growth) => (n: number, back: number) => n === wanted && back < 2 && growth;
const everywhere = (growth) => (_n: number, back: number) => back < 2 && growth;
const slowGets = gets(150, 400);
const refused = (count: number, served = 150) => ({
  ...gets(served, 4),
  'authentication_attempts{result="success"}': served,
  'authentication_attempts{result="error"}': count,
});
const flags = (cluster, n: number, values) =>
  cluster.add('process-settings', address(n), { 'kube-apiserver': { '--v': '2', ...values } });
const stalls = (count: number, lastAgoMs = 3000) =>
  Array.from({ length: count }, (_, n) => ({ at: now - lastAgoMs - (count - 1 - n) * 9000, ms: 2000 }));
const notFound = { 'apiserver_request_total{verb="GET",resource="pods",subresource="",code="404"}': 60 };
const ofConfigMaps = 'verb="POST",resource="configmaps",subresource="",scope="resource"';
const ofPolicy =
  'apiserver_admission_controller_admission_duration_seconds_count{name="ValidatingAdmissionPolicy"';
const writes = (served: number, denied: number) => ({
  [`apiserver_request_total{${ofConfigMaps},code="201"}`]: served,
  [`apiserver_request_total{${ofConfigMaps},code="422"}`]: denied,
  [`${ofPolicy},rejected="false"}`]: served,
  [`${ofPolicy},rejected="true"}`]: denied,
});
const cutOff = (count: number, returned: number) => ({
  'apiserver_request_terminations_total{verb="GET",resource="pods",subresource="",code="504"}': count,
  'apiserver_request_post_timeout_total{source="timeout-handler",status="ok"}': returned,
});
const withDeletion = (cluster) =>
  [1, 2].reduce(
    (it, n) =>
      it.add(
        'deletions',
        server(1),
        { startedAt: now - 1e6, counts: { clusterrolebindings: n } },
        { at: now - (2 - n) * 15_000 },
      ),
    cluster,
  );
const hog = (command: string) => ({
  cpu: { total: 400, top: [{ command, owner: 'the unit backup.service', amount: 350 }] },
  memory: { total: 0, top: [] },
  disk: { total: 0, top: [] },
});

describe('a fault that no rule knows', () => {
  test('a slow service is named with its address, its stage and its usual time', () => {
    const fault = { ...gets(150, 1500), ...stage('authorization', 1500), ...calls(hook, 150, 1500) };
    const cluster = withPages(on(2, fault), { always: calls(hook, 10, 2) });
    const report = cluster.report(after(5, healthy()));
    expect(place(report)).toBe(`fault-located service/calls ${hook}`);
    expect(report.findings[0].hosts).toEqual(['master-02']);
    expect(report.headline).toBe(
      'The control plane is slow now, through master-02. Leading suspect, unconfirmed: Requests wait in authorization. ' +
        `The API server on master-02: its calls to ${hook} take 1.5 s, usually 2 ms.`,
    );
    expect(clueAnswers(report).map(({ label }) => label)).toEqual(
      expect.arrayContaining(['Time goes to', 'Unusual']),
    );
  });

  test.each([
    [
      'a dead token webhook',
      everywhere({ ...refused(40), ...calls(hook, 40, 1, '<error>') }),
      `service/calls ${hook}`,
    ],
    [
      'another encryption key',
      on(3, {
        ...gets(150, 4, 20),
        'apiserver_storage_transformation_operations_total{status="Unknown"}': 20,
      }),
      'apiserver/config master-03',
    ],
    [
      'a slow KMS plugin',
      on(2, { ...slowGets, ...timed(encryption, 'transformer_prefix="k8s:enc:kms:v1:vault:"', 20, 2000) }),
      'service/calls master-02',
    ],
    [
      'a priority level that turns requests away',
      everywhere({
        'apiserver_flowcontrol_rejected_requests_total{priority_level="users"}': 30,
        'apiserver_request_terminations_total{code="429"}': 30,
      }),
      'apiserver/queue prod',
    ],
    ['requests that hang on after they are cut off', on(2, cutOff(30, 0)), 'apiserver/disk master-02'],
  ])('%s', (_name, change, expected) => {
    expect(place(withPages(change).report())).toBe(`fault-located ${expected}`);
  });

  test("an API server's quota, and not the pressure that it puts on its host", () => {
    const quota = (periods: number) => ({ quota: { cores: 0.1, periods, throttled: periods } });
    const report = withPages(on(1, slowGets))
      .set('apiserver-process', address(1), quota(0), { back: 1 })
      .set('apiserver-process', address(1), quota(150))
      .set('host-cpu', address(1), { pressureSeconds: 13 })
      .report();
    expect(place(report)).toBe('fault-located apiserver/cpu master-01');
    expect(report.suspects.find((it) => it.id === 'cpu').state).toBe('implicated');
  });

  test('a stray process, and not the disk that it makes look slow', () => {
    const report = withPages(on(2, slowGets))
      .set('host-cpu', address(2), { pressureSeconds: 12 })
      .set('etcd-metrics', id(2), { fsync: histogram([120, 40]) })
      .add('host-takers', address(2), hog('gzip'))
      .report();
    expect(place(report)).toBe('fault-located host/cpu master-02');
    expect(report.headline).toContain('gzip, in the unit backup.service, takes the most CPU');
  });

  test('a master that pauses: how long, how often and where', () => {
    const cluster = writtenCluster()
      .add('stalls', server(3), stalls(4), { peer: 'read' })
      .add('stalls', server(3), stalls(3), { peer: 'apiserver' });
    expect(place(cluster.report())).toBe('fault-located apiserver/process master-03');
    const report = cluster.add('stalls', id(3), stalls(3), { peer: 'etcd' }).report();
    expect(place(report)).toBe('fault-located host/process master-03');
    expect(report.headline).toContain('master-03: it stops for 2 s about every 9 seconds');
  });

  test('the flag that one master has and the others lack', () => {
    const cluster = withPages(on(2, refused(20)));
    for (const n of [1, 2, 3])
      flags(cluster, n, { '--client-ca-file': n === 2 ? '/old.crt' : '/ca.crt', '--own': `${n}` });
    expect(place(cluster.report())).toBe('fault-located apiserver/config master-02');
    expect(cluster.report().headline).toMatch(
      /others: --client-ca-file is \/old\.crt \(elsewhere \/ca\.crt\)\.$/,
    );
  });

  test('harm with nothing unusual behind it has no cause, and is not OK', () => {
    expect(place(withPages(on(2, slowGets)).report())).toBe('cause-not-found apiserver/calls prod');
  });

  test('on a slow schedule, one long stretch of slow reads is enough', () => {
    const report = (seconds: number) => withPages(() => gets(150, 900), { rounds: 1, seconds }).report();
    expect([report(15).status, report(60).status]).toEqual(['ok', 'warning']);
  });

  test('refusals that take the place of served requests are harm', () => {
    const ofUsers = (count: number) => ({ [`apiserver_request_total{${ofConfigMaps},code="201"}`]: count });
    const cluster = withPages(everywhere({ ...refused(40), ...ofUsers(0) }), { always: ofUsers(40) });
    // `check` has no baseline, and goes by the mean since the server started.
    expect(cluster.report()).toMatchObject({
      status: 'warning',
      headline: expect.stringContaining('with 401'),
    });
  });

  test('requests that end when they are cut off do not point to a log', () => {
    expect(place(withPages(on(2, cutOff(30, 30))).report())).toBe('cause-not-found apiserver/calls prod');
  });

  test('a policy that refuses the usual writes is named, and one that refuses a stray client is not', () => {
    const usually = { always: writes(30, 0) };
    const baseline = after(
      5,
      withPages(() => false, usually),
    );
    const report = withPages(everywhere(writes(2, 28)), usually).report(baseline);
    expect(place(report)).toBe('fault-located apiserver/config prod');
    expect(report.headline).toContain('the admission plugin ValidatingAdmissionPolicy refuses 93%');
    expect(withPages(everywhere(writes(30, 60)), usually).report(baseline).findings).toEqual([]);
  });

  test.each([
    [950, 'warning', 'fault-located apiserver/files master-02'],
    [800, 'ok', undefined],
  ])('with %i of 1,024 files open and nobody harmed yet, the status is %s', (open, status, found) => {
    const cluster = writtenCluster();
    const figures = { apiserver_open_files_ratio: { '': [open, 1024] } };
    cluster.add('apiserver-series', server(2), { startedAt: now - 1e6, figures });
    const report = cluster.report();
    expect([report.status, place(report)]).toEqual([status, found]);
  });

  test('a known fault is located without its rule', () => {
    const cluster = writtenCluster()
      .set('etcd-reads', id(2), { ms: [400, 300, 500] })
      .set('etcd-metrics', id(2), { slowRequests: 30, fsync: histogram([600, 20]) });
    expect(place(diagnose(cluster.input(), generalOnly(features)))).toBe('fault-located etcd/disk master-02');
    expect(cluster.report().findings.map((it) => it.id)).toEqual(['etcd-slow-disk', 'etcd-slow-requests']);
  });

  test('a busy host is not blamed for errors that come at once, but is for slowness', () => {
    const busy = (growth) =>
      withPages(on(2, growth)).set('host-cpu', address(2), { pressureSeconds: 8 }).report();
    expect(place(busy(gets(150, 4, 40)))).not.toContain('host/cpu');
    expect(place(busy(slowGets))).toContain('host/cpu master-02');
  });

  test('a host that is as busy as the others, through which nobody suffers, is not blamed', () => {
    const cluster = withPages(on(2, slowGets));
    for (const n of [1, 2, 3]) cluster.set('host-cpu', address(n), { pressureSeconds: 10 });
    const report = cluster.report();
    expect(place(report)).toBe('cause-not-found apiserver/calls prod');
    expect(report.suspects.find((it) => it.id === 'cpu').state).toBe('inconclusive');
  });
});

test.each([
  ['one slow round', withPages((n, back) => n === 1 && back === 0 && slowGets)],
  ['slow rounds that are over', withPages((n, back) => n === 1 && back > 0 && slowGets)],
  ['a slow service that nobody waits for', withPages(everywhere(calls(hook, 5, 900)))],
  [
    'a service that fails a few calls for which nobody waits',
    withPages(everywhere(calls(hook, 10, 2, '503'))),
  ],
  ['a stray client with a bad token', withPages(everywhere(refused(60)))],
  ['a busy host that slows nobody', healthy().set('host-cpu', address(2), { pressureSeconds: 8 })],
  [
    'a confined client that is turned away',
    withPages(
      everywhere({ 'apiserver_flowcontrol_rejected_requests_total{priority_level="confined-a"}': 90 }),
    ),
  ],
  ['more work at the usual pace', withPages(everywhere(gets(15_000, 6)))],
  ['a rollout that makes reads a little slower', withPages(everywhere(gets(3000, 60)))],
  ['missing objects after a deleted binding', withDeletion(withPages(everywhere(notFound)))],
  [
    'refusals on a master that only logs more',
    [1, 2, 3].reduce((it, n) => flags(it, n, n === 1 && { '--v': '4' }), withPages(on(1, refused(30)))),
  ],
  [
    'stalls of the way to every master',
    [1, 2, 3].reduce(
      (it, n) =>
        it
          .add('stalls', server(n), stalls(4), { peer: 'read' })
          .add('stalls', id(n), stalls(4), { peer: 'etcd' }),
      writtenCluster(),
    ),
  ],
  ['two stalls', writtenCluster().add('stalls', server(3), stalls(2), { peer: 'read' })],
  [
    'stalls that have stopped',
    writtenCluster().add('stalls', server(3), stalls(5, 30_000), { peer: 'read' }),
  ],
  [
    'a flag that differs and harms nobody',
    [1, 2, 3].reduce((it, n) => flags(it, n, n === 1 && { '--v': '4' }), healthy()),
  ],
])('%s is no fault', (_name, cluster) => {
  expect(cluster.report().findings).toEqual([]);
  expect(cluster.report(after(5, healthy())).status).toBe('ok');
});

test('a loud stray client is harmless once the baseline shows that the others are still served', () => {
  expect(withPages(everywhere(refused(900))).report(after(5, healthy())).status).toBe('ok');
});

describe('the baseline', () => {
  const usual = (report) =>
    report.figures.find((it) => it.name === 'apiserver_get_mean_seconds' && it.subject === 'master-01').usual;

  test('does not learn a fault as normal', () => {
    const faulty = withPages(() => slowGets);
    const report = faulty.report(after(50, faulty, after(5, healthy())));
    expect([usual(report), report.status]).toEqual([4, 'warning']);
  });

  test('is learned beside a warning that has stood for hours, but not beside a new one', () => {
    const input = withPages(on(2, slowGets)).input();
    const learnedAfter = (ms: number) => {
      const report = diagnose(input);
      const findings = report.findings.map((it) => ({ ...it, since: new Date(now - ms).toISOString() }));
      const keys = Object.keys(carriedOver(input, { ...report, findings }).baseline.figures);
      return keys
        .filter((key) => key.startsWith('apiserver_get_mean_seconds'))
        .map((key) => key.split(' ')[1]);
    };
    expect([learnedAfter(60_000), learnedAfter(7_200_000)]).toEqual([[], ['master-01', 'master-03']]);
  });

  test('replays from a bundle, with the changes', () => {
    const input = withPages(on(1, slowGets)).input(
      after(1, flags(healthy(), 1, { '--v': '3' }), after(5, flags(healthy(), 1, {}))),
    );
    expect(input.changes.map(({ text }) => text)).toEqual([
      'the API server on master-01: --v went from 2 to 3',
    ]);
    expect(place(diagnose(input))).toBe('fault-located apiserver/config master-01');
    expect(diagnose(parseBundle(JSON.parse(bundleText(input)), 'bundle'))).toEqual(diagnose(input));
  });
});

test("403s that may be planeprobe's own are no harm to users", () => {
  const forbidden = { 'authorization_attempts_total{result="no-opinion"}': 40 };
  const cluster = withDeletion(withPages(everywhere(forbidden)));
  const isRaised = (observations) =>
    diagnose({ ...cluster.input(), observations }).findings.some((it) => it.id === 'fault-located');
  const { observations } = cluster.input();
  const missing = { reason: 'denied', detail: 'RBAC denies GET /api/v1/nodes' };
  const denial = { kind: 'nodes', subject: 'cluster', source: 'nodes', from: now, to: now, missing };
  expect([isRaised(observations), isRaised([...observations, denial])]).toEqual([true, false]);
});

test('a deletion is a change, once', () => {
  const cluster = withDeletion(withPages(everywhere(refused(40))));
  const report = cluster.report(after(2, cluster));
  expect(report.changes.map(({ text }) => text)).toEqual(['one or more clusterrolebindings were deleted']);
  expect(place(report)).toBe('fault-located apiserver/config prod');
});
