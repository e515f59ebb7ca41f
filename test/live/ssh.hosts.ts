import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { sudoers } from '../../scripts/generate/forced-command.ts';
import { packagePath } from '../../src/package-root.ts';
import { needs, program, startHostLab, type HostLab, type NamespaceHost } from '../lab/index.ts';
import { check, fullAccess, planeprobe, writeConfig } from '../support/cli.ts';

const forcedCommand = '/usr/local/sbin/planeprobe-host';

describe.runIf(needs('hosts', 'sudo', 'sudo-rs'))('hosts as people set them up', () => {
  let lab: HostLab;
  let host: NamespaceHost;

  beforeAll(async () => {
    lab = await startHostLab({ members: 2 });
    host = lab.member(1).host;
    for (const { host } of lab.members) {
      await host.exec("useradd -m -s /bin/bash -p '*' ops && : >/home/ops/.bashrc");
      host.writeFile('/etc/ssh/lab_keys/ops', readFileSync(`${lab.ssh.key}.pub`));
      host.writeFile('/etc/sudoers.d/ops', 'ops ALL=(root) NOPASSWD: ALL\n', 0o440);
    }
  });
  afterAll(() => lab?.stop());

  function cluster(ssh = {}, etcd = {}) {
    const access = fullAccess(lab);
    return {
      ...access,
      timeout: '10s',
      etcd: { ...access.etcd, ...etcd },
      ssh: { ...access.ssh, user: 'ops', sudo: true, ...ssh },
    };
  }
  const reportOf = async (config = cluster()) => (await check(lab, config, ['--window', '1s'])).report;
  const gapsOf = async (config = cluster()) => [
    ...new Set((await reportOf(config)).notMeasured.map(({ reason, detail }) => `${reason}: ${detail}`)),
  ];

  /** For this test only. */
  async function change(script: string, undo: string) {
    await host.exec(script);
    onTestFinished(async () => void (await host.exec(undo)));
  }

  async function sshdSetting(line: string) {
    host.writeFile('/etc/ssh/sshd_config.d/test.conf', `${line}\n`);
    await lab.ssh.restart(host);
    onTestFinished(async () => {
      await host.exec('rm -f /etc/ssh/sshd_config.d/test.conf');
      await lab.ssh.restart(host);
    });
  }

  async function installForcedCommand() {
    const file = packagePath('playbooks/ansible/roles/planeprobe_host/files/planeprobe-host');
    host.writeFile(forcedCommand, readFileSync(file), 0o755);
    host.writeFile(
      '/etc/planeprobe-host/allowed',
      `data_dirs /var/lib/etcd\nlog_paths /var/log/etcd.log\nping_addresses ${lab.member(2).host.address}\n`,
    );
    await sshdSetting(`ForceCommand ${forcedCommand}`);
  }

  // Two members make three calls at once, so 1 is to them what 4 is to five members.
  test('MaxSessions below the calls of one round', async () => {
    await sshdSetting('MaxSessions 1');
    expect(await gapsOf()).toEqual([]);
  });

  test('MaxSessions 0 is named', async () => {
    await sshdSetting('MaxSessions 0');
    expect(await gapsOf()).toEqual([expect.stringContaining('MaxSessions')]);
  });

  test.for(['an ordinary account', 'the forced command'])('a .bashrc that prints, with %s', async (how) => {
    const noise = `echo Welcome; printf 'no line end'; echo careful >&2; trap 'echo bye; echo bye >&2' EXIT\n`;
    host.writeFile('/home/ops/noise', noise);
    await change('cp /home/ops/noise /home/ops/.bashrc', ': >/home/ops/.bashrc');
    if (how === 'the forced command') await installForcedCommand();
    const { notMeasured, masters } = await reportOf();
    expect(notMeasured).toEqual([]);
    expect(masters[0].clock).not.toBeNull();
  });

  test('hidepid is overcome with sudo, and named without it', async () => {
    await change('mount -o remount,hidepid=2 /proc', 'mount -o remount,hidepid=0 /proc');
    const without = await reportOf(cluster({ sudo: false }, { log: { source: 'off' } }));
    expect(without.masters[0].memory).not.toBeNull();
    expect(without.notMeasured).toEqual([
      expect.objectContaining({
        subjects: ['master-1'],
        detail: expect.stringMatching(/hidepid.*ssh\.sudo/),
      }),
    ]);
    await installForcedCommand();
    const { notMeasured, masters } = await reportOf();
    expect([notMeasured, masters[0].etcd!.anonymousBytes]).toEqual([[], expect.any(Number)]);
  });

  test("sudo's warning about the host name is no refusal, and a refusal is quoted", async () => {
    await change('echo Defaults fqdn >/etc/sudoers.d/fqdn', 'rm /etc/sudoers.d/fqdn');
    await change(
      "cp /etc/nsswitch.conf /etc/nsswitch.old && sed -i 's/^hosts:.*/hosts: none/' /etc/nsswitch.conf",
      'mv /etc/nsswitch.old /etc/nsswitch.conf',
    );
    expect((await host.exec('sudo -n true')).stderr).toContain('unable to resolve host');
    expect(await gapsOf(cluster({}, { log: { path: '/var/log/absent.log' } }))).toEqual([
      expect.stringMatching(/^absent: etcd's log was not found/),
    ]);
    await change('mv /etc/sudoers.d/ops /etc/ops', 'mv /etc/ops /etc/sudoers.d/ops');
    expect(await gapsOf()).toEqual([expect.stringMatching(/^denied: .*a password is required/)]);
  });

  test('sudo-rs takes the sudoers file, and allows the verbs and nothing else', async () => {
    await installForcedCommand();
    const rules = sudoers('')
      .replace(/\{% if .*?\{% endif %\}\n/s, '')
      .replaceAll('{{ planeprobe_user }}', 'nobody');
    const file = host.writeFile('/etc/sudoers-rs', `root ALL=(ALL) ALL\n${rules}`, 0o440);
    // It needs the C library of its own release, and so that release's loader.
    const root = program('sudo-rs').replace(/\/(?:wrapped|usr\/bin)\/sudo-rs$/, '');
    const script = 'lib=$(echo "$0"/usr/lib/*-linux-*); exec "$lib"/ld-linux* --library-path "$lib" "$@"';
    const run = async (name: string, ...args: string[]) =>
      (await host.exec(['sh', '-c', script, root, `${root}/usr/bin/${name}`, ...args], { check: false }))
        .code;
    const allows = async (...argv: string[]) => (await run('sudo-rs', '-l', '-U', 'nobody', ...argv)) === 0;
    expect([
      await run('visudo-rs', '-cf', file),
      await allows(forcedCommand, 'disk-free', '/var/lib/etcd'),
      await allows(forcedCommand, 'node-state'),
      await allows('/usr/bin/id'),
    ]).toEqual([0, true, true, false]);
    // sudoers no longer names the verbs, so the program keeps root from those that need none.
    const asRoot = await host.exec(['sudo', '-n', forcedCommand, 'vitals'], { check: false });
    expect(asRoot.stderr).toContain('vitals needs no root');
  });

  test.for([
    ['RSA', () => generateKeyPairSync('rsa', { modulusLength: 2048 })],
    ['ECDSA', () => generateKeyPairSync('ec', { namedCurve: 'P-256' })],
    ['Ed25519', () => generateKeyPairSync('ed25519')],
  ] as const)('a PKCS#8 key of the type %s', async ([type, generate]) => {
    const { privateKey, publicKey } = generate();
    const key = lab.site.scope.write(type, privateKey.export({ type: 'pkcs8', format: 'pem' }).toString());
    await lab.operator.exec(['chmod', '600', key]);
    // OpenSSH reads Ed25519 in this format only from 9.6.
    const prefix = Buffer.from('\0\0\0\x0bssh-ed25519\0\0\0\x20');
    const raw = Buffer.from(publicKey.export({ format: 'jwk' }).x ?? '', 'base64url');
    const line =
      type === 'Ed25519'
        ? `ssh-ed25519 ${Buffer.concat([prefix, raw]).toString('base64')}\n`
        : (await lab.operator.exec([program('ssh-keygen'), '-yf', key])).stdout;
    for (const { host } of lab.members) await host.exec('cat >>/etc/ssh/lab_keys/ops', { input: line });
    expect(await gapsOf(cluster({ key }))).toEqual([]);
  });

  test('an unknown host key is one message and one attempt per host', async () => {
    const config = cluster({ knownHosts: lab.site.scope.write('no_hosts', '') });
    const attempts = () => lab.ssh.daemon(host).log().split('[preauth]').length;
    await lab.ssh.restart(host);
    const before = attempts();
    expect(await gapsOf(config)).toEqual(Array(2).fill(expect.stringMatching(/^host-key: .* is not in /)));
    expect(attempts() - before).toBeLessThanOrEqual(2);
    const argv = [...planeprobe, 'check-config', '--config', writeConfig(lab, config)];
    const { stdout } = await lab.operator.exec(argv, { check: false });
    expect(stdout.match(/the host key of \S+/g)!.sort()).toEqual(
      lab.members.map(({ host }) => `the host key of ${host.address}`),
    );
  });

  test('of two etcds that are set up by their environment, the probed one is measured', async () => {
    const start = async (name: string, port: number) => {
      const [client, peer] = [port, port + 1].map((one) => `http://${host.address}:${one}`);
      const env = {
        ETCD_NAME: name,
        ETCD_DATA_DIR: `/var/lib/etcd/${name}`,
        ETCD_LISTEN_CLIENT_URLS: client,
        ETCD_ADVERTISE_CLIENT_URLS: client,
        ETCD_LISTEN_PEER_URLS: peer,
        ETCD_INITIAL_ADVERTISE_PEER_URLS: peer,
        ETCD_INITIAL_CLUSTER: `${name}=${peer}`,
      };
      const daemon = host.spawn([program('etcd')], { name, env });
      onTestFinished(async () => void (await daemon.kill()));
      await daemon.until(() => daemon.log().includes('ready to serve client'));
      return { endpoints: [client], log: { source: 'off' } };
    };
    const members = { main: await start('main', 12379), 'main-events': await start('main-events', 12383) };
    for (const [name, etcd] of Object.entries(members)) {
      const { masters } = await reportOf({ ...cluster(), etcd } as never);
      expect([masters[0].disk?.path, masters[0].etcd?.anonymousBytes]).toEqual([
        `/var/lib/etcd/${name}`,
        expect.any(Number),
      ]);
    }
    expect(await gapsOf({ ...cluster({ sudo: false }), etcd: members.main } as never)).toEqual([
      expect.stringMatching(/more than one etcd.*ssh\.sudo/),
    ]);
  });
});
