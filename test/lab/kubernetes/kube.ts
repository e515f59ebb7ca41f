import { join } from 'node:path';
import type { EtcdCluster } from '../etcd/cluster.ts';
import type { Host, Site } from '../host.ts';
import { request, type RequestOptions } from '../http.ts';
import { createAuthority, newKey, type Authority, type Credentials } from '../pki.ts';
import { kubernetesProgram, type KubernetesVersion } from '../programs/catalog.ts';
import { program } from '../programs/find.ts';
import type { RunOptions } from '../run.ts';
import type { Service } from '../service.ts';
import { prepareApiServer, type Trust } from './apiserver.ts';
import { certificateUser, kubeconfigText } from './kubeconfig.ts';
import { waitFor } from '../wait.ts';

export interface KubeOptions {
  /** How many masters, from the first, run an API server. None by default. */
  apiservers?: number;
  kubernetes?: KubernetesVersion;
  apiserverFlags?: string[];
}

export interface ApiServer {
  host: Host;
  url: string;
  daemon: Service;
}

export class Kube {
  readonly apiservers: ApiServer[];
  readonly version: KubernetesVersion;
  readonly ca: Authority;
  readonly admin: Credentials;
  /** The administrator's, pointing at the first API server. */
  readonly kubeconfig: string;
  readonly #site: Site;
  #files = 0;

  /** Starts the API servers through `launch`, and does not wait for them. */
  constructor(etcd: EtcdCluster, options: KubeOptions, launch: (host: Host, argv: string[]) => Service) {
    const { apiservers = 1, kubernetes = '1.34', apiserverFlags = [] } = options;
    const dir = join(etcd.site.scope.dir, 'pki/kubernetes');
    this.#site = etcd.site;
    this.version = kubernetes;
    this.ca = createAuthority(dir, 'kubernetes');
    this.admin = this.ca.issue({
      commonName: 'kubernetes-admin',
      organization: 'system:masters',
      usage: 'client',
    });
    const trust: Trust = {
      endpoint: etcd.site.operator.address,
      ca: this.ca,
      etcdCa: etcd.ca,
      serviceAccountKey: newKey(join(dir, 'sa.key')),
    };
    const binary = program(kubernetesProgram('kube-apiserver', kubernetes));
    this.apiservers = etcd.members.slice(0, apiservers).map((member) => {
      const url = `https://${member.host.address}:6443`;
      const config = kubeconfigText(url, this.ca.cert, certificateUser(this.admin));
      member.host.writeFile('/etc/kubernetes/admin.conf', config, 0o600);
      const argv = [binary, ...prepareApiServer(member, trust), ...apiserverFlags];
      return { host: member.host, url, daemon: launch(member.host, argv) };
    });
    this.kubeconfig = this.kubeconfigFor(this.admin);
  }

  /** Counts from 1, as the hosts' names do. */
  apiserver(number: number): ApiServer {
    const server = this.apiservers[number - 1];
    if (!server) throw new Error(`There is no API server on master-${number}`);
    return server;
  }

  async ready(servers = this.apiservers): Promise<void> {
    const options = { what: 'an API server to be ready', timeoutMs: 120_000, intervalMs: 250 };
    const one = (via: ApiServer) => {
      const answers = async () =>
        (await this.request('/readyz', { via })) && this.request('/api/v1/namespaces/default', { via });
      return via.daemon.until(answers, options);
    };
    await Promise.all(servers.map(one));
  }

  /** Waits until the kubernetes service lists every server. On loopback it never does. */
  async listed(): Promise<void> {
    const isListed = async () => {
      const endpoints = await this.request('/api/v1/namespaces/default/endpoints/kubernetes');
      return this.apiservers.every(({ host }) => endpoints.includes(`"${host.address}"`));
    };
    await waitFor(isListed, { intervalMs: 500 });
  }

  /** Writes a kubeconfig for a certificate or a token, and returns its path. */
  kubeconfigFor(user: Credentials | { token: string }, server = this.apiserver(1).url): string {
    const text = kubeconfigText(server, this.ca.cert, 'token' in user ? user : certificateUser(user));
    return this.#site.scope.write(`kubeconfig-${++this.#files}`, text, 0o600);
  }

  /** A request as the administrator, from this process. Far cheaper than kubectl. */
  async request(path: string, options: RequestOptions & { via?: ApiServer } = {}): Promise<string> {
    const target = await this.#site.reach((options.via ?? this.apiserver(1)).host.address, 6443);
    const headers = { 'content-type': 'application/json', ...options.headers };
    return request(`https://${target}${path}`, { tls: this.admin, ...options, headers });
  }

  async get<T>(path: string, via?: ApiServer): Promise<T> {
    return JSON.parse(await this.request(path, { via })) as T;
  }

  async kubectl(args: string[], options: RunOptions & { via?: ApiServer } = {}): Promise<string> {
    const own = [
      `--kubeconfig=${this.kubeconfig}`,
      `--server=${(options.via ?? this.apiserver(1)).url}`,
      `--cache-dir=${join(this.#site.scope.dir, 'kubectl-cache')}`,
    ];
    return (await this.#site.operator.exec([program('kubectl'), ...own, ...args], options)).stdout;
  }

  async apply(...items: object[]): Promise<void> {
    await this.kubectl(['apply', '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  }
}
