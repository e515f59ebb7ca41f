import { spawn } from 'node:child_process';
import { appendFileSync, mkdtempSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { finish, invocation } from '../../../src/access/hosts/invocation.ts';
import type { VerbName } from '../../../src/access/hosts/verbs.ts';
import { readVitals } from '../../../src/features/hosts/readers/vitals.ts';
import { readLastLog } from '../../../src/features/startup/probes/read.ts';

const dir = mkdtempSync(join(tmpdir(), 'verbs-'));
afterAll(() => rmSync(dir, { recursive: true }));

function run(verb: VerbName, ...args: string[]) {
  const { command, input } = invocation(verb, args, false);
  const child = spawn('sh', ['-c', `printf 'from .bashrc'; ${command}; echo bye`]);
  return finish({ stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, process: child }, input);
}

test.each(['a b', 'a;id', '$(id)', '`id`', "a'b", 'a\nb', '-f', ''])(
  '%j is refused as an address',
  (address) => {
    expect(() => invocation('ping', [address, '5', '0.2'], false)).toThrow('is not allowed');
  },
);

test('sudo is used only for verbs that need root', () => {
  expect(invocation('vitals', [], true).command).toBe('sh -s -- vitals');
  expect(invocation('disk-free', ['/var/lib/etcd'], true).command).toBe(
    'sudo -n sh -s -- disk-free /var/lib/etcd',
  );
});

test('vitals reads this machine', async () => {
  const { memory, cpu, clockMs } = readVitals((await run('vitals')).stdout);
  expect(memory!.availableBytes).toBeLessThan(memory!.totalBytes);
  expect(cpu.cores).toBeGreaterThan(0);
  expect(Math.abs(clockMs! - Date.now())).toBeLessThan(60_000);
});

test('a log is read once, across rotation, truncation and a restart, and only its warnings', async () => {
  let cursor = ['0', '0'];
  const read = async () => {
    const [state, ...lines] = (await run('etcd-log-file', `${dir}/*.log`, ...cursor)).stdout
      .trim()
      .split('\n');
    cursor = state.split(' ');
    return lines.map((line) => line[0]).join('');
  };
  const write = (file: string, mark: string) =>
    appendFileSync(join(dir, file), `${mark} took too long\nroot:secret\n`);
  write('0.log', 'a');
  expect(await read()).toBe('');
  write('0.log', 'b');
  expect([await read(), await read()]).toEqual(['b', '']);
  write('0.log', 'c');
  renameSync(join(dir, '0.log'), join(dir, '0.log.20261225'));
  write('0.log', 'd');
  write('0.log', 'e');
  expect(await read()).toBe('cde');
  writeFileSync(join(dir, '0.log'), '');
  write('0.log', 'f');
  expect(await read()).toBe('f');
  write('0.log', 'g');
  utimesSync(join(dir, '0.log'), 1, 1);
  write('1.log', 'h');
  expect(await read()).toBe('gh');
});

test('of a log at a path from the config, only its fatal end leaves the host', async () => {
  const lines = [
    'root:secret',
    '{"level":"info","msg":"a name"}',
    '{"level":"fatal","msg":"wal: crc mismatch"}',
  ];
  writeFileSync(join(dir, 'etcd.out'), lines.join('\n') + '\n');
  const { stdout } = await run('last-log-file', join(dir, 'etcd.out'));
  expect(readLastLog(stdout).fatal?.reason).toBe('wal: crc mismatch');
  expect(stdout).not.toMatch(/secret|a name/);
});
