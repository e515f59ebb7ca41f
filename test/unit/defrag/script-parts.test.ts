import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const functions = ['plans/common', 'defrag/setup', 'defrag/checks', 'defrag/steps']
  .map((name) => readFileSync(`assets/${name}.sh`, 'utf8'))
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
  [{ etcdctl: 'true' }, 'etcdctl'],
  [{ etcdctl: 'exit 3' }, 'etcdctl is older than 3.4, or does not run.'],
  [{}, 'No container with etcdctl has /nowhere open here.'],
])('the etcdctl among %j', (programs, expected) => {
  const code = 'from_image=1 data_dir=/nowhere etcdctl_path=etcdctl; find_etcdctl; say "${etcdctl[*]}"';
  expect(printed(code, programs)).toBe(expected);
});

test.each([
  ['    - --cert-file=/pki/a.crt\n    - --peer-cert-file=/pki/peer.crt\n', '--cert-file', '/pki/a.crt'],
  ['    - "--cert-file=/pki/a.crt"\r\n#   - --cert-file=/pki/old.crt', '--cert-file', '/pki/a.crt'],
  ["  command: [etcd, --cert-file=/pki/a.crt, '--name=a']", '--cert-file', '/pki/a.crt'],
  ['ETCDCTL_CERT="/pki/a.pem"\r\nETCDCTL_CACERT=/pki/ca.pem', 'ETCDCTL_CERT', '/pki/a.pem'],
  ['    - --peer-cert-file=/pki/peer.crt\n', '--cert-file', '/usual'],
])('a path is read from %j', (text, name, expected) => {
  expect(printed(`settings_file=$PATH/settings; setting ${name} /usual`, { settings: text })).toBe(expected);
});

test.each([
  [
    'write db.tmp.1: no space left on device',
    /^The defrag of a failed, because the disk under \/data on m1 is full/,
  ],
  ['error reading from server: EOF', /usual cause is that the disk under \/data on m1 is full\. Free 238 MB/],
  ['context deadline exceeded', /^The defrag of a timed out: context deadline exceeded\s+running$/],
])('a defrag that ends with "%s"', (error, expected) => {
  const code = `names=(a) ids=(2) hosts=(m1) in_use=(100000000) data_dir=/data wal_margin=128000000 answer='${error}'
    journal=$PATH/journal; record failed 2; record start 2
    stop() { say "$*"; ! left_running 2 || say running; exit; }; defrag_failed 0`;
  const output = printed(code, {});
  expect(output).toMatch(expected);
  expect(output.endsWith('running')).toBe(error.includes('deadline'));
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
