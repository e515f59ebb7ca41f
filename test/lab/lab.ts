import { EtcdCluster, type EtcdOptions } from './etcd/cluster.ts';
import type { Member } from './etcd/member.ts';
import type { Host, Site } from './host.ts';
import { Kube, type KubeOptions } from './kubernetes/kube.ts';
import { loopbackSite } from './loopback.ts';
import { startNodeExporter } from './monitoring.ts';
import { inScope } from './scope.ts';
import type { Service } from './service.ts';
import { Ssh } from './ssh.ts';

export interface LabOptions extends EtcdOptions, KubeOptions {
  /** An sshd on each host. */
  ssh?: boolean;
  /** A node_exporter on each host's port 9100. */
  nodeExporter?: boolean;
}

/** An etcd cluster and whatever else was asked for on its hosts. */
export class Lab<H extends Host = Host> extends EtcdCluster<H> {
  readonly options: LabOptions;
  #kube?: Kube;
  #ssh?: Ssh;

  constructor(site: Site<H>, options: LabOptions) {
    super(site, options);
    this.options = options;
    if (options.ssh) this.#ssh = new Ssh(site);
  }

  /** A temporary folder that goes with the lab. */
  get dir(): string {
    return this.site.scope.dir;
  }

  /** Where clients, planeprobe among them, have to run. */
  get operator(): Host {
    return this.site.operator;
  }

  get kube(): Kube {
    if (!this.#kube) throw new Error('Start the lab with `apiservers` to use Kubernetes');
    return this.#kube;
  }

  get ssh(): Ssh {
    if (!this.#ssh) throw new Error('Start the lab with `ssh: true` to use SSH');
    return this.#ssh;
  }

  async start(): Promise<this> {
    await this.bootstrap(this.options);
    if (this.options.apiservers) {
      this.#kube = new Kube(this, this.options, (host, argv) => this.launchApiServer(host, argv));
    }
    await Promise.all([this.#kube && this.kubeReady(), ...this.members.map(({ host }) => this.equip(host))]);
    return this;
  }

  protected launchApiServer(host: Host, argv: string[]): Service {
    return host.spawn(argv);
  }

  protected kubeReady(): Promise<void> {
    return this.kube.ready();
  }

  protected async equip(host: H): Promise<void> {
    await this.#ssh?.serve(host);
    if (this.options.nodeExporter) await startNodeExporter(this.site, host);
  }

  override async addMember(options?: { learner?: boolean; start?: boolean }): Promise<Member<H>> {
    const member = await super.addMember(options);
    await this.equip(member.host);
    return member;
  }

  /** A host with no member on it, such as a jump host. */
  async addHost(name: string): Promise<H> {
    const host = await this.site.addHost(name);
    await this.equip(host);
    return host;
  }

  stop(): Promise<void> {
    return this.site.scope.stop();
  }
}

/** A control plane on loopback addresses of its own. Needs no root. */
export function startLab(options: LabOptions = {}): Promise<Lab> {
  return inScope(async (scope) => new Lab(await loopbackSite(scope), options).start());
}
