import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { ClusterReport } from '../../../src/core/report.ts';
import type { Host, Site } from '../host.ts';
import { namespaceSite } from '../hosts/site.ts';
import { program } from '../programs/find.ts';
import { run, type Result, type RunOptions } from '../run.ts';
import { inScope, type Scope } from '../scope.ts';
import { waitFor } from '../wait.ts';
import { SystemdHost } from './host.ts';
import { controlPlaneImages, etcdImage, nodeImages } from './images.ts';
import { kubeadmConfig, nodeLayout, opsLayout, paths, tool, type Series } from './layout.ts';

export interface KubeadmLabOptions {
  masters?: number;
  workers?: number;
  /** Only '1.33' can be upgraded. */
  kubernetes?: Series;
  controllerManagerFlags?: Record<string, string>;
}

const slow = { timeoutMs: 600_000 };
const servers = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;

const versionOf = async (series: Series): Promise<string> =>
  (await run([tool('kubeadm', series), 'version', '-o', 'short'])).stdout.trim();

const imagesOf = async (series: Series): Promise<string[]> =>
  controlPlaneImages(
    servers.map((name) => tool(name, series)),
    await versionOf(series),
  );

const load = (node: SystemdHost, images: string[]): Promise<Result> =>
  node.exec(images.map((name) => `ctr -n k8s.io images import ${paths.images}/${name}`).join('\n'), slow);

/** What installing the distribution's packages does. */
const useTools = (node: SystemdHost, series: Series, ...names: string[]): Promise<Result> =>
  node.exec(['ln', '-sf', ...names.map((name) => `/opt/lab/${series}/${name}`), '/usr/local/bin/']);

/** A cluster that `kubeadm init` and `kubeadm join` made, on hosts with systemd. */
export class KubeadmLab {
  readonly scope: Scope;
  /** A folder on the machine, which no host sees. */
  readonly dir: string;
  /** The machine's own files and programs, on the lab's network. */
  readonly operator: Host;
  /** The administrator's host. Its haproxy is the controlPlaneEndpoint, and root has a kubeconfig and a key for every host. */
  readonly ops: SystemdHost;
  readonly masters: SystemdHost[];
  readonly workers: SystemdHost[];
  readonly #site: Site;
  readonly #options: KubeadmLabOptions;
  readonly #certificateKey = randomBytes(32).toString('hex');

  constructor(site: Site, options: KubeadmLabOptions) {
    const { scope } = site;
    const hosts = (count: number, stem: string, base: number): SystemdHost[] =>
      Array.from(
        { length: count },
        (_, index) => new SystemdHost(scope, `${stem}-${index + 1}`, `192.0.2.${base + index}`),
      );
    this.scope = scope;
    this.dir = scope.dir;
    this.operator = site.operator;
    this.ops = new SystemdHost(scope, 'ops', '192.0.2.10');
    this.masters = hosts(options.masters ?? 3, 'cp', 11);
    this.workers = hosts(options.workers ?? 1, 'worker', 21);
    this.#site = site;
    this.#options = options;
  }

  get nodes(): SystemdHost[] {
    return [...this.masters, ...this.workers];
  }

  host(name: string): SystemdHost {
    const host = [this.ops, ...this.nodes].find((one) => one.name === name);
    if (!host) throw new Error(`The lab has no host ${name}`);
    return host;
  }

  /** As the administrator, on ops. Gives standard output. */
  async kubectl(args: string[], options?: RunOptions): Promise<string> {
    return (await this.ops.exec(['kubectl', ...args], options)).stdout;
  }

  /** Runs the built program as root on ops. A failure does not throw. */
  planeprobe(args: string[], options?: RunOptions): Promise<Result> {
    return this.ops.exec([paths.planeprobe, ...args], { check: false, timeoutMs: 120_000, ...options });
  }

  /** The cluster of a config for root on ops, with every access. */
  get access(): object {
    return {
      name: 'lab',
      etcd: {
        endpoints: this.masters.map(({ address }) => `https://${address}:2379`),
        cacert: '/root/lab/ca.crt',
        cert: '/root/lab/healthcheck-client.crt',
        key: '/root/lab/healthcheck-client.key',
      },
      kubernetes: { kubeconfig: '/root/.kube/config' },
      ssh: { user: 'root', key: '/root/.ssh/id_ed25519', knownHosts: '/root/.ssh/known_hosts' },
    };
  }

  /** Runs `check` on ops. `settings` are added to `access`, or replace its keys. */
  async check(settings: object = {}, args = ['--window', '2s']): Promise<ClusterReport> {
    const config = this.ops.writeFile(
      '/root/lab/check.yaml',
      stringify({ clusters: [{ ...this.access, ...settings }] }),
    );
    const { stdout, stderr } = await this.planeprobe(['check', '--config', config, '-o', 'json', ...args]);
    if (!stdout) throw new Error(`check printed no report: ${stderr}`);
    return (JSON.parse(stdout) as { clusters: ClusterReport[] }).clusters[0]!;
  }

  /** A URL at which this process reaches a port of the lab. What listens only on a host's loopback takes `curl` there. */
  async expose(port: number, address = this.ops.address): Promise<string> {
    return `http://${await this.#site.reach(address, port)}`;
  }

  /** Waits until every Node is Ready, and every master's four static pods answer their own health checks. */
  async ready(): Promise<void> {
    const urls = [
      'http://127.0.0.1:2381/health',
      'https://127.0.0.1:6443/readyz',
      'https://127.0.0.1:10257/healthz',
      'https://127.0.0.1:10259/healthz',
    ];
    const healthy = urls.map((url) => `curl -fsSk -m 5 ${url}`).join('\n');
    const patience = { timeoutMs: 300_000, intervalMs: 1000 };
    for (const master of this.masters)
      await waitFor(() => master.exec(healthy), { what: master.name, ...patience });
    await waitFor(() => this.kubectl(['wait', '--for=condition=Ready', 'nodes', '--all']), {
      what: 'the Nodes',
      ...patience,
    });
  }

  /** `kubeadm join`, for a new host or one that was reset. */
  async join(node: SystemdHost): Promise<void> {
    const via = this.masters.find((master) => master !== node)!;
    const command = (await via.exec('kubeadm token create --print-join-command')).stdout.trim();
    if (!this.masters.includes(node)) return void (await node.exec(command, slow));
    await via.exec(
      `kubeadm init phase upload-certs --upload-certs --certificate-key ${this.#certificateKey}`,
      slow,
    );
    await node.exec(`${command} --control-plane --certificate-key ${this.#certificateKey}`, slow);
    await node.exec('cp /etc/kubernetes/admin.conf .kube/config');
  }

  /** From 1.33 to 1.34, one node at a time. */
  async upgrade(): Promise<void> {
    const images = await imagesOf('1.34');
    const skipped = '--ignore-preflight-errors CoreDNSUnsupportedPlugins,CoreDNSMigration';
    const apply = `kubeadm upgrade apply -y ${await versionOf('1.34')} ${skipped}`;
    for (const node of this.nodes) {
      if (this.masters.includes(node)) await load(node, images);
      await useTools(node, '1.34', 'kubeadm');
      // The new kubelet of the master before may still restart its pods, and kubeadm does not try again by itself.
      const command = node === this.masters[0] ? apply : 'kubeadm upgrade node';
      await waitFor(() => node.exec(command, slow), { what: command, intervalMs: 5000, ...slow });
      await useTools(node, '1.34', 'kubelet');
      await node.exec('systemctl restart kubelet');
      await this.ready();
    }
  }

  stop(): Promise<void> {
    return this.scope.stop();
  }

  async start(): Promise<this> {
    const { kubernetes = '1.34', controllerManagerFlags = {} } = this.#options;
    const etcdTag = `${/\d+\.\d+\.\d+/.exec((await run([program('etcd@3.5-late'), '--version'])).stdout)![0]}-0`;
    const forNodes = await nodeImages();
    const forMasters = [...forNodes, await etcdImage(etcdTag), ...(await imagesOf(kubernetes))];
    await this.#boot(kubernetes);
    await Promise.all(
      this.nodes.map((node) => load(node, this.masters.includes(node) ? forMasters : forNodes)),
    );

    const [first, ...others] = this.masters as [SystemdHost, ...SystemdHost[]];
    const endpoint = `${this.ops.address}:6443`;
    const version = await versionOf(kubernetes);
    const config = kubeadmConfig({
      version,
      etcdTag,
      endpoint,
      certificateKey: this.#certificateKey,
      controllerManagerFlags,
    });
    await first.exec(`kubeadm init --config ${first.writeFile('/root/kubeadm.yaml', config)}`, slow);
    await first.exec('cp /etc/kubernetes/admin.conf .kube/config');
    const joinMasters = async (): Promise<void> => {
      for (const master of others) await this.join(master);
    };
    await Promise.all([joinMasters(), ...this.workers.map((worker) => this.join(worker))]);
    await this.#equipOps(first);
    await this.ready();
    return this;
  }

  async #boot(series: Series): Promise<void> {
    const hosts = [this.ops, ...this.nodes];
    const key = join(this.dir, 'id_ed25519');
    await run([program('ssh-keygen'), '-q', '-t', 'ed25519', '-N', '', '-f', key]);
    appendFileSync(
      join(this.dir, 'hosts'),
      hosts.map(({ address, name }) => `${address} ${name}\n`).join(''),
    );
    const bootOps = async (): Promise<void> => {
      await this.ops.build(this.operator, opsLayout(hosts, key));
      await this.ops.powerOn();
      await this.ops.exec(['chmod', '+x', paths.planeprobe]);
    };
    const bootNode = async (node: SystemdHost): Promise<void> => {
      await node.build(this.operator, nodeLayout(node, hosts, key, [series, '1.34']));
      await node.powerOn();
      await useTools(node, series, 'kubeadm', 'kubelet');
      await node.exec('systemctl enable kubelet');
    };
    await Promise.all([bootOps(), ...this.nodes.map(bootNode)]);
  }

  async #equipOps(master: SystemdHost): Promise<void> {
    const { ops } = this;
    ops.writeFile('/root/.kube/config', master.readFile('/etc/kubernetes/admin.conf'), 0o600);
    for (const name of ['ca.crt', 'healthcheck-client.crt', 'healthcheck-client.key'])
      ops.writeFile(`/root/lab/${name}`, master.readFile(`/etc/kubernetes/pki/etcd/${name}`), 0o600);
    ops.writeFile(paths.config, stringify({ clusters: [this.access] }));
    const names = this.nodes.flatMap(({ name, address }) => [name, address]);
    await ops.exec(`ssh-keyscan -T 30 -t ed25519 ${names.join(' ')} >.ssh/known_hosts`);
  }
}

/** Needs root, and waits for any other lab of hosts to end. */
export const startKubeadmLab = (options: KubeadmLabOptions = {}): Promise<KubeadmLab> =>
  inScope(async (scope) => new KubeadmLab(await namespaceSite(scope), options).start());
