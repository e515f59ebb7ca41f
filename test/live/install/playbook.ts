import { beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../../src/package-root.ts';
import { faults, newSshKey, program, slowRequests } from '../../lab/index.ts';
import { check, fullAccess, planeprobe, writeConfig } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import type { ExternalEtcdLab } from './hosts-lab.ts';

const logs = '/var/log/etcd*.log';

export function playbookTests(world: () => ExternalEtcdLab) {
  let key: string;
  let runs: string[];

  beforeAll(async () => {
    const { lab, api, bastion } = world();
    const [one, two] = lab.members.map(({ host }) => host.address);
    newSshKey((key = `${lab.dir}/planeprobe-key`));
    lab.site.scope.write(
      'inventory/inventory.ini',
      `[kube_control_plane]\nnode3 ansible_host=${api.address}
[etcd]\nnode1 ansible_host=master-1 ip=${one} etcd_member_name=etcd1\nnode2 ansible_host=${two} etcd_member_name=etcd2
[kube_node]\n[bastion]\nbastion ansible_host=${bastion.address}\n`,
    );
    const variables = {
      ansible_user: lab.ssh.user,
      ansible_ssh_private_key_file: lab.ssh.key,
      ansible_ssh_extra_args: `-o UserKnownHostsFile=${lab.ssh.knownHosts}`,
      ansible_python_interpreter: '/usr/bin/python3',
      planeprobe_log_paths: [logs, '/var/log/etcd.log'],
      planeprobe_iperf_ports: [5201],
    };
    lab.site.scope.write('inventory/group_vars/all.json', JSON.stringify(variables));
    // From here on, master-2 takes SSH only by way of the bastion.
    await faults.firewall(lab, lab.member(2).host, 22);
    const playbook = [
      program('ansible-playbook'),
      '-i',
      'inventory/inventory.ini',
      packagePath('playbooks/ansible/hosts.yml'),
    ];
    const env = {
      HOME: lab.dir,
      LC_ALL: 'C.UTF-8',
      ANSIBLE_PIPELINING: '1',
      ANSIBLE_SSH_ARGS: '-o ControlMaster=auto -o ControlPersist=10s',
    };
    const run = async () => {
      // Ansible refuses the non-blocking pipes of Node.js.
      const script = ['bash', '-c', 'set -o pipefail; cd "$HOME"; "$@" </dev/null 2>&1 | cat', 'bash'];
      const argv = [...script, ...playbook, '-e', 'planeprobe_public_key_file=planeprobe-key.pub'];
      return (await lab.operator.exec(argv, { env, timeoutMs: 300_000 })).stdout;
    };
    runs = [await run(), await run()];
  });

  const ssh = (
    command: string[],
    { input = '', options = [] as string[], host = world().lab.member(1).host } = {},
  ) => {
    const [client, ...rest] = world().lab.ssh.command(host, { user: 'planeprobe', key });
    return world().lab.operator.exec([client!, ...options, ...rest, ...command], {
      check: false,
      input,
      timeoutMs: 60_000,
    });
  };

  function cluster(sudo = true) {
    const { lab, bastion, kube } = world();
    const access = fullAccess(lab);
    const account = { ...access.ssh, user: 'planeprobe', key, sudo, jump: { host: bastion.address } };
    return { ...access, kubernetes: { kubeconfig: kube.kubeconfig }, ssh: account, timeout: '5s' };
  }

  test('the second run changes nothing', () => {
    const changed = (run: string) =>
      [...run.matchAll(/changed=(\d+)/g)].map(([, count]) => Number(count) > 0);
    expect(runs.map(changed)).toEqual([Array(4).fill(true), Array(4).fill(false)]);
  });

  test(
    'every probe works with its key, through the bastion, on external etcd',
    { timeout: 240_000 },
    async () => {
      const { lab } = world();
      await eventually(async () => {
        const { report } = await check(lab, { ...cluster(), throughput: { seconds: 1 } }, [
          '--window',
          '1s',
          '--throughput',
        ]);
        expect(report.notMeasured).toEqual([]);
        expect(report.masters.map(({ name }) => name)).toEqual(['master-1', 'master-2', 'api-1']);
      });
      await eventually(async () => {
        const { stdout } = await lab.operator.exec([
          ...planeprobe,
          'check-config',
          '--config',
          writeConfig(lab, cluster()),
        ]);
        const passed = [...stdout.matchAll(/^ +ok +((?:[\w-]+,\s+)*[\w-]+)/gm)].flatMap(([, names]) =>
          names.split(/,\s+/),
        );
        const wanted =
          'etcd-log ping large-ping peer-sockets host-vitals new-connections host-certificates root-verbs';
        expect(passed, stdout).toEqual(expect.arrayContaining(wanted.split(' ')));
      });
    },
  );

  test('reads a log that only root may read, and no other file of its folder', async () => {
    const { lab } = world();
    const { host } = lab.member(1);
    await slowRequests(lab, { member: lab.member(1), count: 1 });
    host.writeFile('/var/log/other.log', 'a secret took too long\n');
    const inode = async (file: string) => (await host.exec(['stat', '-c', '%i', file])).stdout.trim();
    await host.exec('chmod 600 /var/log/etcd.log');
    const read = (from: string) => ssh([`sudo -n sh -s -- etcd-log-file /var/log/etcd.log ${from} 0`]);
    expect((await read(await inode('/var/log/etcd.log'))).stdout).toContain('apply request took too long');
    const other = await read(await inode('/var/log/other.log'));
    expect(other.code).toBe(0);
    expect(other.stdout).not.toContain('a secret');
  });

  test('without root, check-config says what could not be read and how to fix it', async () => {
    const { lab } = world();
    const argv = [...planeprobe, 'check-config', '--config', writeConfig(lab, cluster(false))];
    await eventually(async () => {
      const { stdout, code } = await lab.operator.exec(argv, { check: false });
      expect(stdout).toMatch(/FAIL +etcd-log on master-1\n.*Permission denied.*\n +Fix: .*ssh\.sudo/);
      expect(stdout).toMatch(/ok +ping, large-ping, peer-sockets/);
      expect(code).toBe(1);
    });
  });

  test('its key refuses any other command', async () => {
    const { host } = world().lab.member(1);
    const refused = [
      [],
      ['id'],
      ['sudo -n id'],
      ['sh -s -- vitals; id'],
      ['sh -s -- vitals\nid'],
      ['sh -s -- vitals extra'],
      ['sh -s -- reboot'],
      ['sudo -n sh -s -- vitals'],
      ['sh -s -- peer-sockets $(id)'],
      ['sh -s -- peer-sockets -K'],
      ['sudo -n sh -s -- disk-free /root'],
      ['sudo -n sh -s -- etcd-log-file /etc/shadow 1 0'],
      ['sudo -n sh -s -- etcd-log-file /var/log/etcd/../../../etc/hostname 1 0'],
      ['sudo -n sh -s -- etcd-log-journal ssh 1'],
      // The operator is in the lab, and not in the inventory.
      [`sh -s -- ping ${world().lab.operator.address} 1 0.2`],
      [`sh -s -- iperf-client ${world().lab.operator.address} 5201 1`],
      [`sh -s -- iperf-client ${host.address} 2380 1`],
    ];
    for (const command of refused) {
      const { code, stdout, stderr } = await ssh(command, { input: 'id\n' });
      expect([command, code, stdout]).toEqual([command, 126, '']);
      expect(stderr).toContain('planeprobe-host: ');
    }
    // The script that comes with a verb is not run.
    const { stdout } = await ssh(['sh -s -- vitals'], { input: 'echo from the client\n' });
    expect(stdout).toContain('MemTotal');
    expect(stdout).not.toContain('from the client');
    expect((await ssh(['sh -s -- vitals'], { host: world().bastion })).code).toBe(1);
  });

  test('refuses a link out of the log folder, and sudo allows nothing else', async () => {
    const { host } = world().lab.member(1);
    const read = () => ssh([`sudo -n sh -s -- etcd-log-file '${logs}' 0 0`]);
    expect((await read()).code).toBe(0);
    await host.exec('ln -s /etc/hostname /var/log/etcd-link.log');
    expect((await read()).stderr).toContain('links to a file outside');
    const sudo = (...argv: string[]) =>
      host.exec(['runuser', '-u', 'planeprobe', '--', 'sudo', '-n', ...argv], { check: false });
    expect((await sudo('id')).stderr).toContain('password is required');
    expect((await sudo('/usr/local/sbin/planeprobe-host', 'disk-free', '/root')).code).toBe(126);
  });

  test('forwards to etcd’s metrics port and nowhere else', async () => {
    const get = 'GET /metrics HTTP/1.0\r\n\r\n';
    expect((await ssh([], { options: ['-W', '127.0.0.1:2381'], input: get })).stdout).toContain(
      'etcd_server_has_leader',
    );
    expect((await ssh([], { options: ['-W', '127.0.0.1:2379'] })).stderr).toContain(
      'administratively prohibited',
    );
    const viaBastion = await ssh([], {
      options: ['-W', `${world().api.address}:6443`],
      host: world().bastion,
    });
    expect(viaBastion.stderr).toContain('administratively prohibited');
    for (const listen of ['9000', `${world().lab.dir}/socket`]) {
      const options = ['-N', '-oExitOnForwardFailure=yes', '-R', `${listen}:127.0.0.1:9`];
      expect((await ssh([], { options })).stderr).toContain('remote port forwarding failed');
    }
  });
}
