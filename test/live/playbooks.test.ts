import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { knownDistributions } from '../../src/core/config/distributions.ts';
import { onDistribution } from '../../src/outputs/playbooks/distributions.ts';
import { playbook, playbookIds } from '../../src/outputs/report/playbooks.ts';
import { needs, program, run, startLab, type Lab } from '../lab/index.ts';
import { cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';

const controlPlane = playbookIds().filter((id) =>
  /^(etcd|apiserver|master|peer|certificate|probe|planeprobe)/.test(id),
);
const blocksOn = (distribution) =>
  controlPlane.flatMap((id) =>
    [...onDistribution(playbook(id)!, distribution).body.matchAll(/^```sh\n([^]*?)^```/gm)].map(
      (match) => match[1]!,
    ),
  );
const blocks = blocksOn(null);

test('the playbook command prints one, lists all, and refuses an unknown name', async () => {
  const [one, all, unknown] = await Promise.all([
    cli(['playbook', 'etcd-alarm']),
    cli(['playbook']),
    cli(['playbook', 'nope']),
  ]);
  expect(one.stdout).toMatch(/^# etcd alarm\n\n## Meaning/);
  expect(all.stdout).toMatch(/^etcd-alarm +etcd alarm$/m);
  expect(unknown).toMatchObject({
    code: 3,
    stdout: '',
    stderr: expect.stringContaining('no playbook "nope"'),
  });
});

test('it finds one by error text or by symptom, and refuses a mistyped ID', async () => {
  const [message, symptom, mistyped] = await Promise.all([
    cli(['playbook', 'database space exceeded', '--distribution', 'k3s']),
    cli(['playbook', 'node', 'notready']),
    cli(['playbook', 'etcd-alarms']),
  ]);
  expect(message).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^# etcd alarm\n[^]*rancher\/k3s/),
  });
  expect(symptom).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^node-not-ready +Node not Ready\n/),
  });
  expect(mistyped).toMatchObject({
    code: 3,
    stdout: '',
    stderr: expect.stringContaining('nearest: etcd-alarm'),
  });
});

// The blocks are checked as one script, in which etcdctl is used before one of them defines it (SC2218).
test.runIf(needs('shellcheck'))("the control plane's commands pass shellcheck", async () => {
  const { stdout, code } = await run(
    [program('shellcheck'), '--shell=bash', '--severity=warning', '--exclude=SC2218', '-'],
    { input: [...new Set([null, ...knownDistributions].flatMap(blocksOn))].join('\n'), check: false },
  );
  expect({ stdout, code }).toEqual({ stdout: '', code: 0 });
});

describe.runIf(needs('lab', 'kube-apiserver', 'kubectl', 'openssl', 'curl'))('against real servers', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ apiservers: 1 });
    await lab.kube.apply({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'old-master' } });
    await lab.kube.kubectl(['create', 'cronjob', 'etcd-backup', '--image=none', '--schedule=@daily']);
  });
  afterAll(() => lab?.stop());

  // Left out: what needs pods or another distribution's paths, and the removal of a member.
  const lines = new Set(blocks.flatMap((block) => block.split('\n')).map((line) => line.trim()));
  const runnable = [...lines].filter(
    (line) =>
      /^(etcdctl |(time )?kubectl |openssl |curl -s http:..127.0.0.1:2381)/.test(line) &&
      !/ logs |member remove/.test(line),
  );

  test.each(runnable)('%s', async (line) => {
    const { host, clientUrl, metricsUrl } = lab.member(1);
    const env = {
      PATH: (['etcdctl', 'kubectl', 'openssl', 'curl'] as const)
        .map((name) => dirname(program(name)))
        .concat(process.env.PATH!)
        .join(':'),
      HOME: lab.dir,
      KUBECONFIG: lab.kube.kubeconfig,
      ETCDCTL_ENDPOINTS: clientUrl,
      ETCDCTL_CACERT: lab.tls!.ca,
      ETCDCTL_CERT: lab.tls!.cert,
      ETCDCTL_KEY: lab.tls!.key,
      API_ADDRESS: `${host.address}:6443`,
      CERT_FILE: lab.tls!.cert,
      CA_FILE: lab.tls!.ca,
      NODE: 'old-master',
      REVISION: '0',
      NEW_LEADER_ID: lab.member(2).id,
      DATA_DIR: lab.dir,
    };
    // The lab's members are not on 127.0.0.1. A grep that finds nothing fails the line.
    const command = line.replace('http://127.0.0.1:2381', new URL(metricsUrl).origin);
    const pipefail = line.startsWith('openssl') ? [] : ['-o', 'pipefail'];
    await eventually(async () => {
      // Only the leader takes move-leader.
      if (line.includes('move-leader')) await lab.moveLeader(lab.member(1));
      const { code, stderr } = await run(['bash', ...pipefail, '-c', command], { env, check: false });
      expect(code, stderr).toBe(0);
    });
  });
});
