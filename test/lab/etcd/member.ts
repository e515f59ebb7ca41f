import type { Host, Site } from '../host.ts';
import { request, sumMetric } from '../http.ts';
import type { Authority, Credentials } from '../pki.ts';
import { etcdProgram, type EtcdVersion } from '../programs/catalog.ts';
import { program } from '../programs/find.ts';
import { asFlags } from '../run.ts';
import type { Service } from '../service.ts';

export interface MemberSettings {
  version: EtcdVersion;
  /** Absent for plain HTTP. */
  tls?: { authority: Authority; client: Credentials };
  flags: string[];
}

export class Member<H extends Host = Host> {
  readonly name: string;
  readonly host: H;
  readonly clientUrl: string;
  readonly peerUrl: string;
  /** Plain HTTP. On a namespace host this is its own loopback, as under kubeadm. */
  readonly metricsUrl: string;
  /** In hex, as etcdctl prints it. */
  id = '';
  readonly #site: Site;
  readonly #settings: MemberSettings;
  #daemon?: Service;

  constructor(site: Site, host: H, name: string, settings: MemberSettings) {
    const scheme = settings.tls ? 'https' : 'http';
    this.name = name;
    this.host = host;
    this.clientUrl = `${scheme}://${host.address}:2379`;
    this.peerUrl = `${scheme}://${host.address}:2380`;
    this.metricsUrl = `http://${host.isolated ? '127.0.0.1' : host.address}:2381`;
    this.#site = site;
    this.#settings = settings;
  }

  get daemon(): Service {
    if (!this.#daemon) throw new Error(`${this.name} was never started`);
    return this.#daemon;
  }

  set daemon(service: Service) {
    this.#daemon = service;
  }

  get running(): boolean {
    return this.#daemon?.running ?? false;
  }

  get logFile(): string {
    return this.daemon.logFile;
  }

  get dataDir(): string {
    return this.host.path('/var/lib/etcd');
  }

  /** The first start. It does not wait, since no member is ready before a majority has started. */
  launch(peers: Member[], state: 'new' | 'existing'): void {
    const { version, flags } = this.#settings;
    const { address, address6, isolated } = this.host;
    const addresses = [...(isolated ? ['127.0.0.1'] : []), address, ...(address6 ? [`[${address6}]`] : [])];
    const own = asFlags({
      name: this.name,
      'data-dir': this.dataDir,
      'listen-client-urls': addresses.map((each) => this.clientUrl.replace(address, each)).join(','),
      'advertise-client-urls': this.clientUrl,
      'listen-peer-urls': this.peerUrl,
      'initial-advertise-peer-urls': this.peerUrl,
      'listen-metrics-urls': this.metricsUrl,
      'initial-cluster': peers.map((peer) => `${peer.name}=${peer.peerUrl}`).join(','),
      'initial-cluster-state': state,
      // Namespace labs all use the same addresses, and would otherwise get the same IDs.
      'initial-cluster-token': this.host.scope.dir,
      'snapshot-count': 10_000,
      logger: 'zap',
    });
    const argv = [program(etcdProgram('etcd', version)), ...own, ...this.#tlsFlags(), ...flags];
    this.#daemon = this.host.spawn(argv, { name: 'etcd' });
  }

  #tlsFlags(): string[] {
    if (!this.#settings.tls) return [];
    const { authority } = this.#settings.tls;
    const sans = [this.host.address, '127.0.0.1', 'localhost', this.host.name];
    if (this.host.address6) sans.push(this.host.address6);
    const [server, peer] = ['server', 'peer'].map((stem) =>
      this.host.install(
        `/etc/kubernetes/pki/etcd/${stem}`,
        authority.issue({ commonName: this.host.name, sans }),
      ),
    );
    const flags = (prefix: string, { ca, cert, key }: Credentials) => [
      `--${prefix}cert-file=${cert}`,
      `--${prefix}key-file=${key}`,
      `--${prefix}trusted-ca-file=${ca}`,
      `--${prefix}client-cert-auth=true`,
    ];
    return [...flags('', server!), ...flags('peer-', peer!)];
  }

  /** Waits until it serves clients, which takes a quorum. */
  ready(): Promise<void> {
    return this.daemon.until(async () => (await this.metric('etcd_server_has_leader')) === 1);
  }

  kill(signal?: NodeJS.Signals): Promise<void> {
    return this.daemon.kill(signal);
  }

  freeze(): void {
    this.daemon.freeze();
  }

  thaw(): void {
    this.daemon.thaw();
  }

  /** Kills it if it runs, starts it with any further flags, and waits until it is ready. */
  async restart(flags: string[] = []): Promise<void> {
    this.daemon.argv.push(...flags);
    await this.daemon.restart();
    await this.ready();
  }

  log(): string {
    return this.daemon.log();
  }

  /** The "took too long" warnings in its log. */
  slowRequestLines(): string[] {
    return this.log()
      .split('\n')
      .filter((line) => /apply request took too long|took too long \(.*\) to execute/.test(line));
  }

  /** Its client URL for use from this process. */
  async localUrl(): Promise<string> {
    return `${new URL(this.clientUrl).protocol}//${await this.#site.reach(this.host.address, 2379)}`;
  }

  async metrics(): Promise<string> {
    return request(`${await this.localUrl()}/metrics`, { tls: this.#settings.tls?.client });
  }

  /** The sum of a metric's series, or of those whose line holds `labels`. */
  async metric(name: string, labels?: string): Promise<number> {
    return sumMetric(await this.metrics(), name, labels);
  }
}
