import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { planeprobe } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { lastingGaps } from './gaps.ts';
import { pki, type ExternalEtcdLab } from './hosts-lab.ts';

const manifest = (command: string[]) => stringify({ kind: 'Pod', spec: { containers: [{ command }] } });
const podLog = '/var/log/pods/kube-system_etcd-master-1_0a1b/etcd/0.log';

/** Each distribution's files, staged around a real etcd that knows its members by name. */
export function layoutTests(world: () => ExternalEtcdLab) {
  let named: Awaited<ReturnType<ExternalEtcdLab['secondCluster']>>;
  beforeAll(async () => {
    named = await world().secondCluster(({ name }) => name, 12379);
    world().lab.member(1).host.writeFile(podLog, '');
  });
  afterAll(() => named?.stop());

  /** Runs planeprobe on master-1 with only these files in the places where masters keep theirs. */
  async function onMaster(files: Record<string, string>, args: string[], program = planeprobe) {
    const { host } = world().lab.member(1);
    await host.exec('rm -rf /run/layout');
    for (const [path, text] of Object.entries(files)) host.writeFile(`/run/layout${path}`, text, 0o600);
    const script = `for top in /etc/kubernetes /etc/ssl /var/lib/rancher; do
        mkdir -p $top /run/layout$top; mount --bind /run/layout$top $top
      done
      touch /etc/etcd.env /run/layout/etc/etcd.env; mount --bind /run/layout/etc/etcd.env /etc/etcd.env
      cd /run; exec "$@"`;
    return host.exec(['unshare', '--mount', 'sh', '-ec', script, 'sh', ...program, ...args], {
      check: false,
    });
  }

  const certificates = (...paths: string[]) =>
    Object.fromEntries(
      ['ca.crt', 'server.crt', 'server.key'].map((name, index) => [
        paths[index],
        world().lab.member(1).host.readFile(`${pki}/${name}`),
      ]),
    );
  const rancher = (name: string) => {
    const server = `/var/lib/rancher/${name}/server`;
    return {
      ...certificates(
        ...['server-ca.crt', 'client.crt', 'client.key'].map((file) => `${server}/tls/etcd/${file}`),
      ),
      [`${server}/db/etcd/config`]: stringify(named.settings),
    };
  };
  const layouts = {
    kubeadm: () => ({
      ...certificates(`${pki}/ca.crt`, `${pki}/server.crt`, `${pki}/server.key`),
      '/etc/kubernetes/manifests/etcd.yaml': manifest([
        'etcd',
        ...Object.entries(named.settings).map(([name, value]) => `--${name}=${value}`),
      ]),
    }),
    // The inventory calls master-1 node1.
    kubespray: () => ({
      ...certificates(
        ...['ca', 'admin-node1', 'admin-node1-key'].map((file) => `/etc/ssl/etcd/ssl/${file}.pem`),
      ),
      '/etc/etcd.env': [
        ...Object.entries(named.settings).map(
          ([name, value]) => `ETCD_${name.toUpperCase().replaceAll('-', '_')}=${value}`,
        ),
        'ETCDCTL_CERT=/etc/ssl/etcd/ssl/admin-node1.pem',
        'ETCDCTL_KEY=/etc/ssl/etcd/ssl/admin-node1-key.pem',
      ].join('\n'),
    }),
    rke2: () => rancher('rke2'),
    k3s: () => rancher('k3s'),
  };

  test.each([
    ['kubeadm', []],
    ['rke2', []],
    // Their log is in the journal, which a lab host does not have.
    ['kubespray', ['unit etcd']],
    ['k3s', ['unit k3s']],
  ] as const)('check finds %s, names its files, and reads this host without SSH', async (name, units) => {
    const files = layouts[name]();
    await eventually(async () => {
      const { stdout, stderr } = await onMaster(files, ['check', '--window', '1s', '-o', 'json']);
      expect(stderr).toContain(`Found ${name} on this machine`);
      for (const path of Object.keys(files)) expect(stderr).toContain(path);
      for (const unit of units) expect(stderr).toContain(unit.replace('unit', 'journalctl -u'));

      const [report] = JSON.parse(stdout).clusters;
      expect(report.members.map(({ state }) => state)).toEqual(['up', 'up']);
      const here = report.notMeasured.filter(({ subjects }) => subjects.includes('master-1'));
      expect(here.map(({ source }) => source)).toEqual(units.map(() => 'etcd-log'));
      // The other master was not read, and must not pass for well.
      const memory = report.suspects.find(({ id }) => id === 'memory');
      expect(memory.state).not.toBe('not-measured');
      expect(memory.gaps.join()).toContain('master-2');
    });
  });

  test('init writes what was found, and check-config accepts it once SSH reaches the other master', async () => {
    const { ssh } = world().lab;
    const flags = ['--ssh-user', ssh.user, '--ssh-key', ssh.key, '--ssh-known-hosts', ssh.knownHosts];
    world().lab.member(2).host.writeFile(podLog, '');
    expect((await onMaster(layouts.rke2(), ['init', ...flags])).code).toBe(0);
    await eventually(async () => {
      const { stdout, code } = await onMaster(layouts.rke2(), [
        'check-config',
        '--config',
        'planeprobe.yaml',
      ]);
      expect(stdout).toContain('every access that it names works.\nFound 2 etcd members');
      expect(code).toBe(0);
    });
  });

  test('a master with external etcd is found by its API server’s manifest', async () => {
    const { api, kube } = world();
    api.writeFile('/etc/kubernetes/manifests/kube-apiserver.yaml', manifest(kube.apiserver(1).daemon.argv));
    await eventually(async () => {
      const { stdout, stderr } = await api.exec([...planeprobe, 'check', '--window', '1s', '-o', 'json'], {
        check: false,
      });
      expect(stderr).toMatch(/with external etcd[^]*apiserver-etcd-client\.key[^]*admin\.conf/);
      const [report] = JSON.parse(stdout).clusters;
      expect(report.members.map(({ state }) => state)).toEqual(['up', 'up']);
      expect(lastingGaps(report)).toEqual([]);
    });
  });

  test('without sudo it says so', async () => {
    const nobody = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
    // The checkout, and Node.js too, may lie in a folder that only root can read.
    const [node, built] = planeprobe;
    const script = `mkdir /run/open; cd /run/open; cp -r "$1" dist; cp -r "$1/../package.json" "$1/../playbooks" .
      chmod -R a+rX .; touch node; mount --bind "$0" node
      exec ${nobody.join(' ')} ./node dist/planeprobe.js check`;
    const asNobody = ['sh', '-ec', script, node, dirname(built)];
    const { stderr, code } = await onMaster(layouts.kubeadm(), [], asNobody);
    expect(stderr).toMatch(/etcd\.yaml cannot be read: permission denied[^]*with sudo/);
    expect(code).toBe(3);
  });
}
