import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { nodeVerbs } from '../../../src/access/hosts/node-verbs.ts';
import { readHostLogs } from '../../../src/features/nodes/readers/host-logs.ts';
import { HostReport } from '../../../src/parse/host-report.ts';
import { readHostState } from '../../../src/parse/host-state.ts';
import { quote } from '../../../src/parse/log/quote.ts';

const error = 'dial unix /run/containerd/containerd.sock: connect: connection refused';
const spec = 'Args:[--token=hunter2],Env:[]EnvVar{EnvVar{Name:A,Value:hunter2,},},';
const [functions] = nodeVerbs['node-logs'].script.split('show() {');
const sentFor = (log: string, line: string) =>
  execFileSync('sh', ['-c', `${functions} known_lines ${log}`], { input: `${line}\n` }).toString();

test.each([
  [`container &Container{Name:a,${spec}} start failed in pod a: ${error}`, true],
  [`container &Container{Name:a,${spec.repeat(40)}} start failed in pod a: ${error}`, true],
  [`hunter2],${spec}} start failed in pod a: ${error}`, true],
  [`container &Container{Name:a,Args:[${error}],${spec}`, false],
])("a container's spec is neither quoted nor sent by the host: %#", (line, keepsError) => {
  for (const text of [quote(line), sentFor('kubelet', line)]) {
    expect(text).not.toContain('hunter2');
    expect(text.includes(error)).toBe(keepsError);
  }
});

const signsOf = (line: string) =>
  readHostLogs(new HostReport(`runtime-from log\n${sentFor('runtime', line)}`), Date.now()).signs;

test("containerd 2's failed CRI plugin is recognised after the host has cut the line", () => {
  const reason = 'unable to load CRI runtime service plugin dependency: invalid plugin config';
  const line = `level=warning msg="failed to load plugin" error="${reason}: hunter2" id=io.containerd.grpc.v1.cri`;
  expect(signsOf(line)).toMatchObject([{ name: 'cri-failed', line: expect.stringMatching(`${reason}$`) }]);
});

test.each([
  'unsupported config version `3`',
  'expected containerd config version equal to or less than `3`, got `4`',
  'invalid disabled plugin URI',
])('a config that is refused keeps its reason: %s', (reason) => {
  const line = `containerd: failed to load TOML from /etc/containerd/config.toml: ${reason}`;
  expect(signsOf(`${line} "hunter2"`)).toMatchObject([{ name: 'config-invalid', line }]);
});

/** `node-state` on a host that has only these files, and a containerd that prints its config as it is. */
function stateWith(files: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), 'planeprobe-node-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries({ '/bin/containerd': '#!/bin/sh\ncat "$2"\n', ...files })) {
    mkdirSync(dirname(root + path), { recursive: true });
    writeFileSync(root + path, text, { mode: 0o755 });
  }
  const script = nodeVerbs['node-state'].script.replace(
    /\/(?:etc|var|usr|proc)\/[^\s"')]*/g,
    (path) => root + path,
  );
  const env = { PATH: `${root}/bin:${process.env.PATH}` };
  return readHostState(new HostReport(execFileSync('sh', ['-c', script], { env }).toString()));
}

test("on RKE2, Docker's config for containerd is not taken for the kubelet's", () => {
  const docker = { '/etc/containerd/config.toml': 'disabled_plugins = ["cri"]\n' };
  expect(stateWith(docker).runtimeConfig?.criDisabled).toBe(true);
  const rke2 = { '/var/lib/rancher/rke2/agent/etc/containerd/config.toml': 'version = 3\n' };
  expect(stateWith({ ...docker, ...rke2 }).runtimeConfig).toBeNull();
});

test("a drop-in can allow swap where the kubelet's own config does not", () => {
  const config = { '/var/lib/kubelet/config.yaml': 'cgroupDriver: systemd\n' };
  expect(stateWith(config).kubelet?.failSwapOn).toBe(true);
  const dropIn = { '/etc/kubernetes/kubelet.conf.d/10-swap.conf': 'failSwapOn: false\n' };
  expect(stateWith({ ...config, ...dropIn }).kubelet).toEqual({ failSwapOn: false, cgroupDriver: 'systemd' });
});
