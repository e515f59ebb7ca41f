import { describe, expect, test } from 'vitest';
import { readLastLog } from '../../../src/features/startup/probes/read.ts';
import { address, id, server, writtenCluster } from '../../support/cluster.ts';

const folder = '/etc/kubernetes/manifests';
const host = (component: string) => [
  'running no',
  'static-pod',
  `manifest ${folder}/${component}.yaml`,
  'joined',
  'etcd-data',
  'process kubelet',
  'process containerd|crio|dockerd',
];
const without = (lines: string[], ...words: string[]) =>
  lines.filter((line) => !words.some((word) => line.startsWith(word)));
const sync = (component: string, error: string) =>
  `kubelet E0102 15:28:36.213556 216 pod_workers.go:1324] "Error syncing pod, skipping" err="failed to \\"StartContainer\\" for \\"${component}\\" with ${error}" pod="kube-system/${component}-master-02" podUID="10a9"`;
const oldCrash = ['log 20 /var/log/pods/0.log', 'line Error: unknown flag: --gone'];

const killServer = (cluster) => cluster.fail(['apiserver-ready', 'apiserver-reads'], server(2), 'refused');

/** The causes in a cluster whose second master gives this output of the verb. */
function causes(component: string, lines: string[]) {
  const cluster = writtenCluster();
  if (component === 'etcd') cluster.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(2), 'refused');
  if (component === 'kube-apiserver') killServer(cluster);
  cluster.add('last-log', address(2), readLastLog(lines.join('\n')), { peer: component });
  return cluster
    .report()
    .findings.filter(({ id }) => id === 'component-start-failed' || id === 'master-reset');
}

describe.each(['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])('%s', (component) => {
  const usual = host(component);
  const file = `${folder}/${component}.yaml`;

  test.each([
    [
      'bad YAML',
      [
        ...usual,
        `kubelet E0102 15:28:34.712163 603 file.go:187] "Could not process manifest file" err="${file}: couldn't parse as pod(yaml: line 42: did not find expected key), please check config file" path="${file}"`,
      ],
      `cannot read its manifest: "${file}: couldn't parse as pod(yaml: line 42: did not find expected key)"`,
    ],
    [
      'an image that is not there, after an earlier crash',
      [
        ...usual,
        sync(component, 'ImagePullBackOff: \\"Back-off pulling image \\\\\\"registry.example/x:v9\\\\\\"\\"'),
        ...oldCrash,
      ],
      'its image registry.example/x:v9 cannot be pulled',
    ],
    [
      'a misspelt command',
      [
        ...usual,
        sync(
          component,
          'RunContainerError: \\"exec: \\\\\\"kube\\\\\\": executable file not found in $PATH\\"',
        ),
      ],
      'executable file not found',
    ],
    [
      'an unknown flag',
      [...usual, sync(component, 'CrashLoopBackOff: \\"back-off 10s\\"'), ...oldCrash],
      'unknown flag: --gone',
    ],
    ['a manifest that was moved away', without(usual, 'manifest'), 'it has no manifest'],
    ['the same where the kubelet stands alone', without(usual, 'manifest', 'joined'), 'it has no manifest'],
    [
      'the error of a unit beside static pods',
      [...without(usual, 'manifest'), 'log 0 journalctl -u x', oldCrash[1]],
      'unknown flag',
    ],
    ['a stopped kubelet', without(usual, 'process kubelet'), 'the kubelet is not running'],
    ['a stopped runtime', without(usual, 'process'), 'the container runtime is not running'],
    [
      'a reset',
      without(usual, 'manifest', 'joined', 'etcd-data', 'process kubelet'),
      'its manifests and data are gone',
    ],
  ])('names %s', (_what, lines, words) => {
    expect(causes(component, lines)).toMatchObject([
      { role: 'cause', summary: expect.stringContaining(words) },
    ]);
  });

  test('names a copy of the manifest in the same folder', () => {
    const [found] = causes(component, [...usual, `manifest ${file}.bak`, ...oldCrash]);
    expect(found.next).toMatch(/^Move the copies/);
  });

  test.each([
    ['it is between two runs', usual],
    ['it is no static pod there', ['running no']],
    [
      'it runs again after a failed pull',
      [
        'running yes',
        ...usual.slice(1),
        sync(component, 'ErrImagePull: \\"failed to pull and unpack image \\"x:1\\"'),
      ],
    ],
    [
      'it only lost its lease',
      [...usual, 'log 5 0.log', 'line F0102 15:28:34.712163 1 server.go:1] leaderelection lost'],
    ],
  ])('gives no reason when %s', (_what, lines) => {
    expect(causes(component, lines)).toEqual([]);
  });
});

test('a controller is not blamed while its own API server is down', () => {
  const cluster = killServer(writtenCluster());
  const value = readLastLog([...host('kube-scheduler'), ...oldCrash].join('\n'));
  cluster.add('last-log', address(2), value, { peer: 'kube-scheduler' });
  expect(cluster.report().findings.map(({ id }) => id)).not.toContain('component-start-failed');
});

test.each([
  ['write /var/lib/etcd/member/snap/db: no space left on device', 'host', 'disk'],
  ['unknown flag: --gone', 'etcd', 'config'],
])('a start that ends in "%s" lies at the %s and its %s', (error, component, resource) => {
  const lines = [...host('etcd'), 'log 20 /var/log/pods/0.log', `line Error: ${error}`];
  expect(causes('etcd', lines)).toMatchObject([{ component, resource }]);
});

test.each([
  ['walpb: crc mismatch', 'etcd/data'],
  ['listen tcp 192.0.2.99:2380: bind: cannot assign requested address', 'host/network'],
  ['write snap/db: no space left on device', 'host/disk'],
])('etcd that ends with "%s" leads, at %s', (reason, place) => {
  const cluster = writtenCluster().fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(2), 'refused');
  const value = { running: false, fatal: { reason, line: reason, log: 'etcd.log' } };
  const { findings, headline } = cluster.add('last-log', address(2), value, { peer: 'etcd' }).report();
  const named = findings.filter(({ role }) => role === 'cause');
  expect(named.map((it) => `${it.id} ${it.component}/${it.resource}`)).toEqual([
    `component-start-failed ${place}`,
  ]);
  expect(headline).toContain(reason);
});
