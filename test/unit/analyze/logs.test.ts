import { describe, expect, test } from 'vitest';
import { logPatterns } from '../../../src/features/patterns.ts';
import { phrases } from '../../../src/features/nodes/patterns.ts';
import { report } from './support.ts';

const stamp = (second: number) => new Date(Date.UTC(2026, 4, 7, 8, 0, second)).toISOString();
type Form = (second: number) => string;

const klog =
  (level: string, file: string, text: string): Form =>
  (second) =>
    `${level}0507 ${stamp(second).slice(11, 23)}000       1 ${file}.go:77] ${text}`;
const zap =
  (level: string, msg: string, fields = {}): Form =>
  (second) =>
    JSON.stringify({ level, ts: stamp(second), caller: 'etcdserver/server.go:77', msg, ...fields });
const capnslog =
  (level: string, text: string): Form =>
  (second) =>
    `${stamp(second).slice(0, 23).replace('T', ' ')}000 ${level} | ${text}`;
const journal =
  (unit: string, inner: Form | string): Form =>
  (second) =>
    `May 07 ${stamp(second).slice(11, 19)} m7 ${unit}[61]: ${typeof inner === 'string' ? inner : inner(second)}`;
const k3s = (level: string, msg: string) =>
  journal('k3s', (second) => `time="${stamp(second)}" level=${level} msg=${JSON.stringify(msg)}`);
const times = (form: Form, count = 6, from = 0) =>
  Array.from({ length: count }, (_, index) => form(from + index * 5));

const http = (verb: string, uri: string, latency: string, agent: string, code = 200) =>
  klog(
    'I',
    'httplog',
    `"HTTP" verb="${verb}" URI="${uri}" latency="${latency}" userAgent="${agent}/v1" resp=${code}`,
  );
const served = http('GET', '/api/v1/namespaces/a', '3ms', 'kubectl');
const call = (ms: number) =>
  klog(
    'I',
    'round_trippers',
    `GET https://192.0.2.1:6443/api/v1/nodes?limit=500 200 OK in ${ms} milliseconds`,
  );
const backOff = (name: string, pod: string) =>
  journal(
    'kubelet',
    klog(
      'E',
      'pod_workers',
      `Error syncing pod 1f, skipping: failed to "StartContainer" for "${name}" with CrashLoopBackOff: "Back-off 40s restarting failed container=${name} pod=${pod}(1f)"`,
    ),
  );
const refused = klog(
  'W',
  'clientconn',
  'grpc: addrConn.createTransport failed to connect to {https://192.0.2.5:2379  <nil> 0 <nil>}. Err :connection error: desc = "transport: Error while dialing dial tcp 192.0.2.5:2379: i/o timeout". Reconnecting...',
);
const etcdReady = zap('info', 'ready to serve client requests');
const odd = klog('E', 'widget', '"Could not turn the widget" err="it is stuck" widget="w-1"');

// prettier-ignore
const faults: [id: string, mentions: string, Form][] = [
  ['etcd-cluster-id-mismatch', '77aa77aa77aa77aa', capnslog('E', 'rafthttp: request sent was ignored (cluster ID mismatch: peer[1b1b1b1b1b1b1b1b]=66cc66cc66cc66cc, local=77aa77aa77aa77aa)')],
  ['etcd-data-corrupt', 'damaged', capnslog('C', 'etcdserver: read wal error (walpb: crc mismatch) and cannot be repaired')],
  ['etcd-data-corrupt', 'lost entries', () => 'panic: tocommit(90) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?'],
  ['etcd-membership-wrong', 'already been bootstrapped', zap('fatal', 'discovery failed', { error: 'member 1b1b1b1b1b1b1b1b has already been bootstrapped' })],
  ['etcd-membership-wrong', 'https://192.0.2.8:2380', k3s('info', 'Failed to test etcd connection: this server is a not a member of the etcd cluster. Found [a-1=https://192.0.2.7:2380 m7-2=https://192.0.2.8:2380], expect: m7-2=https://192.0.2.9:2380')],
  ['etcd-member-not-serving', 'publish', capnslog('E', 'etcdserver: publish error: etcdserver: request timed out')],
  ['etcd-no-quorum', 'election', capnslog('I', 'raft: 1b1b1b1b1b1b1b1b is starting a new election at term 9')],
  ['etcd-member-down', '192.0.2.5:2379', refused],
  ['etcd-alarm', 'NOSPACE', klog('E', 'status', 'apiserver received an error that is not an metav1.Status: etcdserver: mvcc: database space exceeded')],
  ['certificate-expired', '192.0.2.6', capnslog('I', 'embed: rejected connection from "192.0.2.6:5100" (error "tls: failed to verify client\'s certificate: x509: certificate has expired or is not yet valid", ServerName "")')],
  ['certificate-rejected', 'unknown authority', zap('warn', 'rejected connection', { 'remote-addr': '192.0.2.6:5100', error: 'x509: certificate signed by unknown authority' })],
  ['sql-datastore-slow', '2.5 s', k3s('warning', 'Slow SQL (started: 2026-05-07) (total time: 2.5s): SELECT MAX(id) FROM kine')],
  ['webhook-failing', 'check.example.org', klog('W', 'dispatcher', 'Failed calling webhook, failing closed check.example.org: failed calling webhook "check.example.org": Post "https://a.b.svc:443/": x509: certificate signed by unknown authority')],
  ['webhook-slow', 'check.example.org', () => 'Trace[81]: ["Call validating webhook" configuration:c,webhook:check.example.org,resource:/v1, Resource=pods,operation:CREATE,UID:1 4002ms (08:00:00.000)]'],
  ['apiservice-unavailable', 'v1.things.example.org', klog('E', 'available_controller', 'v1.things.example.org failed with: failing or missing response from https://192.0.2.4:443/apis/things.example.org/v1: context deadline exceeded')],
  ['apiservice-unavailable', 'things.example.org', klog('E', 'memcache', "couldn't get resource list for things.example.org/v1: the server is currently unable to handle the request")],
  ['apiserver-throttling', '429', http('GET', '/api/v1/nodes/a', '1ms', 'agent', 429)],
  ['client-overload', 'greedy', klog('I', 'trace', 'Trace[5]: "List" url:/api/v1/secrets,user-agent:greedy/v0.0.0 (linux/amd64),client:192.0.2.3 (07-May-2026 08:00:00.000) (total time: 9120ms):')],
  ['apiserver-requests-slow', '1.5 s', http('LIST', '/api/v1/pods', '1.5s', 'kube-scheduler')],
  ['apiserver-slow', '/api/v1/nodes', call(5200)],
  ['client-side-throttling', '2 s', klog('I', 'request', '"Waited before sending request" delay="2.01s" reason="client-side throttling, not priority and fairness" verb="GET"')],
  ['apiserver-slow', 'in the server', klog('I', 'round_trippers', 'HTTP Statistics: DNSLookup 0 ms Dial 2 ms TLSHandshake 9 ms ServerProcessing 6100 ms Duration 6120 ms')],
  ['client-connection-slow', 'DNSLookup', klog('I', 'round_trippers', 'HTTP Statistics: DNSLookup 5004 ms Dial 2 ms TLSHandshake 9 ms Duration 5030 ms')],
  ['component-start-failed', 'etcd on m7', backOff('etcd', 'etcd-m7_kube-system')],
  ['component-start-failed', '--insecure-port', () => 'Error: unknown flag: --insecure-port'],
  ['controller-restarting', 'kube-scheduler on m7', backOff('kube-scheduler', 'kube-scheduler-m7_kube-system')],
  ['controller-lease-lost', 'kube-scheduler', klog('I', 'leaderelection', 'failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition')],
  ['etcd-restarting', '6 times', zap('info', 'starting an etcd server')],
  ['node-cri-unavailable', 'in time', klog('E', 'log', '"ListContainers with filter from runtime service failed" err="rpc error: code = DeadlineExceeded"')],
  ['apiserver-slow', 'did not answer', klog('E', 'leaderelection', 'error retrieving resource lock a/b: Get "https://192.0.2.1:6443/apis/x/v1/leases/b": context deadline exceeded')],
  ['service-failing', 'kubelet', () => '    Process: 7 ExecStart=/usr/bin/kubelet $ARGS (code=exited, status=1/FAILURE)'],
  ['component-start-failed', 'attempt 12', () => '0a1b2c   3d4e5f   40 seconds ago   Exited   kube-apiserver   12   6a7b8c   kube-apiserver-m7'],
  ['etcd-member-isolated', '2c2c2c2c2c2c2c2c', zap('info', '1b1b1b1b1b1b1b1b [logterm: 3, index: 9, vote: 0] ignored MsgPreVote from 2c2c2c2c2c2c2c2c [logterm: 2, index: 4] at term 3: lease is not expired (remaining ticks: 7)')],
  ['service-failing', 'rke2-server.service', journal('systemd', 'rke2-server.service: Main process exited, code=killed, status=9/KILL')],
  ['service-failing', 'etcd on 192.0.2.7 failed with status 2', (second) => `192.0.2.7: user: warning: [${stamp(second)}]: [talos] service[etcd](Waiting): Error running Containerd(etcd), going to restart forever: task "etcd" failed: exit code 2`],
  ['component-start-failed', 'phase check-etcd', () => 'error execution phase check-etcd: etcd cluster is not healthy'],
  ['etcd-member-not-serving', 'kubeadm', () => 'etcd cluster is not healthy: no answer'],
  ['service-failing', 'restart 4', journal('systemd', 'etcd.service: Scheduled restart job, restart counter is at 4.')],
  ['apiserver-requests-failing', '502 Bad Gateway', klog('I', 'round_trippers', 'GET https://192.0.2.1:6443/api 502 Bad Gateway in 4 milliseconds')],
  ['component-start-failed', 'attempt 1', () => '0a1b   2c3d   "etcd"   1 minute ago   Exited (1) 9 seconds ago   k8s_etcd_etcd-m7_kube-system_4e5f_1'],
  ['etcd-member-down', '2380: connection refused', () => '2026-01-05 10:00:00.000000 W | rafthttp: health check for peer 2c2c2c2c2c2c2c2c could not connect: dial tcp 192.0.2.9:2380: getsockopt: connection refused'],
  ['apiserver-oom-killed', 'on m7', journal('kernel', 'Out of memory: Killed process 8 (kube-apiserver) total-vm:9kB')],
  ['master-memory-low', 'killed etcd', () => '[  77.100200] Memory cgroup out of memory: Kill process 8 (etcd) score 1900 or sacrifice child'],
  ['master-memory-low', 'm7 uses 98%', () => 'm7     900m    22%    7700Mi    98%'],
  ['master-cpu-starved', 'used up', () => '%Cpu(s): 88.1 us, 10.6 sy,  0.0 ni,  0.9 id,  0.4 wa,  0.0 hi,  0.0 si,  0.0 st'],
  ['master-cpu-starved', 'used up', () => '          60.00    0.00    9.00    0.50   30.00    0.50'],
  ['etcd-slow-disk', '120 s', journal('kernel', 'INFO: task etcd:8 blocked for more than 120 seconds.')],
  ['etcd-member-down', 'etcd-2 at 192.0.2.9:2379', () => 'etcd-2    Unhealthy   Get "https://192.0.2.9:2379/health": EOF'],
  ['etcd-member-down', '2c2c2c2c2c2c2c2c', zap('warn', 'dropped internal Raft message since sending buffer is full', { 'remote-peer-id': '2c2c2c2c2c2c2c2c' })],
  ['etcd-member-down', 'm7', () => 'kube-system   etcd-m7   0/1   CrashLoopBackOff   9 (1m ago)   3d'],
  ['apiserver-down', 'waits for its etcd', k3s('info', 'Waiting for etcd server to become available')],
  ['apiserver-requests-failing', 'ServiceUnavailable', () => 'Error from server (ServiceUnavailable): the server is currently unable to handle the request (get nodes)'],
  ['node-not-ready', 'its node m7', klog('E', 'kubelet', '"Error getting node" err="node \\"m7\\" not found"')],
  ['log-fatal-error', 'etcd on m7 printed a stack trace', journal('etcd', '\t/src/server/backend.go:81 +0x1c')],
  ['log-fatal-error', 'the moon is full', zap('fatal', 'cannot go on', { error: 'the moon is full' })],
];

test.each(faults)('%s, naming %s', async (id, mentions, form) => {
  const { status, findings } = await report({ log: times(form) });
  expect(findings[0]).toMatchObject({ id, summary: expect.stringContaining(mentions) });
  expect(findings[0].evidence[0]).toMatch(/^log:\d+: |\(log:\d+\)$/);
  expect(['warning', 'critical']).toContain(status);
});

// prettier-ignore
test.each<[string, string[]]>([
  ['a start that waited for etcd', [...times(refused), klog('I', 'storage_scheduling', 'all system priority classes are created successfully or already exist.')(40)]],
  ['a member that waited for its peers', [...times(zap('warn', 'failed to publish local member to cluster through raft')), etcdReady(40)]],
  ['one election', [zap('info', '1b1b1b1b1b1b1b1b is starting a new election at term 2')(0), etcdReady(1)]],
  ['port checks', [etcdReady(0), ...times(zap('warn', 'rejected connection', { error: 'EOF' }))]],
  ['long watches', [served(0), ...times(http('WATCH', '/api/v1/pods?watch=true', '7m3s', 'agent'))]],
  ['an eviction that a budget refuses', [served(0), ...times(http('POST', '/api/v1/namespaces/a/pods/b/eviction', '4ms', 'kubectl', 429))]],
  ['a webhook that denies', [served(0), ...times(klog('W', 'dispatcher', 'rejected by webhook "check.example.org": admission webhook denied the request'))]],
  ['one slow statement, long ago', [k3s('info', 'Slow SQL (started: 1) (total time: 1.1s): SELECT 1')(0), k3s('info', 'COMPACT compacted from 1 to 9 in 1 transactions over 8ms')(900)]],
  ['quick calls', times(call(40))],
  ['a short wait in the client', [call(40)(0), ...times(klog('I', 'request', 'Waited for 180.2ms due to client-side throttling, not priority and fairness'))]],
  ['a restart of containerd', [klog('I', 'ssh_runner', 'Completed: systemctl restart containerd: (2.1s)')(0), klog('I', 'kubelet_node_status', '"Successfully registered node" node="a"')(9)]],
  ['a k3s that finished its start', [...times(k3s('info', 'Waiting for API server to become available')), k3s('info', 'k3s is up and running')(40)]],
  ['a kubelet that then registered', [...times(klog('E', 'kubelet', 'node "m7" not found')), klog('I', 'kubelet_node_status', 'Successfully registered node m7')(40)]],
  ['a stack trace that its program outlived', [served(0), '\t/src/log.go:60 +0xcd', served(30)]],
  ["a workload's OOM kill", [journal('kernel', 'Memory cgroup out of memory: Killed process 8 (java)')(0), served(1)]],
  ['a container that a reboot ended', [served(0), '0a1b   2c3d   "etcd"   1 day ago   Exited (255) 2 minutes ago   k8s_etcd_etcd-m7_kube-system_4e5f_1']],
  ['CPUs that only wait, or have room', [served(0), served(1), '   9.00   0.00   1.00   89.00   0.00   1.00', '%Cpu(s): 60.0 us,  9.0 sy,  0.0 ni, 31.0 id,  0.0 wa', 'm7  900m  22%  700Mi  61%']],
  ["a workload's etcd", [served(0), 'etcd-0   0/1   CrashLoopBackOff   9   3d']],
  ['a unit that never ran', ['○ rke2-agent.service - Agent', '   Active: inactive (dead)', served(0)]],
  ['a service that came back', [journal('systemd', 'k3s.service: Main process exited, code=exited, status=1/FAILURE')(0), k3s('info', 'k3s is up and running')(20)]],
])('%s is OK', async (_, log) => {
  expect((await report({ log })).status).toBe('ok');
});

test.each([
  ['failed (Result: exit-code) since Thu', 'exited, status=1/FAILURE', 'has failed: kubelet.service'],
  ['inactive (dead) since Thu', 'exited, status=0/SUCCESS', 'kubelet.service has stopped'],
])('systemctl status with "%s" is one finding, which names the unit', async (active, code, summary) => {
  const log = [
    '× kubelet.service - Node agent',
    `  Active: ${active}`,
    `  Process: 7 ExecStart=/opt/run.sh (code=${code})`,
  ];
  expect((await report({ log })).findings).toMatchObject([
    { subject: 'kubelet.service', summary: expect.stringContaining(summary) },
  ]);
});

test("the member that did not answer etcdctl leads, and not etcdctl's own warning", async () => {
  const log = [
    zap('warn', 'retrying of unary invoker failed', { error: 'context deadline exceeded' })(0),
    'Failed to get the status of endpoint https://192.0.2.9:2379 (context deadline exceeded)',
    'https://192.0.2.8:2379, 1b1b1b1b1b1b1b1b, 3.5.9, 20 MB, true, false, 4, 900, 900, ',
  ];
  expect((await report({ log })).headline).toContain('192.0.2.9');
});

test.each([
  [9, 'warning'],
  [0, 'unknown'],
])('one audit event that took %d s is %s', async (seconds, status) => {
  const event = {
    auditID: '1',
    stage: 'ResponseComplete',
    verb: 'get',
    user: { username: 'ann' },
    objectRef: { resource: 'pods' },
  };
  const log = [
    JSON.stringify({ ...event, requestReceivedTimestamp: stamp(0), stageTimestamp: stamp(seconds) }),
  ];
  expect((await report({ log })).status).toBe(status);
});

describe('never OK by default', () => {
  test.each<[string, string[]]>([
    ['lines that show nothing', times(zap('info', 'opened backend db'))],
    [
      'lines that a pager cut',
      times(journal('k3s', 'time="2026-05-07T08:00:00Z" level=error msg="Failed to co>')),
    ],
    ['a start that is not seen to succeed', [etcdReady(0), zap('info', 'starting an etcd server')(60)]],
    ['a server that was stopped', [etcdReady(0), zap('info', 'received signal; shutting down')(9)]],
    ['an unknown error at the end', [served(0), odd(5)]],
    ['mostly something else', [etcdReady(0), ...times(() => 'Dear support, it is slow.')]],
  ])('%s: unknown, with what to add', async (_, log) => {
    expect(await report({ log })).toMatchObject({
      status: 'unknown',
      headline: expect.stringContaining('Add '),
    });
  });

  test('what is wrong at the end outranks what ended hours before', async () => {
    const early = times(k3s('info', 'Slow SQL (started: 1) (total time: 9s): SELECT 1'));
    const { findings } = await report({
      log: [...early, ...times(journal('k3s', 'Error from server (InternalError): no'), 6, 20_000)],
    });
    expect(findings.map(({ id, ended }) => [id, ended !== null])).toEqual([
      ['apiserver-requests-failing', false],
      ['sql-datastore-slow', true],
    ]);
  });

  test('an unknown error is only a note beside a known fault', async () => {
    const { findings } = await report({ log: [...times(odd), ...times(refused)] });
    expect(findings.map(({ severity }) => severity)).toEqual(['warning', 'info']);
  });

  test('slow requests that a start excuses are counted in a note', async () => {
    const slow = zap('warn', 'apply request took too long', { took: '200ms' });
    const { inputs } = await report({ log: [zap('info', 'starting an etcd server')(0), ...times(slow, 3)] });
    expect(inputs?.[0].notes.join()).toMatch(/3 slow requests within 30 s/);
  });
});

test.each([
  k3s(
    'info',
    'Slow SQL (started: 1) (total time: 2s): INSERT INTO kine(value) values(?) : [[/registry/secrets/a hunter2]]',
  ),
  klog('F', 'server', 'cannot open mysql://k3s:hunter2@db.example/k3s'),
  klog('I', 'request', 'Response Body: {"data":"hunter2","message":"failed calling webhook \\"a.b\\""}'),
])('no credential is quoted (%#)', async (form) => {
  expect(JSON.stringify(await report({ log: times(form) }))).not.toContain('hunter2');
});

test('a script that checks etcd while its host is renamed shows one member', async () => {
  const check = (host: string) =>
    `May 07 08:00:00 ${host} up.sh[4]: https://localhost:2379 is healthy: successfully committed proposal: took = 4ms`;
  expect((await report({ log: ['new', 'm7'].map(check) })).members).toHaveLength(1);
});

test('the table has no two patterns of one name, and ends a sign only by one that it has', () => {
  const names = logPatterns.map(({ name }) => name);
  expect(new Set(names).size).toBe(names.length);
  const named = logPatterns.flatMap(({ endedBy = [], alongside = [] }) => [...endedBy, ...alongside]);
  expect(named.filter((name) => !names.includes(name))).toEqual([]);
});

test("only a node's own phrases go into the forced command", () => {
  const others = logPatterns.filter(({ weight }) => weight).flatMap(({ says }) => says);
  expect(phrases.filter((phrase) => others.includes(phrase))).toEqual([]);
});
