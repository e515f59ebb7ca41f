import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { faults, fill, needs, program, startNodeLab } from '../lab/index.ts';
import { etcdAccess, planeprobe, writeConfig } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';

describe.runIf(needs('nodes'))('a defrag on a kubeadm master', () => {
  const pki = '/etc/kubernetes/pki/etcd';
  let lab: Awaited<ReturnType<typeof startNodeLab>>;
  beforeAll(async () => {
    lab = await startNodeLab({ members: 1, etcdPods: true });
    await fill(lab, { megabytes: 10 });
    const { host, daemon } = lab.member(1);
    // etcd's image has etcdctl there, and the lab's has not.
    copyFileSync(program('etcdctl'), `/proc/${daemon.pid}/root/usr/local/bin/etcdctl`);
    // The host has neither crictl nor etcdctl, and something else there is called etcd too.
    await host.exec(`cp /bin/sleep /opt/etcd
      for name in crictl etcdctl etcdutl; do printf '#!/bin/sh\nexit 127\n' | install /dev/stdin /usr/local/bin/$name; done`);
    host.spawn(['/opt/etcd', '600'], { name: 'other-etcd' });
  });
  afterAll(() => lab?.stop());

  const onMaster = (command: string) =>
    lab.member(1).host.exec(`cd /root; export HOME=/root PATH=/usr/local/bin:/usr/bin:/bin; ${command}`, {
      check: false,
    });

  const approve = () =>
    eventually(async () => {
      const config = writeConfig(lab, { ...etcdAccess(lab), distribution: 'kubeadm' });
      const flags = ['--all', '--config', config, '--data-dir', join(lab.dir, 'data')];
      const plan = JSON.parse(
        (await lab.operator.exec([...planeprobe, 'plan', '-o', 'json', ...flags])).stdout,
      );
      const { stdout } = await lab.operator.exec([...planeprobe, 'plan', 'approve', plan.id, ...flags]);
      writeFileSync(join(lab.dir, 'defrag.sh'), stdout);
      return plan;
    });

  test("the plan's commands work as pasted", async () => {
    const { steps } = await approve();
    const { code, stdout, stderr } = await onMaster(steps.map(({ command }) => command).join(' && '));
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/Snapshot verified[^]*Finished defragmenting/);
  });

  test('the script takes the certificates that the manifest names', async () => {
    await approve();
    // In the script's own view of the files: a changed manifest would restart etcd.
    const moved = `mkdir /opt/pki; cp ${pki}/* /opt/pki; sed 's,${pki},/opt/pki,' /etc/kubernetes/manifests/etcd.yaml >/opt/etcd.yaml
      mount --bind /opt/etcd.yaml /etc/kubernetes/manifests/etcd.yaml; mount -t tmpfs none ${pki}`;
    const { code, stdout, stderr } = await onMaster(
      `unshare -m bash -ec "${moved}; bash ${lab.dir}/defrag.sh --yes"`,
    );
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/Snapshot verified, on master-1 at \/root\/[^]*Defragmented etcd1/);
  });

  test('the script names the disk that fills', async () => {
    await approve();
    await faults.fullDisk(lab.member(1).host, 3);
    const { code, stderr } = await onMaster(`bash ${lab.dir}/defrag.sh --yes`);
    expect(code).toBe(1);
    expect(stderr).toMatch(/the disk under \/var\/lib\/etcd on \S+ is full/);
    expect(stderr).not.toContain('Do not restart');
  });
});
