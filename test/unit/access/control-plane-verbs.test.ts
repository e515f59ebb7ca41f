import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { finish, invocation, outputOf } from '../../../src/access/hosts/invocation.ts';
import type { VerbName } from '../../../src/access/hosts/verbs.ts';
import { adviceFor } from '../../../src/app/setup/advice.ts';
import { readCertificateFiles } from '../../../src/features/certificates/probes.ts';
import { readVitals } from '../../../src/features/hosts/readers/vitals.ts';
import { readLastLog } from '../../../src/features/startup/probes/read.ts';
import { createAuthority, daysFromNow, needs } from '../../lab/index.ts';

let root: string;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'host-'))));
afterEach(() => rmSync(root, { recursive: true }));

function write(path: string, text: string, ageSeconds = 0) {
  const [file, at] = [join(root, path), Date.now() / 1000 - ageSeconds];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  utimesSync(file, at, at);
}

function shell(command: string, input: string) {
  const child = spawn('sh', ['-c', command]);
  child.stdin.on('error', () => {});
  return finish({ stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, process: child }, input);
}

/** The verb's own script, with the test's folder as the host's root. */
async function run(verb: VerbName, ...args: string[]) {
  const { command, input } = invocation(verb, args, false);
  return outputOf(
    await shell(command, input.replace(/(?<=[ "=<])\/(?=(?:etc|var|sys|proc)\b)/g, `${root}/`)),
  );
}

describe('the last log', () => {
  const cri = (...lines: string[]) =>
    lines.map((line) => `2026-12-25T08:00:00.1Z stderr F ${line}\n`).join('');
  const info = 'I1225 08:00:00.000001       1 options.go:2] started with hunter2';
  const pod = (run: number) => `var/log/pods/kube-system_etcd-cp-1_0a/etcd/${run}.log`;
  const read = async () => readLastLog(await run('last-log', 'etcd'));
  beforeEach(() => write('proc/1/comm', 'init\n'));

  test.each([
    [
      [
        '{"level":"fatal","ts":"2026-12-25T08:00:00Z","msg":"discovery failed","error":"wal: crc mismatch","stacktrace":"main"}',
      ],
      'wal: crc mismatch',
    ],
    [
      [
        '{"level":"panic","msg":"failed to recover","error":"no snapshot"}',
        'panic: failed to recover',
        '',
        'goroutine 1 [running]:',
      ],
      'failed to recover: no snapshot',
    ],
    [
      ['2026-12-25 08:00:00.000001 C | etcdmain: cannot access data directory'],
      'cannot access data directory',
    ],
    [
      ['E1225 08:00:00.000001       1 run.go:72] "command failed" err="open /pki/sa.key: no such file"'],
      'open /pki/sa.key: no such file',
    ],
    [
      [
        'F1225 08:00:00.000001       1 hooks.go:2] PostStartHook "rbac" failed',
        ...Array(500).fill('\tmain.go:1'),
      ],
      'PostStartHook "rbac" failed',
    ],
    [['flag provided but not defined: -enable-v2', 'Usage:', '  etcd [flags]'], 'not defined: -enable-v2'],
    [
      ['time="2026-12-25T08:00:00Z" level=fatal msg="starting kubernetes: no database"'],
      'starting kubernetes: no database',
    ],
  ])('that ends with %j is quoted, and no other line leaves the host', async (ending, reason) => {
    write(pod(0), cri(info, info, ...ending));
    const output = await run('last-log', 'etcd');
    expect(output).not.toContain('hunter2');
    expect(readLastLog(output)).toMatchObject({
      running: false,
      fatal: { reason: expect.stringContaining(reason) },
    });
  });

  test('an error that a later run got past is no reason', async () => {
    write(pod(0), cri('Error: old', ...Array(10).fill(info)));
    expect(await read()).toEqual({ running: false, fatal: null });
  });

  test.each([
    [60, true, true],
    [3600, true, false],
    [60, false, false],
  ])('the run that ended %i s ago, with a new one running (%s), tells: %s', async (age, running, tells) => {
    write(pod(0), cri('Error: bad flag'), age);
    write(pod(1), cri(info));
    if (running) write('proc/7/comm', 'etcd\n');
    expect((await read()).fatal !== null).toBe(tells);
  });

  test('a host with no such log does not say that etcd has stopped', async () => {
    expect(readLastLog('running no\n')).toEqual({ running: null, fatal: null });
  });
});

test.runIf(needs('openssl'))('certificates are read in each layout, and nothing of a key', async () => {
  const ca = createAuthority(join(root, 'ca'), 'ca');
  const old = createAuthority(join(root, 'ca'), 'old', daysFromNow(-5));
  const leaf = ca.issue({ commonName: 'leaf', notAfter: daysFromNow(-1) });
  const [cert, key, authority, retired] = [leaf.cert, leaf.key, ca.cert, old.cert].map((file) =>
    readFileSync(file, 'utf8'),
  );
  write('proc/sys/kernel/hostname', 'cp-1\n');
  write('etc/kubernetes/pki/apiserver.crt', key + cert + authority);
  write('etc/kubernetes/pki/ca.crt', retired + authority);
  write('etc/kubernetes/pki/front-proxy-client.crt.old', cert);
  write(
    'etc/kubernetes/scheduler.conf',
    `    client-certificate-data: ${btoa(cert)}\n    client-key-data: ${btoa(key)}\n`,
  );
  write('etc/ssl/etcd/ssl/member-cp-1.pem', cert);
  write('etc/ssl/etcd/ssl/node-cp-2.pem', cert);
  write('var/lib/rancher/k3s/server/tls/client-controller.crt', cert + authority);
  const output = await run('certificates');
  for (const secret of [key.split('\n')[1], btoa(key).slice(60, 100)]) expect(output).not.toContain(secret);
  const expired = readCertificateFiles(output, 'host').flatMap(({ kind, peer, value }) =>
    kind === 'certificate' ? [[peer, value.expiresAt < Date.now()]] : [],
  );
  expect(Object.fromEntries(expired)).toEqual({
    'API server': true,
    'Kubernetes CA': false,
    'etcd peer': true,
    'controller manager': true,
    scheduler: true,
  });
});

test.each([
  [
    '0::/pods/etcd\n',
    {
      'pods/cpu.max': '6000 100000',
      'pods/cpu.stat': 'nr_periods 50\nnr_throttled 40',
      'pods/etcd/cpu.max': '200000 100000',
    },
  ],
  [
    '3:cpuset:/\n2:cpu,cpuacct:/etcd\n',
    {
      'cpu/cpu.cfs_quota_us': '-1',
      'cpu/etcd/cpu.cfs_quota_us': '6000',
      'cpu/etcd/cpu.cfs_period_us': '100000',
      'cpu/etcd/cpu.stat': 'nr_periods 50\nnr_throttled 40',
    },
  ],
])('the tightest quota over the cgroup %j is read', async (cgroup, files) => {
  write('proc/7/comm', 'etcd\n');
  write('proc/7/cgroup', cgroup);
  for (const [file, text] of Object.entries(files)) write(`sys/fs/cgroup/${file}`, `${text}\n`);
  const [{ vitals }] = readVitals(await run('vitals')).processes;
  expect(vitals.quota).toEqual({ cores: 0.06, periods: 50, throttled: 40 });
});

test('a verb that the forced command lacks is not measured, and no refusal', async () => {
  const forced = 'playbooks/ansible/roles/planeprobe_host/files/planeprobe-host';
  const error = await shell(`sh ${forced} of-a-later-release`, '').catch((error) => error);
  expect([error.reason, error.message]).toEqual([
    'absent',
    expect.stringContaining('run the playbook again'),
  ]);
});

test('the advice for an sshd that opens no session is about that', () => {
  const detail = 'sshd opens no session: its MaxSessions is 0, or earlier commands hang';
  expect(adviceFor('ping', 'ssh', { reason: 'failed', detail })).toMatch(/^Set MaxSessions/);
});
