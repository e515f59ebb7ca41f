import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { needs, run, slowRequests, startLab, type Lab } from '../lab/index.ts';
import { check, cli, etcdAccess, planeprobe } from '../support/cli.ts';
import { fixture } from '../unit/analyze/support.ts';

const scratch = mkdtempSync(join(tmpdir(), 'planeprobe-analyze-'));
afterAll(() => rmSync(scratch, { recursive: true }));

async function analyze(args: string[], input?: string) {
  const { code, stdout, stderr } = await cli(['analyze', ...args, '-o', 'json'], { input });
  return { code, stdout, stderr, report: stdout && JSON.parse(stdout).clusters[0] };
}

test('a folder is read once, without hidden files or linked folders, and the exit code follows the status', async () => {
  const logs = join(scratch, 'logs');
  cpSync(fixture('faults/no-space-3.5'), logs, { recursive: true });
  writeFileSync(join(logs, '.hidden'), 'x');
  symlinkSync(logs, join(logs, 'loop'));
  symlinkSync('nowhere', join(logs, 'dangling'));
  const { code, report } = await analyze([logs, join(logs, 'master-1.log.gz')]);
  expect([code, report.inputs.length, report.members[0].id]).toEqual([2, 3, null]);
});

test('standard input', async () => {
  const { code, report } = await analyze(['-'], readFileSync(fixture('reference/session.txt'), 'utf8'));
  expect([code, report.findings[0].evidence[0]]).toEqual([1, expect.stringContaining('(stdin:54)')]);
});

test.each([
  [['-'], 'stdin: it is not recognised'],
  [['absent.log'], 'absent.log: no such file'],
  [['-', '--baseline', fixture('pasted/free.txt')], '--baseline takes the log of an earlier kubespray run'],
])('%j exits 3 and prints no report', async (args, message) => {
  expect(await analyze(args, 'hello\n')).toMatchObject({
    code: 3,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('4 GB of address space is enough, since no HTTP client is loaded', async () => {
  const argv = [...planeprobe, 'analyze', fixture('reference/session.txt')];
  const limited = await run(['sh', '-c', 'ulimit -v 4000000 && exec "$@"', 'sh', ...argv], { check: false });
  expect(limited).toMatchObject({ code: 1, stderr: '', stdout: expect.stringContaining('WARNING') });
});

test.each(['throw new Error("broken")', 'Promise.reject(new Error("broken"))'])(
  'a crash exits 3: %s',
  async (crash) => {
    const preload = join(scratch, 'crash.cjs');
    writeFileSync(preload, `process.stdin.once('end', () => { ${crash}; });`);
    const [node, program] = planeprobe;
    const input = readFileSync(fixture('reference/session.txt'), 'utf8');
    const crashed = await run([node, '--require', preload, program, 'analyze', '-'], { check: false, input });
    expect(crashed).toMatchObject({ code: 3, stderr: 'planeprobe: internal error: broken\n' });
  },
);

describe.runIf(needs('lab'))('a real cluster', () => {
  let lab: Lab;
  beforeAll(async () => void (lab = await startLab()));
  afterAll(() => lab?.stop());

  test('a saved bundle replays to the same report, and only alone', async () => {
    const bundle = join(scratch, 'bundle.json');
    const live = await check(lab, etcdAccess(lab), ['--window', '1s', '--save', bundle]);
    expect(await analyze([bundle])).toMatchObject({ stderr: '', code: live.code, stdout: live.stdout });
    expect((await analyze([bundle, fixture('pasted/free.txt')])).stderr).toContain('give it alone');
    expect((await analyze(['-'], readFileSync(bundle, 'utf8').slice(0, -50))).stderr).toContain('cut off');
  });

  test("its logs, metrics and etcdctl's output join into its three members", async () => {
    const member = lab.member(2);
    await slowRequests(lab, { member, count: 7 });
    const paste = [await lab.etcdctl(['endpoint', 'status', '-w', 'table']), await member.metrics()].join(
      '\n',
    );
    const { report } = await analyze(['-', ...lab.members.map(({ logFile }) => logFile)], paste);
    expect(report.members.map(({ id }) => id).sort()).toEqual(lab.members.map(({ id }) => id).sort());
    expect(report.members.find(({ id }) => id === member.id)).toMatchObject({
      name: 'etcd2',
      state: 'up',
      slowRequests: member.slowRequestLines().length,
      quotaBytes: 2 ** 31,
    });
    // On a busy machine, the writes that filled the database were slow too.
    const lists = report.slowRequests.groups.find(({ verb }) => verb === 'LIST');
    expect(lists.resource).toBe('blobs.lab.example');
  });
});
