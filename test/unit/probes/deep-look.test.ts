import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { AccessError } from '../../../src/access/failure.ts';
import { inspectVerbs } from '../../../src/access/hosts/inspect-verbs.ts';
import { OptionalReads } from '../../../src/access/optional.ts';
import { readGoroutines } from '../../../src/features/apiserver/goroutines.ts';
import { kernelSamples } from '../../../src/features/hosts/readers/kernel.ts';
import { readTakers } from '../../../src/features/hosts/takers.ts';
import { flagsOf, readFlags } from '../../../src/features/settings/flags.ts';
import { pulseProbe } from '../../../src/features/stalls/probes.ts';

test('flags keep no secret and nothing that is the host’s own', () => {
  const words = [
    '--advertise-address=192.0.2.11',
    '--name',
    'cp-1',
    '--db=mysql://root:hunter2@db/k',
    '--root-password=hunter2',
  ];
  expect(
    flagsOf([...words, '--initial-cluster=a,b', '--profiling', '--peer=192.0.2.110'], ['192.0.2.11', 'cp-1']),
  ).toEqual({
    '--advertise-address': 'HOST',
    '--name': 'HOST',
    '--db': 'mysql://[redacted]@db/k',
    '--root-password': '[redacted]',
    '--profiling': 'true',
    '--peer': '192.0.2.110',
  });
});

test('of several processes with one name, only the host’s own counts', () => {
  const etcd = (name: string) => `process etcd\nword --name=${name}\n`;
  const text = `${etcd('events')}${etcd('cp-1')}process kube-controller\nword --v=2\nfile client-ca-file 0a1b2c3d\n`;
  expect(readFlags(text, ['cp-1'])).toEqual({
    etcd: { '--name': 'HOST' },
    'kube-controller-manager': { '--v': '2', 'the file of --client-ca-file': '0a1b2c3d' },
  });
  expect(readFlags('process kube-apiserver\nword --bind-address=192.0.2.99\n', ['cp-1'])).toEqual({});
  expect(readFlags(etcd('a') + etcd('b'), ['cp-1'])).toEqual({});
});

test('takers are summed by name and owner', () => {
  const stat = (pid: number, name: string, ticks: number) =>
    `${pid} (${name}) S ${'0 '.repeat(10)}${ticks} ${'0 '.repeat(9)}100\n`;
  const sample = (second: number, ticks: number) =>
    `sample ${second}.00\n${stat(1, 'a (b)', ticks)}${stat(2, 'a (b)', ticks)}${stat(3, 'etcd', ticks / 4)}`;
  const groups = [1, 2].map((pid) => `${pid}/cgroup:0::/system.slice/backup.service\n`).join('');
  expect(readTakers(sample(10, 0) + sample(12, 160) + groups).cpu).toEqual({
    total: 180,
    top: [
      { command: 'a (b)', owner: 'the unit backup.service', amount: 160 },
      { command: 'etcd', owner: null, amount: 20 },
    ],
  });
});

test('the time of a child that ends is not counted again for its parent', () => {
  const stat = (pid: number, parent: number, own: number, ofChildren: number) =>
    `${pid} (job-${pid}) S ${parent} ${'0 '.repeat(9)}${own} 0 ${ofChildren} ${'0 '.repeat(7)}100\n`;
  const text = `sample 10.00\n${stat(1, 0, 0, 0)}${stat(2, 1, 5000, 0)}sample 11.00\n${stat(1, 0, 0, 5030)}`;
  expect(readTakers(text).cpu.total).toBe(30);
});

test('the takers verb reads this machine, and prints no arguments', () => {
  const text = execFileSync('sh', ['-c', inspectVerbs.takers.script, 'a-private-argument'], {
    encoding: 'utf8',
  });
  expect(readTakers(text).memory.total).toBeGreaterThan(1e7);
  expect(text).not.toContain('a-private-argument');
});

test('the kernel’s tables get the names of node_exporter', () => {
  const text =
    'net/snmp:Tcp: OutSegs RetransSegs\nnet/snmp:Tcp: 900 7\npressure/io:some avg10=0.00 total=2500000\n';
  expect(kernelSamples(text).map(({ name, value }) => `${name} ${value}`)).toEqual([
    'node_pressure_io_waiting_seconds_total 2.5',
    'node_netstat_Tcp_OutSegs 900',
    'node_netstat_Tcp_RetransSegs 7',
  ]);
});

test('a goroutine dump tells where requests stand, without watches and background work', () => {
  const filter = 'k8s.io/apiserver/pkg/endpoints/filters.withAuthentication.func1';
  const group = (count: number, ...frames: string[]) =>
    `${count} @ 0x1 0x2\n${frames.map((frame) => `#\t0x1\t${frame}+0x1f\t\tfile.go:1\n`).join('')}`;
  const dump = [
    group(31, 'sync.(*Mutex).Lock', 'k8s.io/apiserver/plugin/pkg/audit/log.(*backend).logEvent', filter),
    group(90, 'k8s.io/apiserver/pkg/endpoints/handlers.(*WatchServer).HandleHTTP', filter),
    group(31, 'k8s.io/apiserver/pkg/server/filters.(*timeoutHandler).ServeHTTP', filter),
    group(500, 'k8s.io/apiserver/pkg/storage/cacher.(*Cacher).dispatchEvents'),
  ];
  expect(readGoroutines(dump.join('\n'))).toEqual([{ place: 'plugin/pkg/audit/log', requests: 31 }]);
});

test('an optional read that is refused leaves no gap, and is not asked for again at once', async () => {
  const [reads, attempt] = [new OptionalReads(), vi.fn().mockRejectedValue(new AccessError('denied', 'no'))];
  const read = () => reads.observe('probe', { subject: 'a' }, { everyMs: 0, holdsMs: 0 }, attempt);
  expect([await read(), await read(), attempt.mock.calls.length]).toEqual([[], [], 1]);
});

test('the pulse counts late calls in a row as one stall, and then also asks the process alone', async () => {
  const delays = [300, 0, 300, 300, 0, 300];
  const paths = new Set<string>();
  const get = async (path: string) => {
    paths.add(path);
    const ms = path === '/version' ? 0 : delays.shift();
    if (ms === undefined) throw new AccessError('refused', 'gone');
    await sleep(ms);
  };
  const context = {
    access: { kube: { get } },
    topology: { apiServers: [{ id: 'a', url: 'https://a', host: 'a' }], members: [] },
    config: { thresholds: { stallMs: 100 } },
  };
  const run = pulseProbe.start([]);
  await run(context);
  await vi.waitFor(async () => expect((await run(context))[0]?.value).toHaveLength(2), { timeout: 30_000 });
  expect(paths).toContain('/version');
  await run({ ...context, topology: { apiServers: [], members: [] } });
});
