import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const functions = ['setup', 'checks', 'steps']
  .map((name) => readFileSync(`assets/defrag/${name}.sh`, 'utf8'))
  .join('\n')
  .replace('{ main "$@"; exit; }', 'stop() { say "$1"; exit 1; }');

/** Runs `code` after the script's functions, with only `programs` on PATH. */
function printed(code: string, programs: Record<string, string>): string {
  const dir = mkdtempSync(join(tmpdir(), 'planeprobe-script-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, body] of Object.entries(programs))
    writeFileSync(join(dir, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const { stdout, stderr } = spawnSync('/bin/bash', ['-uc', `${functions}\n${code}`], {
    env: { PATH: dir },
    stdio: ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
  return (stdout + stderr).trim();
}

test.each([
  [{ crictl: 'echo c0ffee', etcdctl: 'true' }, 'crictl exec c0ffee etcdctl'],
  [{ crictl: 'true', etcdctl: 'true' }, 'etcdctl'],
  [{ etcdctl: 'exit 3' }, 'etcdctl is older than 3.4, or does not run.'],
  [{ crictl: 'true' }, 'crictl found no etcd container here. Run this as root on a master.'],
])('the etcdctl among %j', (programs, expected) => {
  const code = 'crictl=(crictl) etcdctl_path=etcdctl; find_etcdctl; say "${etcdctl[*]}"';
  expect(printed(code, programs)).toBe(expected);
});

test.each([
  [400_000, '/data has 410 MB free; the snapshot and a defrag need 438 MB.'],
  [430_000, 'room'],
])('room is reckoned from the sizes of the moment: %i KiB free', (free, expected) => {
  const code = `etcdctl=(etcdctl) connection=() endpoints=(a) ids=(2) cluster_id=1 wal_margin=128000000 snapshot=/data/a.db
    status_of 0; check_room 0; say room`;
  const etcdctl = `echo '{"cluster_id":1,"member_id":2,"dbSize":200000000,"dbSizeInUse":100000000}'`;
  expect(printed(code, { etcdctl, df: `echo 'sda 900000 1 ${free} 50% /data'` })).toBe(expected);
});
