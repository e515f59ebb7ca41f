import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { logVerbs } from '../../../src/access/hosts/log-verbs.ts';
import { Evidence } from '../../../src/core/evidence.ts';
import type { Observation } from '../../../src/core/observation.ts';
import { unusualErrors } from '../../../src/features/logs/errors.ts';
import { readRecentErrors, recentErrors } from '../../../src/features/logs/probes.ts';

const now = Date.now();
const cri = (secondsAgo: number, text: string) =>
  `${new Date(now - secondsAgo * 1000).toISOString()} stderr F ${text}`;
const klog = (secondsAgo: number, level: string, caller: string, text: string) =>
  cri(secondsAgo, `${level}0101 00:00:00.000001       1 ${caller}] ${text}`);

/** The verb's own script, with a folder of the test as the host's /var and /proc, and a journal that has only the kernel's lines. */
function sentFrom(logs: Record<string, string[]>, kernel = '', running: string[][] = []): string {
  const root = mkdtempSync(join(tmpdir(), 'host-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [program, lines] of Object.entries(logs)) {
    const folder = `${root}/var/log/pods/kube-system_${program}-m1_0a/${program}`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/0.log`, `${lines.join('\n')}\n`);
  }
  for (const [pid, [program, ...lines]] of running.entries()) {
    mkdirSync(`${root}/proc/${pid}/fd`, { recursive: true });
    writeFileSync(`${root}/proc/${pid}/comm`, `${program}\n`);
    writeFileSync(`${root}/proc/${pid}/fd/2`, `${lines.join('\n')}\n`);
  }
  const journal = `journalctl() { case "$*" in *-k*) printf '%s' '${kernel}';; esac; }\n`;
  const owner = 'stat() { echo 0; }\n';
  const { script } = logVerbs['recent-errors'];
  return execFileSync('sh', ['-c', journal + owner + script.replace(/\/(?:var|proc)\//g, `${root}$&`)], {
    encoding: 'utf8',
  });
}

const started = klog(3000, 'I', 'options.go:2', 'started with hunter2');
const always = [2990, 1500, 20].map((at) => klog(at, 'E', 'auth.go:7', `"Token ${at} is bad"`));
const lately = [50, 30, 10].map((at) =>
  klog(at, 'E', 'audit.go:9', `"Cannot write" err="https://me:hunter3@sink/${at}: timeout"`),
);

function unusual(...masters: string[][]) {
  const observations = masters.map((lines, index) => ({
    kind: 'log-errors',
    subject: `m${index + 1}`,
    value: readRecentErrors(sentFrom({ 'kube-apiserver': lines }), Date.now()),
    from: now,
    to: now,
    source: '',
  }));
  return unusualErrors(new Evidence(observations as Observation[], now));
}

test('only errors leave the host, and none that names a key of etcd', () => {
  const slow = cri(
    5,
    '{"level":"warn","msg":"apply request took too long","request":"key:/registry/secrets/a/hunter2"}',
  );
  const kernel = `${new Date(now).toISOString()} m1 kernel: nvme0: I/O 12 timeout, aborting`;
  const output = sentFrom({ 'kube-apiserver': [started, ...lately], etcd: [slow] }, kernel);
  expect(output).not.toContain('hunter2');
  expect(
    Object.fromEntries(readRecentErrors(output, Date.now()).map((log) => [log.program, log])),
  ).toMatchObject({
    etcd: { errors: [] },
    'kube-apiserver': {
      errors: [{ template: 'error audit.go:9', count: 3, quote: 'Cannot write: https://sink/10: timeout' }],
    },
    kernel: { errors: [{ quote: 'nvme0: I/O 12 timeout, aborting' }] },
  });
});

test('an error that every master has always logged is not unusual', () => {
  expect(unusual([started, ...always, ...lately], [started, ...always])).toMatchObject([
    { host: 'm1', program: 'kube-apiserver', template: 'error audit.go:9', isNew: true, isOnlyHere: true },
  ]);
});

test('an error is not new if the tail begins with it, nor only here if no other master was read', () => {
  expect(unusual(lately)).toEqual([]);
  expect(unusual([started, ...lately], [started, ...lately])).toMatchObject([
    { isOnlyHere: false },
    { isOnlyHere: false },
  ]);
});

test('no log is read while all is well, and then at most twice a minute', async () => {
  const asked: string[] = [];
  const run = recentErrors.start([]);
  const hosts = { reaches: () => true, run: async (host: string) => Promise.reject(asked.push(host)) };
  const round = (state: string) =>
    run({
      report: { figures: [], outcomes: [{ state }] },
      topology: { hosts: [{ address: 'm1' }] },
      access: { hosts },
    } as never);
  await round('ok');
  expect(asked).toEqual([]);
  await round('slow');
  await round('slow');
  expect(asked).toEqual(['m1']);
});

test('a log in no usual place is found by its process, unless several run', () => {
  const server = ['kube-apiserver', started, ...lately];
  const programs = (running) => readRecentErrors(sentFrom({}, '', running), now).map((it) => it.program);
  expect([programs([server]), programs([server, server])]).toEqual([['kube-apiserver'], []]);
});
