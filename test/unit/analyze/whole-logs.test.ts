import { describe, expect, test } from 'vitest';
import {
  compacted,
  etcdRun,
  every,
  journal,
  judged,
  klog,
  noEtcd,
  noServer,
  pod,
  podError,
  serverStarts,
  serves,
  stamp,
  zap,
} from './log-lines.ts';
import { report, type Files } from './support.ts';

const odd = (second: number) => klog(second, 'E', 'widget', `"Could not turn widget ${second}" err="stuck"`);
const portInUse = (second: number) =>
  zap(second, 'cannot listen', { error: 'listen tcp 192.0.2.5:2380: bind: address already in use' }, 'fatal');

describe('who speaks', () => {
  const errors = every(0, 60, noServer);
  const etcd = [compacted(0), compacted(60)];

  test.each<[string, Files]>([
    [
      'a section of minikube logs',
      { log: ['* ==> cilium-agent [0a1b] <==', ...errors, '==> etcd [2c3d] <==', ...etcd] },
    ],
    ['kubectl logs', { log: ['$ kubectl logs -n shop web-1', ...errors], etcd }],
    ['a file', { 'metrics-server.log': errors, etcd }],
    ["a journal's unit", { log: errors.map((line) => journal(60, 'backup', line)), etcd }],
  ])('an add-on in %s does not set the status', async (_, files) => {
    expect(await judged(files)).toBe('ok');
  });

  test("the scheduler's same lines do, and the add-on's support them", async () => {
    const addOn = every(0, 50, noServer);
    const { status, findings } = await report({
      [pod('kube-scheduler')]: errors,
      'coredns.log': addOn,
      etcd,
    });
    expect([status, findings.length]).toEqual(['warning', 1]);
    expect(findings[0].summary).toMatch(/^kube-scheduler on m7 /);
    expect(findings[0].evidence.join()).toContain('coredns.log');
  });

  test('a file that `tail` names is no add-on', async () => {
    expect(await judged({ log: ['==> api <==', ...errors], etcd })).toBe('warning, apiserver-down');
  });

  test("a program's pattern does not apply to another's line", async () => {
    const locked = every(0, 60, (second) => klog(second, 'W', 'manager', 'database is locked'));
    expect(await judged({ log: locked.map((line) => journal(60, 'k3s', line)) })).toContain(
      'sql-datastore-slow',
    );
    expect(await judged({ log: locked.map((line) => journal(60, 'kubelet', line)), etcd })).toBe('ok');
  });

  test.each(['** stderr **', '-- Reboot --', '=== kubelet ==='])('%s names no host', async (heading) => {
    const { headline } = await report({ log: [heading, ...errors] });
    expect(headline).toMatch(/^A client cannot reach/);
  });
});

describe('one timeline', () => {
  test.each(['before', 'after'])("klog's year is that of the dated lines %s it", async (place) => {
    const parts = [{ etcd: [compacted(0)] }, { server: every(0, 60, noEtcd) }];
    const { findings } = await report(
      Object.assign({}, ...(place === 'before' ? parts : parts.toReversed())),
    );
    expect(findings[0].evidence.join()).toContain('last at 2023-03-07T08:01:00');
  });

  test("a journal's zone does not pass for hours of silence", async () => {
    const local = journal(
      60 + 8 * 3600,
      'containerd',
      `time="${stamp(60)}" level=info msg="shim disconnected"`,
    );
    expect(await judged({ journal: [local], [pod('kube-apiserver')]: every(0, 60, noEtcd) })).toBe(
      'warning, etcd-member-down',
    );
  });
});

describe('how it ends', () => {
  const crashed = [zap(0, 'starting an etcd server'), portInUse(1)];

  test.each<[string, Files, string]>([
    ['a later run serves', { [pod('etcd')]: crashed, [pod('etcd', 'm7', 1)]: etcdRun(9) }, 'ok'],
    [
      'only another host serves',
      { [pod('etcd')]: crashed, [pod('etcd', 'm8')]: etcdRun(9) },
      'warning, component-start-failed',
    ],
    [
      'only an unnamed log serves',
      { 'a.log': crashed, 'b.log': etcdRun(9) },
      'warning, component-start-failed',
    ],
    [
      'only an earlier run served',
      { [pod('etcd', 'm7', 1)]: crashed, [pod('etcd')]: etcdRun(-900) },
      'warning, component-start-failed',
    ],
    [
      'etcd was restarted',
      { [pod('kube-apiserver')]: [serves(0), ...every(600, 680, noEtcd)], [pod('etcd')]: etcdRun(690) },
      'ok',
    ],
    [
      'etcd was away for long',
      { [pod('kube-apiserver')]: [serves(0), ...every(100, 900, noEtcd)], [pod('etcd')]: etcdRun(905) },
      'warning, etcd-member-down over',
    ],
    [
      'etcd went soon after a start',
      { log: [serverStarts(0), serves(5), ...every(30, 90, noEtcd)] },
      'warning, etcd-member-down',
    ],
    [
      'a server was stopped, beside a healthy etcd',
      {
        [pod('kube-apiserver')]: [
          serves(0),
          klog(9, 'I', 'controller', 'Shutting down kubernetes service endpoint reconciler'),
        ],
        [pod('etcd')]: [compacted(60)],
      },
      'unknown',
    ],
    [
      'a kubelet failed, and etcd goes on',
      {
        log: [
          journal(0, 'systemd', 'kubelet.service: Main process exited, code=exited, status=1/FAILURE'),
          journal(60, 'etcd', compacted(60)),
        ],
      },
      'warning, service-failing',
    ],
    [
      'the API server was killed, and came back',
      {
        log: [
          journal(0, 'kernel', 'Out of memory: Killed process 8 (kube-apiserver)'),
          journal(3000, 'etcd', compacted(3000)),
        ],
        [pod('kube-apiserver')]: [serverStarts(30), serves(35)],
      },
      'warning, apiserver-oom-killed over',
    ],
  ])('%s', async (_, files, expected) => {
    expect(await judged(files)).toBe(expected);
  });

  test('an outage that is over is told with its times', async () => {
    const { headline } = await report({ log: [...every(0, 600, noEtcd), serves(4000)] });
    expect(headline).toMatch(/could not connect.* between .*08:00:00.* and .*08:10:00 UTC, and is over/);
  });
});

describe('a container that exited', () => {
  const row = (state: string, attempt: number) =>
    `0a1b   2c3d   3 minutes ago   ${state}   etcd   ${attempt}   4e5f   etcd-m7`;

  test('is over if the next attempt runs', async () => {
    expect(await judged({ ps: [row('Running', 9), row('Exited', 8)], etcd: [compacted(0)] })).toBe('ok');
    expect(await judged({ ps: [row('Exited', 8)], etcd: [compacted(0)] })).toBe(
      'warning, component-start-failed',
    );
  });

  test.each([
    [3000, 'ok'],
    [60, 'warning, log-fatal-error'],
  ])('with its host read %i s on: %s', async (later, expected) => {
    expect(
      await judged({
        [pod('kube-scheduler')]: [klog(0, 'F', 'server', 'no')],
        [pod('etcd')]: [compacted(later)],
      }),
    ).toBe(expected);
  });

  test("minikube's two runs of etcd are one member, on the journal's host", async () => {
    const log = [
      '==> Docker <==',
      journal(0, 'dockerd', 'up'),
      '==> etcd [0a] <==',
      compacted(0),
      '==> etcd [1b] <==',
      compacted(600),
    ];
    expect((await report({ log })).members.map(({ host }) => host)).toEqual(['m7']);
  });
});

test('an object that cannot be decrypted is named by its kind alone', async () => {
  const line = (second: number) =>
    klog(
      second,
      'E',
      'cacher',
      'unable to transform key "/registry/secrets/shop/hunter2": no matching prefix found',
    );
  const result = await report({ log: every(0, 60, line) });
  expect(result.headline).toContain('cannot decrypt stored objects (secrets)');
  expect(JSON.stringify(result)).not.toContain('hunter2');
});

test.each([
  ['kube-system/etcd-m7', 'warning, component-start-failed'],
  ['shop/etcd-0', 'ok'],
])('a missing image of %s: %s', async (name, expected) => {
  const line = (second: number) =>
    podError(
      second,
      `"Error syncing pod" err="failed to \\"StartContainer\\" for \\"etcd\\" with ErrImagePull: no" pod="${name}"`,
    );
  expect(await judged({ log: every(0, 60, line), [pod('kube-apiserver')]: [serves(0)] })).toBe(expected);
});

test.each([
  [[journal(90, 'sshd', 'session closed')], 'warning, service-failing'],
  [
    [journal(12, 'systemd', 'Started kubelet.service - Node agent'), journal(90, 'sshd', 'session closed')],
    'ok',
  ],
  [[], 'ok'],
])('a kubelet that was stopped counts only if its host goes on without it (%#)', async (later, expected) => {
  const stops = ['Stopping', 'Stopped'].map((word) =>
    journal(9, 'systemd', `${word} kubelet.service - Node agent`),
  );
  expect(await judged({ log: [journal(0, 'etcd', compacted(0)), ...stops, ...later] })).toBe(expected);
});

test("a start of the old containers does not excuse minikube's verdict", async () => {
  const log = [
    '==> Last Start <==',
    klog(20, 'W', 'out', 'X Exiting due to HOST_NO_ROOM: too little memory'),
    '==> etcd [0a] <==',
    ...etcdRun(0),
  ];
  expect(await judged({ log })).toBe('warning, component-start-failed');
});

test.each([
  ['kube-scheduler', 'ok'],
  ['kube-controller-manager', 'warning, controller-restarting'],
])("the scheduler's crash loop, after which %s stands by: %s", async (name, expected) => {
  const backOff = (second: number) =>
    podError(
      second,
      'back-off 40s restarting failed container=kube-scheduler pod=kube-scheduler-m7_kube-system',
    );
  const standsBy = [klog(70, 'I', 'leaderelection', 'attempting to acquire leader lease')];
  expect(
    await judged({ log: every(0, 60, backOff), [pod(name)]: standsBy, [pod('etcd')]: [compacted(70)] }),
  ).toBe(expected);
});

test('no note under OK says that quorum is lost', async () => {
  const elections = every(1, 21, (second) =>
    zap(second, '1b1b1b1b1b1b1b1b is starting a new election at term 2'),
  );
  const { status, findings } = await report({ log: [etcdRun(0)[0], ...elections, etcdRun(30)[1]] });
  expect([status, findings[0].summary]).toEqual([
    'ok',
    expect.stringMatching(/^Around a start.*no leader\.$/),
  ]);
});

describe('unknown errors', () => {
  const server = (lines: string[]) => ({ [pod('kube-apiserver')]: lines, [pod('etcd')]: [compacted(100)] });

  test('are counted by their template, and are no warning and no OK', async () => {
    const { status, findings } = await report(server([serves(0), ...every(0, 100, odd)]));
    expect(status).toBe('unknown');
    expect(findings).toMatchObject([{ severity: 'info', summary: expect.stringContaining('(11 times)') }]);
  });

  test('warn beside harm that has no cause', async () => {
    const files = { ...server(every(0, 100, odd)), [pod('kube-scheduler')]: every(0, 100, noServer) };
    expect(await judged(files)).toBe('warning, apiserver-down, log-repeated-error');
  });

  test.each([
    [[], 'warning, log-fatal-error'],
    [[serves(600)], 'ok'],
  ])('warn if they are fatal and nothing follows (%#)', async (later, expected) => {
    expect(await judged({ log: [serves(0), klog(9, 'F', 'widget', 'the moon is full'), ...later] })).toBe(
      expected,
    );
  });

  test("a workload's are a note, which is not the headline", async () => {
    const pull = (second: number) =>
      podError(second, '"Error syncing pod, skipping" err="with ErrImagePull: no" pod="shop/web"');
    const { status, headline, findings } = await report({ log: every(0, 60, pull), etcd: [compacted(9)] });
    expect([status, headline]).toEqual(['ok', expect.stringMatching(/^Nothing wrong/)]);
    expect(findings[0].summary).toContain('shop/web');
  });
});

describe("an installer's or a host's own verdict", () => {
  const talos = (second: number, text: string) =>
    `192.0.2.7: user: warning: [${stamp(second)}]: [talos] ${text}`;
  const fails = talos(0, 'service[etcd](Running): Health check failed: context deadline exceeded');
  const rows = (row: string) => [
    'NODE  SERVICE  STATE  HEALTH  LAST CHANGE  LAST EVENT',
    row,
    '192.0.2.8   etcd   Running   OK   9h1m0s ago   Health check successful',
  ];
  const manifest = (name: string) =>
    klog(
      0,
      'E',
      'file',
      `"Could not process manifest file" err="/m/${name}: couldn't parse as pod(yaml: line 3: bad), please check config file"`,
    );
  const hangsUp = (second: number) =>
    klog(second, 'E', 'writers', 'apiserver was unable to write a JSON response: http: Handler timeout');
  const retry = (error: string) => (second: number) =>
    klog(second, 'W', 'cacher', `retrying of unary invoker failed: rpc error: code = ${error}`);

  test.each<[string[], RegExp]>([
    [
      ['[control-plane-check] kube-scheduler is not healthy after 4m0.0002s'],
      /^warning .*kube-scheduler was not healthy/,
    ],
    [
      ['[preflight] Running pre-flight checks', '\t[ERROR Port-6443]: Port 6443 is in use'],
      /^warning .*Port 6443 is in use/,
    ],
    [
      [
        '[init] Using Kubernetes',
        "[kubelet-check] It seems like the kubelet isn't running or healthy.",
        'Your Kubernetes control-plane has initialized successfully!',
      ],
      /^ok /,
    ],
    [
      ['* minikube v1.34.0 on Debian', 'X Exiting due to RSRC_INSUFFICIENT_CORES: has less than 2 CPUs'],
      /^warning .*less than 2 CPUs/,
    ],
    [
      [
        '* minikube v1.34.0 on Debian',
        'The connection to the server localhost:8443 was refused',
        '* Done! kubectl is now configured',
      ],
      /^ok /,
    ],
    [
      rows('192.0.2.7   etcd   Preparing   ?   12m3s ago   Running pre state'),
      /^warning .*etcd on 192.0.2.7 .*12m3s/,
    ],
    [rows('192.0.2.7   etcd   Preparing   ?   3s ago   Running pre state'), /^ok /],
    [
      [fails, talos(9, 'service[apid](Running): Health check successful')],
      /^warning .*etcd on 192.0.2.7 fails/,
    ],
    [[fails, talos(9, 'service[etcd](Running): Health check successful')], /^ok /],
    [every(0, 600, (second) => talos(second, 'OOM controller triggered'), 300), /^warning .*OOM.*3 times/],
    [[manifest('etcd.yaml')], /^warning .*etcd.yaml: yaml: line 3: bad/],
    [[manifest('4913')], /^unknown /],
    [[serves(0), ...every(0, 200, hangsUp)], /^ok /],
    [[serves(0), ...every(0, 200, retry('OutOfRange desc = required revision has been compacted'))], /^ok /],
    [[serves(0), ...every(0, 200, retry('DeadlineExceeded'))], /^warning .*etcd did not answer/],
  ])('%#: %j', async (log, expected) => {
    const { status, headline } = await report({ log });
    expect(`${status} ${headline}`).toMatch(expected);
  });
});
