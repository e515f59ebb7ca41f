import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { analyzed, evidenceOf, finding, klog, logfmt, said } from './support.ts';

const swap = String.raw`"command failed" err="failed to run Kubelet: running with swap on is not supported, please disable swap"`;
const unknownService = String.raw`"command failed" err="failed to run Kubelet: validate service connection: rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService"`;
const cni = String.raw`"Container runtime network not ready" networkReady="NetworkReady=false message:Network plugin returns error: cni plugin not initialized"`;
const lease = (error: string) => `"Failed to ensure lease exists, will retry" err="${error}" interval="7s"`;
const forbidden = (object: string, user: string) =>
  lease(String.raw`${object} is forbidden: User \"system:${user}\" cannot get resource \"leases\"`);
const inotify =
  logfmt(60, 'msg="starting containerd"') +
  logfmt(
    59,
    'msg="failed to load plugin io.containerd.grpc.v1.cri" error="failed to create cni conf monitor for default: failed to create fsnotify watcher: too many open files"',
  ) +
  logfmt(58, 'msg="containerd successfully booted in 0.03s"');

describe('one decisive line', () => {
  // prettier-ignore
  test.each([
    [klog(0, swap), 'node-swap-on a.log cause'],
    [klog(0, swap.toUpperCase()), 'node-swap-on a.log cause'],
    ['failed to run Kubelet: running with swap on is not supported\n', 'node-swap-on a.log cause'],
    [klog(0, forbidden(String.raw`leases.coordination.k8s.io \"w2\"`, 'node:w1')), 'node-certificate-mismatch w2 cause'],
    [klog(0, String.raw`"Unable to register node with API server" err="nodes \"w2\" is forbidden: node \"w1\" is not allowed to modify node \"w2\""`), 'node-certificate-mismatch w2 cause'],
    [klog(0, lease('Unauthorized')), 'node-certificate-mismatch a.log suspected'],
    [klog(1, 'part of the existing bootstrap client certificate is expired: 2026-01-01') + klog(0, '"command failed" err="failed to run Kubelet: stat /etc/kubernetes/bootstrap-kubelet.conf: no such file"'), 'node-certificate-expired a.log cause'],
    [klog(0, '"The currently active client certificate has expired and the server is responsive, exiting."'), 'node-certificate-expired a.log cause'],
    [klog(0, '"Current certificate is expired" logger="kubernetes.io/kube-apiserver-client-kubelet"'), 'node-certificate-expired a.log cause'],
    [klog(0, cni), 'node-cni-missing a.log suspected'],
    [[400, 320, 240, 160, 80, 0].map((at) => klog(at, cni)).join(''), 'node-cni-missing a.log cause'],
    [klog(0, 'NetworkPluginNotReady message:No CNI configuration file in /etc/cni/net.d/. Has your network provider started?'), 'node-cni-missing a.log suspected'],
    [inotify, 'node-inotify-exhausted a.log cause'],
    [logfmt(0, 'msg="could not create new watcher too many open files"'), 'node-inotify-exhausted a.log cause'],
    [klog(0, '"Failed to start cAdvisor" err="inotify_init: too many open files"'), 'node-inotify-exhausted a.log cause'],
    [klog(0, '"Failed to start cAdvisor" err="inotify_add_watch /sys/fs/cgroup: no space left on device"'), 'node-inotify-exhausted a.log cause'],
    ['containerd: failed to load TOML: /etc/containerd/config.toml: (14, 2): duplicated tables\n', 'node-runtime-config-invalid a.log cause'],
    ['containerd: failed to unmarshal TOML: toml: table cni already exists\n', 'node-runtime-config-invalid a.log cause'],
    [logfmt(0, 'msg="validating runtime config: failed to add watch on /etc/cni/net.d: no space left on device"'), 'node-inotify-exhausted a.log cause'],
    [klog(0, '"RunPodSandbox from runtime service failed" err="cri-o configured with systemd cgroup manager, but did not receive slice as parent: /kubepods/burstable"'), 'node-cgroup-mismatch a.log cause'],
    [klog(0, '"RunPodSandbox from runtime service failed" err="cri-o configured with cgroupfs cgroup manager, but received systemd slice as parent: kubepods.slice"'), 'node-cgroup-mismatch a.log cause'],
    [klog(0, unknownService), 'node-cri-unavailable a.log symptom'],
    [klog(0, '"Skipping pod synchronization" err="PLEG is not healthy: pleg was last seen active 3m5s ago"'), 'node-pleg-stuck a.log cause'],
    [klog(0, '"Skipping pod synchronization" err="[container runtime is down, PLEG is not healthy: pleg was last seen active 3m5s ago]"'), 'node-cri-unavailable a.log symptom'],
    [klog(0, String.raw`failed to run Kubelet: misconfiguration: kubelet cgroup driver: \"systemd\" is different from docker cgroup driver`), 'node-cgroup-mismatch a.log cause'],
    [klog(0, '"command failed" err="kubelet is configured to not run on a host using cgroup v1"'), 'node-cgroup-mismatch a.log cause'],
    [klog(0, '"Eviction manager: attempting to reclaim" resourceName="ephemeral-storage"'), 'node-disk-pressure a.log suspected'],
    [klog(0, lease('dial tcp 192.0.2.11:6443: connect: no route to host')), 'node-network-lost a.log suspected'],
    [klog(0, lease('context deadline exceeded')), 'node-api-unreachable a.log symptom'],
    [klog(0, lease('dial tcp 192.0.2.11:6443: connect: connection refused')), 'node-api-unreachable a.log symptom'],
    [klog(0, '"command failed" err="failed to load kubelet config file, path: /var/lib/kubelet/config.yaml"'), 'node-not-ready a.log symptom'],
  ])('%s', async (text, expected) => {
    expect(said(await analyzed({ 'a.log': text }))).toEqual([expected]);
  });
});

describe('what only looks like one', () => {
  // prettier-ignore
  test.each([
    klog(0, '"Swap is on" /proc/swaps contents="Filename"'),
    klog(0, '"Current certificate is expired" logger="kubernetes.io/kubelet-serving"'),
    klog(0, 'kubernetes.io/kubelet-serving: Current certificate is expired'),
    klog(0, forbidden(String.raw`leases.coordination.k8s.io \"w2\"`, 'anonymous')),
    klog(0, forbidden(String.raw`leases.coordination.k8s.io \"w2\"`, 'node:w2')),
    klog(0, forbidden(String.raw`secrets \"db\"`, 'node:w2')),
    klog(0, '"Skipping pod synchronization" err="PLEG is not healthy: pleg has yet to be successful"'),
    klog(0, '"Eviction manager: attempting to reclaim" resourceName="memory"'),
    klog(0, '"Recording event message for node" event="NodeHasNoDiskPressure"'),
    klog(0, 'Registration of the crio container factory failed: dial unix /var/run/crio/crio.sock: connect: no such file or directory'),
    klog(0, '"Failed to pull image" err="release-1: 401 Unauthorized"'),
    klog(0, '"Failed to update lease optimistically" err="context deadline exceeded"', 'leaderelection.go:429'),
    klog(30, cni) + klog(25, '"Fast updating node status as it just became ready"'),
    klog(300, cni) + klog(0, '"SyncLoop ADD"'),
    klog(30, unknownService) + klog(20, '"Started kubelet"'),
    logfmt(0, 'msg="failed to load plugin io.containerd.snapshotter.v1.devmapper" error="devmapper not configured"'),
    logfmt(0, 'msg="failed to decode hosts.toml" error="failed to unmarshal TOML"'),
    logfmt(0, 'msg="Ignoring unknown key in TOML for plugin io.containerd.grpc.v1.cri"'),
    logfmt(1, 'msg="failed to load cni during init" error="cni plugin not initialized"') + logfmt(0, 'msg="Start streaming server"'),
    klog(0, '"Reconciler error" err="cni plugin not initialized" controller="machine"', 'controller.go:329'),
  ])('%s', async (text) => {
    expect(said(await analyzed({ 'a.log': text }))).toEqual([]);
  });
});

describe('several files', () => {
  test("the kubelet's log alone asks for containerd's, and with it names the cause", async () => {
    const kubelet = { 'kubelet.log': klog(0, unknownService) };
    expect(finding(await analyzed(kubelet), 'node-cri-unavailable').next).toContain("Add containerd's log");
    const both = await analyzed({ ...kubelet, 'containerd.log': inotify });
    expect(said(both)).toEqual(['node-inotify-exhausted kubelet.log cause']);
    expect(evidenceOf(both, 'node-inotify-exhausted')).toMatch(
      /containerd\.log:2: .*fsnotify[^]*kubelet\.log:1: /,
    );
  });

  test("one host's runtime does not explain another's kubelet", async () => {
    const journal = (host: string, unit: string, text: string) =>
      text.replace(/^(?=.)/gm, `Dec 25 11:59:00 ${host} ${unit}[1]: `);
    const report = await analyzed({
      a: journal('w1', 'kubelet', klog(0, unknownService)),
      b: journal('w2', 'containerd', inotify),
    });
    expect(said(report)).toEqual(['node-inotify-exhausted w2 cause', 'node-cri-unavailable w1 symptom']);
  });

  test('logs are paired by folder', async () => {
    const report = await analyzed({
      'w1/kubelet.log': klog(0, unknownService),
      'w2/kubelet.log': klog(0, unknownService),
      'w2/containerd.log': inotify,
    });
    expect(said(report)).toEqual([
      'node-inotify-exhausted w2/kubelet.log cause',
      'node-cri-unavailable w1/kubelet.log symptom',
    ]);
  });
});

describe('time', () => {
  test('trouble that ended is a note', async () => {
    const report = await analyzed({ 'a.log': klog(60, swap) + klog(0, '"Successfully registered node"') });
    expect(finding(report, 'node-swap-on')).toMatchObject({
      severity: 'info',
      summary: expect.stringMatching(/That was at .*, and is over\.$/),
    });
    expect(report.status).toBe('ok');
  });

  test('a start that succeeded earlier does not end it, in whatever order the lines come', async () => {
    expect(said(await analyzed({ 'a.log': klog(0, swap) + klog(60, '"Started kubelet"') }))).toEqual([
      'node-swap-on a.log cause',
    ]);
  });

  test('gives the span, the rate or the bursts, and whether it had ended', async () => {
    const at = async (...times: number[]) =>
      evidenceOf(await analyzed({ a: times.map((it) => klog(it, swap)).join('') }), 'node-swap-on');
    expect(await at(30, 20, 10, 0)).toMatch(/4 times in 30 seconds, 6 a minute[^]*had not ended/);
    expect(await at(3600, 3590, 10, 0)).toContain('4 times in 1 hour, in 2 bursts');
  });
});

test.each([
  `containerd: (3, 1): Can't convert hunter2(string) to int`,
  'containerd: failed to unmarshal TOML at row 3 column 9: toml: unexpected hunter2',
  'containerd: failed to load TOML: /etc/containerd/config.toml: (3, 18): parsing error: token hunter2',
  logfmt(
    0,
    'msg="failed to load plugin io.containerd.grpc.v1.cri" error="invalid plugin config: bad auth hunter2"',
  ),
  logfmt(
    0,
    'msg="failed to load plugin" error="invalid cri image config: bad url hunter2" id=io.containerd.cri.v1.images',
  ),
  logfmt(
    0,
    'msg="failed to load plugin io.containerd.grpc.v1.cri" error="parse https://me:hunter2@registry.example"',
  ),
])("nothing from containerd's config is repeated: %s", async (line) => {
  const report = await analyzed({ a: `${line}\n` });
  expect(said(report)).toHaveLength(1);
  expect(JSON.stringify(report)).not.toContain('hunter2');
});

test('wrappers and noise do not change the cause', async () => {
  const wrappers: ((line: string) => string)[] = [
    (line) => line,
    (line) => `Dec 25 11:59:30 w1 unit[7]: ${line}`,
    (line) => `2026-12-25T11:59:30.000000000Z stderr F ${line}`,
    (line) => JSON.stringify({ log: `${line}\n`, stream: 'stderr', time: '2026-12-25T11:59:30Z' }),
    (line) => `> \x1b[31m${line}\x1b[0m\r`,
  ];
  const noise = fc.constantFrom(
    klog(5, '"SyncLoop ADD" source="api"'),
    logfmt(5, 'msg="shim disconnected"'),
    'see below\n',
  );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...wrappers),
      fc.array(noise),
      fc.array(noise),
      async (wrap, before, after) => {
        const lines = [...before, inotify, klog(0, unknownService), ...after].join('').trimEnd().split('\n');
        const report = await analyzed({ a: `${lines.map(wrap).join('\n')}\n` });
        const raised = report.findings.filter(({ severity }) => severity !== 'info');
        expect(raised.map(({ id }) => id)).toEqual(['node-inotify-exhausted']);
      },
    ),
    { seed: 6, numRuns: 40 },
  );
});
