import type { EtcdOptions } from '../etcd/cluster.ts';
import type { Host } from '../host.ts';
import { HostLab } from '../hosts/host-lab.ts';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import { namespaceSite } from '../hosts/site.ts';
import type { ApiServer } from '../kubernetes/kube.ts';
import type { LabOptions } from '../lab.ts';
import { kubernetesProgram } from '../programs/catalog.ts';
import { program } from '../programs/find.ts';
import { inScope } from '../scope.ts';
import type { Service } from '../service.ts';
import { waitFor } from '../wait.ts';
import { apiServerPod, etcdPod } from './control-plane-pods.ts';
import { buildImage } from './image.ts';
import { KubeNode } from './node.ts';

export interface NodeLabOptions extends LabOptions {
  workers?: number;
  /** Runs etcd as a static pod too. */
  etcdPods?: boolean;
  /** The API server pods' memory limit, such as `800Mi`. */
  apiserverMemory?: string;
  /** A controller-manager and a scheduler on the first master. On by default when there are workers. */
  controllers?: boolean;
  controllerManagerFlags?: string[];
  /** Overrides keys of every KubeletConfiguration. */
  kubeletConfig?: object;
}

export interface ContainerStatus {
  ready: boolean;
  restartCount: number;
  lastState: { terminated?: { reason: string; exitCode: number; finishedAt: string } };
}

export class NodeLab extends HostLab {
  declare readonly options: NodeLabOptions;
  /** `cp-N` on host `master-N`. */
  readonly masters: KubeNode[] = [];
  /** `node-N` on host `worker-N`. */
  readonly workers: KubeNode[] = [];
  #imageArchive = '';
  #workersMade = 0;

  worker(number: number): KubeNode {
    const node = this.workers.find(({ name }) => name === `node-${number}`);
    if (!node) throw new Error(`There is no worker node-${number}`);
    return node;
  }

  /** Returns while the node is still starting; `node.ready()` waits. */
  async addWorker(): Promise<KubeNode> {
    const number = ++this.#workersMade;
    const node = await this.#startNode(`node-${number}`, await this.addHost(`worker-${number}`));
    this.workers.push(node);
    return node;
  }

  podName(host: Host, component = 'kube-apiserver'): string {
    return `${component}-${this.masters.find((node) => node.host === host)?.name}`;
  }

  /** A control-plane container's status, as kubectl would show it. */
  async containerStatus(host: Host, component = 'kube-apiserver'): Promise<ContainerStatus | undefined> {
    const path = `/api/v1/namespaces/kube-system/pods/${this.podName(host, component)}`;
    const ask = (via: ApiServer) =>
      this.kube.get<{ status: { containerStatuses?: ContainerStatus[] } }>(path, via);
    return (await Promise.any(this.kube.apiservers.map(ask))).status.containerStatuses?.[0];
  }

  override async bootstrap(options: EtcdOptions): Promise<void> {
    await super.bootstrap(options);
    if (!this.options.etcdPods) return;
    // The members have their data and IDs now. They return once the kubelets run.
    await Promise.all(this.members.map((member) => member.kill()));
    for (const member of this.members) member.daemon = etcdPod(member);
  }

  protected override launchApiServer(host: Host, argv: string[]): Service {
    return apiServerPod(host as NamespaceHost, argv, this.options.apiserverMemory);
  }

  protected override async kubeReady(): Promise<void> {
    const { workers = 0, controllers = workers > 0, etcdPods } = this.options;
    this.#imageArchive = await buildImage(this.site.scope);
    const masters = this.members.map(({ host }, index) => this.#startNode(`cp-${index + 1}`, host));
    this.masters.push(...(await Promise.all(masters)));
    await this.kube.ready();
    if (controllers) this.#startControllers();
    while (this.workers.length < workers) await this.addWorker();
    await Promise.all([...this.masters, ...this.workers].map((node) => node.ready()));
    await Promise.all(this.masters.map((node) => this.#markAsMaster(node)));

    const shown = (host: Host, component: string) =>
      waitFor(async () => (await this.containerStatus(host, component))?.ready, {
        what: `pod ${this.podName(host, component)} to be ready`,
        timeoutMs: 120_000,
        intervalMs: 250,
      });
    await Promise.all([
      ...this.kube.apiservers.map(({ host }) => shown(host, 'kube-apiserver')),
      ...(etcdPods ? this.members.map(({ host }) => shown(host, 'etcd')) : []),
    ]);
  }

  #startNode(name: string, host: NamespaceHost): Promise<KubeNode> {
    const { kube } = this;
    const apiserver = kube.apiservers.find((server) => server.host === host) ?? kube.apiserver(1);
    const { kubeletConfig } = this.options;
    return new KubeNode(name, host, {
      kube,
      apiserver,
      imageArchive: this.#imageArchive,
      kubeletConfig,
    }).start();
  }

  #startControllers(): void {
    const { host } = this.kube.apiserver(1);
    const common = [
      '--kubeconfig=/etc/kubernetes/admin.conf',
      '--leader-elect=false',
      '--bind-address=127.0.0.1',
    ];
    const { controllerManagerFlags = [] } = this.options;
    host.spawn([program(kubernetesProgram('kube-scheduler', this.kube.version)), ...common]);
    host.spawn([
      program(kubernetesProgram('kube-controller-manager', this.kube.version)),
      ...common,
      ...controllerManagerFlags,
    ]);
  }

  /** A kubelet may not give itself this role. */
  async #markAsMaster({ name }: KubeNode): Promise<void> {
    const role = 'node-role.kubernetes.io/control-plane';
    await this.kube.request(`/api/v1/nodes/${name}`, {
      method: 'PATCH',
      headers: { 'content-type': 'application/merge-patch+json' },
      body: JSON.stringify({
        metadata: { labels: { [role]: '' } },
        spec: { taints: [{ key: role, effect: 'NoSchedule' }] },
      }),
    });
  }
}

/** Hosts with containerd and kubelets, and an API server on every master as a static pod. Needs root. */
export function startNodeLab(options: NodeLabOptions = {}): Promise<NodeLab> {
  const all = { ssh: true, apiservers: options.members ?? 3, ...options };
  return inScope(async (scope) => new NodeLab(await namespaceSite(scope), all).start());
}
