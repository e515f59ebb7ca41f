import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { encryptionIsStored } from '../../../src/outputs/plans/repair/kubeadm-master.ts';

const folder = mkdtempSync(join(tmpdir(), 'planeprobe-'));
afterAll(() => rmSync(folder, { recursive: true }));

const flag = '    - --encryption-provider-config=/etc/kubernetes/enc.yaml';

test.each([
  ['no encryption', '    - --secure-port=6443', 'apiServer: {}', 0],
  ['a flag that is commented out', `#${flag}`, 'apiServer: {}', 0],
  ['a flag in v1beta3', flag, 'extraArgs:\n  encryption-provider-config: /enc.yaml', 0],
  ['a flag in v1beta4', flag, 'extraArgs:\n- name: encryption-provider-config\n  value: /enc.yaml', 0],
  ['a flag only in the manifest', flag, 'apiServer: {}', 1],
  ['another flag that begins alike', flag, 'encryption-provider-config-automatic-reload: "true"', 1],
])('before a master joins, the check of %s', (_, manifest, stored, code) => {
  writeFileSync(join(folder, 'kube-apiserver.yaml'), `${manifest}\n`);
  const lines = encryptionIsStored.map((line) => line.replace('/etc/kubernetes/manifests', folder));
  const input = ['kubectl() { echo "$STORED"; }', ...lines].join('\n');
  const { status, stderr } = spawnSync('bash', ['-es'], {
    input,
    env: { ...process.env, STORED: stored },
    encoding: 'utf8',
  });
  expect([status, stderr.includes('without encryption at rest')]).toEqual([code, code === 1]);
});
