import { readFileSync } from 'node:fs';
import type { Daemon } from '../daemon.ts';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import type { ApiServer, Kube } from '../kubernetes/kube.ts';
import { kubeconfigText } from '../kubernetes/kubeconfig.ts';
import type { Authority, CertificateRequest } from '../pki.ts';
import { kubernetesProgram } from '../programs/catalog.ts';
import { program } from '../programs/find.ts';
import { asFlags } from '../run.ts';
import { waitFor } from '../wait.ts';
import { cniConfig, containerdConfig, kubeletConfig, paths } from './node-files.ts';

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
}

export interface NodeSettings {
  kube: Kube;
  /** The one its kubelet talks to. */
  apiserver: ApiServer;
  imageArchive: string;
  kubeletConfig?: object;
}

/** containerd and a kubelet on a host, with kubeadm's files. */
export class KubeNode {
  readonly name: string;
  readonly host: NamespaceHost;
  containerd!: Daemon;
  kubelet!: Daemon;
  readonly #settings: NodeSettings;
  #certificates = 0;

  constructor(name: string, host: NamespaceHost, settings: NodeSettings) {
    this.name = name;
    this.host = host;
    this.#settings = settings;
  }

  /** Does not wait for the API server, which may be one of this kubelet's pods. */
  async start(): Promise<this> {
    const { host } = this;
    const { kube, apiserver, imageArchive } = this.#settings;
    // Neither works on an overlay.
    await Promise.all([host.mountDisk('/var/lib/containerd'), host.mountDisk('/var/lib/kubelet')]);
    await host.exec(
      `mkdir -p ${paths.manifests}; rm -rf /etc/cni/net.d; mount --make-rshared /var/lib/kubelet`,
    );
    host.writeFile(paths.containerdConfig, containerdConfig);
    host.writeFile(paths.cniConfig, cniConfig(`10.244.${host.address.split('.').at(-1)}.0/24`));
    this.containerd = host.spawn([program('containerd')]);
    await this.containerd.until(() => host.exec(['ctr', '-n', 'k8s.io', 'images', 'import', imageArchive]));

    const user = { 'client-certificate': paths.clientCertificate, 'client-key': paths.clientCertificate };
    host.writeFile(paths.ca, readFileSync(kube.ca.cert));
    host.writeFile(paths.kubeconfig, kubeconfigText(apiserver.url, kube.ca.cert, user), 0o600);
    host.writeFile(paths.kubeletConfig, kubeletConfig(this.#settings.kubeletConfig));
    await this.useCertificate(this.addCertificate());
    const flags = asFlags({
      // Named but gone, as after a kubeadm join.
      'bootstrap-kubeconfig': '/etc/kubernetes/bootstrap-kubelet.conf',
      kubeconfig: paths.kubeconfig,
      config: paths.kubeletConfig,
      'hostname-override': this.name,
      'node-ip': host.address,
    });
    this.kubelet = host.spawn([program(kubernetesProgram('kubelet', kube.version)), ...flags]);
    return this;
  }

  /** Puts one more client certificate in the kubelet's folder, named as rotation names them, and returns its path. */
  addCertificate(
    request: Partial<CertificateRequest> = {},
    authority: Authority = this.#settings.kube.ca,
  ): string {
    const subject = { commonName: `system:node:${this.name}`, organization: 'system:nodes' };
    const { cert, key } = authority.issue({ ...subject, usage: 'client', ...request });
    const stamp = new Date(Date.now() + 1000 * this.#certificates++)
      .toISOString()
      .slice(0, 19)
      .replace(/\D/g, '-');
    const pem = Buffer.concat([readFileSync(cert), readFileSync(key)]);
    return this.host.writeFile(`${paths.pki}/kubelet-client-${stamp}.pem`, pem, 0o600);
  }

  /** Takes effect when the kubelet next starts. */
  async useCertificate(path: string): Promise<void> {
    await this.host.exec(['ln', '-sf', path, paths.clientCertificate]);
  }

  /** As the first API server has it. */
  async condition(type = 'Ready'): Promise<Condition | undefined> {
    const node = await this.#settings.kube.get<{ status: { conditions: Condition[] } }>(
      `/api/v1/nodes/${this.name}`,
    );
    return node.status.conditions.find((condition) => condition.type === type);
  }

  /** Only the controller-manager sets Unknown, and only after the grace period. */
  becomes(status: Condition['status'], type = 'Ready'): Promise<Condition> {
    const reached = async () => {
      const condition = await this.condition(type);
      return condition?.status === status && condition;
    };
    return waitFor(reached, {
      what: `${type}=${status} on ${this.name}`,
      timeoutMs: 120_000,
      intervalMs: 250,
    });
  }

  ready(): Promise<void> {
    const ready = async () => (await this.condition())?.status === 'True';
    return this.kubelet.until(ready, {
      what: `${this.name} to be Ready`,
      timeoutMs: 120_000,
      intervalMs: 250,
    });
  }
}
