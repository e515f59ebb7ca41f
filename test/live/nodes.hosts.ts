import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { invocation } from '../../src/access/hosts/invocation.ts';
import type { VerbName } from '../../src/access/hosts/verbs.ts';
import { readHostCertificates } from '../../src/features/nodes/readers/host-certificates.ts';
import { HostReport } from '../../src/parse/host-report.ts';
import { readHostState } from '../../src/parse/host-state.ts';
import { faults, needs, startNodeLab, type KubeNode, type NodeLab } from '../lab/index.ts';
import { containerdConfig, paths } from '../lab/nodes/node-files.ts';
import { check, fullAccess, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';

// The fault benchmark covers every cause. This covers the path from a real kubelet to a finding, and what leaves a host.
describe.runIf(needs('nodes'))('real nodes', () => {
  let lab: NodeLab;
  let spare: KubeNode;

  async function run(verb: VerbName): Promise<string> {
    const { command, input } = invocation(verb, [], false);
    const { stdout, stderr } = await spare.host.exec(command, { input });
    return stdout + stderr;
  }

  const nodeTroublesAre = (expected: string[]) =>
    eventually(async () => {
      const { report } = await check(lab, fullAccess(lab), ['--window', '1s']);
      expect(troubles(report).filter((trouble) => trouble.startsWith('node-'))).toEqual(expected);
    });

  beforeAll(async () => {
    lab = await startNodeLab({
      members: 1,
      workers: 2,
      controllerManagerFlags: ['--node-monitor-grace-period=20s'],
    });
    spare = lab.worker(2);
  });
  afterAll(() => lab?.stop());

  test(
    'swap is named on its node, and so is a fix that a reboot would undo; a well node is left alone',
    { timeout: 300_000 },
    async () => {
      const node = lab.worker(1);
      const undo = await faults.swapOn(node);
      await node.becomes('Unknown');
      await nodeTroublesAre(['node-swap-on@node-1', 'node-not-ready@node-1']);

      await undo();
      node.host.writeFile('/etc/fstab', '/swap.img none swap sw 0 0\n');
      await nodeTroublesAre(['node-fix-not-persistent@node-1']);
      expect(lab.ssh.daemon(node.host).log()).toContain('Accepted publickey');
      expect(lab.ssh.daemon(spare.host).log()).not.toContain('Accepted publickey');
    },
  );

  test('no key leaves the host, however its files are cut or joined', async () => {
    const whole = spare.host.readFile(spare.addCertificate());
    const key = whole.slice(whole.search(/-----BEGIN [A-Z ]*PRIVATE KEY/));
    const certificate = whole.slice(0, -key.length);
    const unfinished = certificate.replace('-----END CERTIFICATE-----\n', '');
    const damaged = [
      key + certificate,
      unfinished + key + certificate,
      unfinished.trimEnd() + key + certificate,
      whole.replaceAll('\n', '\r\n'),
    ];
    damaged.forEach((text, index) => spare.host.writeFile(`${paths.pki}/damaged-${index}.pem`, text));
    const embedded = `users:\n- user:\n    client-certificate-data: ${btoa(whole)}\n    client-key-data: ${btoa(key)}\n`;
    spare.host.writeFile(paths.kubeconfig, embedded);

    const output = await run('node-certificates');
    for (const secret of [key.split('\n')[1]!, btoa(key).slice(40, 100), 'PRIVATE'])
      expect(output).not.toContain(secret);
    const { clientCertificates } = readHostCertificates(
      new HostReport(output),
      readFileSync(lab.kube.ca.cert, 'utf8'),
    );
    expect(clientCertificates.map(({ use, trusted }) => [use, trusted]).sort()).toEqual([
      ...Array(5).fill([null, true]),
      ['current', true],
      ['kubeconfig', true],
    ]);
  });

  test.each([
    ['password = "31415926"', null],
    ['password = 31415926', 'containerd: (15, 1)'],
    ['password = "x" 31415926', expect.stringMatching(/^failed to load TOML.*\(15, \d+\):/)],
  ])("no password leaves the host when containerd's config has %s", async (line, error) => {
    const auth = '[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example".auth]';
    spare.host.writeFile(paths.containerdConfig, `${containerdConfig}\n${auth}\n${line}\n`);
    spare.host.writeFile('/etc/fstab', '//192.0.2.9/share /mnt cifs password=31415926 0 0\n');
    await spare.host.exec(`containerd config dump >>/var/log/containerd.log 2>&1 || true`);
    const state = await run('node-state');
    expect(state + (await run('node-logs'))).not.toContain('31415926');
    expect(readHostState(new HostReport(state)).runtimeConfig?.error).toEqual(error);
  });

  test('of several sysctl files, the last by name counts, and /etc hides a vendor file', async () => {
    spare.host.writeFile('/usr/lib/sysctl.d/90-a.conf', 'fs.inotify.max_user_instances=1\n');
    spare.host.writeFile('/etc/sysctl.d/90-a.conf', '# fs.inotify.max_user_instances=2\n');
    spare.host.writeFile('/usr/lib/sysctl.d/50-b.conf', ' fs/inotify/max_user_instances = 3\r\n');
    spare.host.writeFile('/etc/sysctl.d/10-c.conf', 'user.max_inotify_instances=4\n');
    const { sysctls } = readHostState(new HostReport(await run('node-state')));
    expect(sysctls.find(({ key }) => key.endsWith('instances'))?.boot).toEqual({
      value: 3,
      file: '/usr/lib/sysctl.d/50-b.conf',
    });
  });
});
