import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { inPastTense } from '../../../src/core/past-tense.ts';
import { logPatterns } from '../../../src/features/patterns.ts';
import { shortened } from '../../../src/parse/log/quote.ts';
import { slowRead, slowSync } from './etcd-lines.ts';
import {
  compacted,
  etcdRun,
  every,
  journal,
  judged,
  klog,
  noServer,
  pod,
  serves,
  stamp,
  zap,
} from './log-lines.ts';
import { report, type Files } from './support.ts';

const headline = async (files: Files) => (await report(files)).headline;
const slow = (second: number) => slowRead(Date.parse(stamp(second)), 1500);
const nodes = [
  'NAME  STATUS  ROLES  AGE  VERSION',
  ...[1, 2, 3].map((it) => `m${it}  Ready  none  9d  v1.33.0`),
];

describe("the API server's request log", () => {
  const answer =
    (code: number, path = '/api/v1/nodes/w1', agent = 'app') =>
    (second: number) =>
      klog(
        second,
        'I',
        'httplog',
        `"HTTP" verb="GET" URI="${path}" latency="2ms" userAgent="${agent}/v1" resp=${code}`,
      );
  const before119 = (second: number) =>
    klog(second, 'I', 'wrap', 'GET /api/v1/nodes/w1: (2ms) 403 [kubelet/v1.13.0 192.0.2.9:4000]');
  const failing = 'warning, apiserver-requests-failing';

  test.each([
    ['a kubelet is locked out', answer(403, undefined, 'kubelet'), 4, failing],
    ['the same in the old format', before119, 4, failing],
    [
      "a kubelet asks for a deleted pod's config",
      answer(403, '/api/v1/namespaces/a/configmaps/b', 'kubelet'),
      4,
      'ok',
    ],
    ['one client lacks a role', answer(403), 4, 'ok'],
    ['most logins fail', answer(401), 1, failing],
    ['a third fail', answer(500), 4, failing],
    ['a few fail', answer(500), 60, 'ok'],
    ['objects are not found', answer(404), 1, 'ok'],
    ['it is not ready', answer(500, '/readyz'), 10, 'warning, apiserver-down'],
  ])('%s', async (_, line, step, expected) => {
    const log = [...every(0, 600, answer(200), 2), ...every(0, 600, line, step)];
    expect(await judged({ log })).toBe(expected);
  });
});

describe('a member that serves for a moment in each run', () => {
  const election = (second: number) => zap(second, '1b1b1b1b1b1b1b1b is starting a new election at term 2');
  const run = (start: number) => [...etcdRun(start), ...every(start + 10, start + 50, election)];
  const loop = [0, 60, 120, 180].flatMap(run).concat(etcdRun(240));

  test('has not recovered', async () => {
    expect(await headline({ log: loop })).toContain('quorum is lost');
  });

  test('has, once a run lasts', async () => {
    const { findings } = await report({ log: [...loop, compacted(900)] });
    expect(findings.filter(({ ended }) => !ended)).toEqual([]);
  });
});

describe('a kubelet that may not register', () => {
  const text =
    'Unable to register node with API server: nodes is forbidden: User "eve" cannot create resource "nodes"';
  const log = every(0, 60, (second) => klog(second, 'E', 'kubelet_node_status', text));

  test('is named with its user', async () => {
    expect(await headline({ log })).toMatch(/forbidden to register.*eve may not create nodes/);
  });

  test('is no fault if it soon may', async () => {
    const registers = klog(41, 'I', 'kubelet_node_status', 'Successfully registered node');
    expect(await judged({ log: [...log.slice(0, 5), registers] })).toBe('ok');
  });
});

describe('a transcript', () => {
  const listing = ['$ kubectl get nodes', ...nodes];
  const refused =
    'The connection to the server 192.0.2.1:6443 was refused - did you specify the right host or port?';
  const down = 'warning, apiserver-down';

  test.each([
    ["another tool's crash", [...listing, '$ ./shop', 'panic: no cart'], 'ok'],
    ["etcd's crash", [...listing, '$ sudo /opt/bin/etcd', 'panic: no cart'], 'warning, log-fatal-error'],
    ['a crash in a saved log', [...listing, '$ cat old.log', 'panic: no cart'], 'warning, log-fatal-error'],
    ['a mistyped option', ['$ kubectl get nodes --wide', 'error: unknown flag: --wide', ...listing], 'ok'],
    ['a refusal, then an answer', ['$ kubectl get nodes', refused, ...listing], 'ok'],
    ['an answer, then a refusal', [...listing, '$ kubectl get nodes', refused], down],
    ['a refusal from another cluster', ['$ kubectl --context b get ns', refused, ...listing], down],
  ])('%s', async (_, paste, expected) => {
    expect(await judged({ 'k3s-notes.txt': paste })).toBe(expected);
  });
});

test('a dump of Kubernetes 1.9 names its lost node', async () => {
  const Status = { NodeInfo: {}, Conditions: [{ Type: 'Ready', Status: 'Unknown' }] };
  const dump = JSON.stringify(
    { selfLink: '/api/v1/nodes', Items: [{ name: 'w9', Spec: {}, Status }] },
    null,
    4,
  );
  expect(await headline({ dump: [dump] })).toMatch(/^w9 is NotReady/);
});

describe('the headline', () => {
  test.each([60, 900])('puts an outage before slowness that goes on to second %i', async (until) => {
    const files = {
      [pod('etcd')]: [...every(0, until, slow), compacted(900)],
      [pod('kube-scheduler')]: every(600, 900, noServer),
    };
    expect(await headline(files)).toMatch(/^kube-scheduler on m7 cannot reach the API server.* was slow/);
  });

  test("tells a rule's finding that is over in the past, with its times", async () => {
    const syncs = every(0, 200, (second) => slowSync(Date.parse(stamp(second)), '1.6s'));
    expect(await headline({ [pod('etcd')]: [...syncs, compacted(4000)] })).toMatch(
      /disk on m7 was slow: WAL syncs took .* between .*08:00:00.* and .*08:03:20/,
    );
  });

  test('takes no file for a host', async () => {
    const { headline: text, findings } = await report({ 'saved.log': every(0, 200, slow) });
    expect(text).toMatch(/through the host of saved\.log\. Worst: etcd on the host of saved\.log logged/);
    expect(findings[0].subject).toBe('saved.log');
  });

  test('names a conversion webhook by its Service and kind', async () => {
    const text =
      'conversion webhook for shop.test/v1, Kind=Cart failed: Post "https://carts.shop.svc:443/convert": EOF';
    const { findings } = await report({ log: every(0, 60, (second) => klog(second, 'E', 'cacher', text)) });
    expect(findings).toMatchObject([
      { subject: 'carts.shop.svc', summary: expect.stringContaining('Cart of shop.test') },
    ]);
  });
});

test("a kubelet that was stopped is a warning beside another host's fault", async () => {
  const worker = [
    journal(9, 'systemd', 'Stopped kubelet.service - Agent', 'w1'),
    journal(90, 'sshd', 'closed', 'w1'),
  ];
  expect(await judged({ worker, [pod('etcd')]: [zap(0, 'no', {}, 'fatal')] })).toContain('service-failing');
});

describe("Rancher's collector", () => {
  const root = 'm7-2023-03-07_09_00_00';
  const scan = (second: number) =>
    zap(
      second,
      'rejected connection',
      { error: 'tls: first record does not look like a TLS handshake' },
      'warn',
    );
  const etcd = `${root}/rke2/podlogs/kube-system-etcd-m7`;

  test("its own errors, and a port scanner's, are no fault", async () => {
    const files = {
      [etcd]: [compacted(0), ...every(0, 400, scan), compacted(3000)],
      [`${etcd}-previous`]: [
        'Error from server (BadRequest): previous terminated container "etcd" in pod "etcd-m7" not found',
      ],
      [`${root}/rke2/kubectl/nodesdescribe`]: [
        'Error from server (Forbidden): nodes is forbidden: User "system:node:m7" cannot list resource "nodes"',
      ],
    };
    expect(await judged(files)).toBe('ok');
    expect(await judged({ [etcd]: [compacted(0), ...every(0, 600, scan, 5)] })).toBe(
      'warning, certificate-rejected',
    );
  });

  test('its dmesg is dated', async () => {
    const kill = '[Tue Mar  7 08:00:05 2023] Out of memory: Killed process 8 (kube-apiserver)';
    const { findings } = await report({
      [`${root}/systeminfo/dmesg`]: [kill, '[Tue Mar  7 09:00:00 2023] eth0: up'],
    });
    expect(findings).toMatchObject([{ id: 'apiserver-oom-killed', ended: stamp(5) }]);
  });
});

test.each([
  [300, 'warning, cause-not-found over'],
  [1500, 'warning, cause-not-found'],
])('an audit log of 1,500 s whose requests fail up to second %i: %s', async (until, expected) => {
  const event = (second: number) =>
    JSON.stringify({
      auditID: `id-${second}`,
      stage: 'ResponseComplete',
      verb: 'get',
      objectRef: { resource: 'pods' },
      responseStatus: { code: second <= until ? 500 : 200 },
      requestReceivedTimestamp: stamp(second),
      stageTimestamp: stamp(second),
    });
  expect(await judged({ audit: every(0, 1500, event, 2) })).toBe(expected);
});

test("a node's trouble that is over is told with its times", async () => {
  const stuck = (second: number) => klog(second, 'E', 'kubelet', 'pleg was last seen active 3m ago');
  const { findings } = await report({
    log: [...every(0, 600, stuck), klog(3000, 'I', 'kubelet', 'SyncLoop (PLEG)')],
  });
  expect(findings[0].summary).toMatch(/could not finish.* between .*08:00:00.* and .*08:10:00/);
});

test("etcdctl's list of alarms is read as JSON", async () => {
  const alarms = ['{"header":{"revision":3},"alarms":[{"memberID":2,"alarm":1}]}'];
  expect(await judged({ alarms, log: [serves(0)] })).toBe('critical, etcd-alarm');
});

test('a packed log may begin with a hole of any size', async () => {
  const log = gzipSync(Buffer.concat([Buffer.alloc(2e7), Buffer.from(`${compacted(0)}\n`)]));
  expect(await judged({ log })).toBe('ok');
});

test('a quote is shortened between words', () => {
  expect(shortened('first second third fourth fifth sixth seventh', 34)).toBe('first second … sixth seventh');
});

test('no summary keeps a verb of the present once it is over, or gains a wrong one', () => {
  const summaries = logPatterns.map(({ summary = '' }) =>
    inPastTense(summary).replaceAll('planeprobe does', ''),
  );
  expect(
    summaries.filter((it) =>
      / (?:is|are|has|does|cannot|fails|keeps) |(?:not|to) (?:took|had|went)/.test(it),
    ),
  ).toEqual([]);
});
