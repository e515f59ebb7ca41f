import type { ClusterConfig } from '../core/config/schema.ts';
import type { Access } from './access.ts';
import { readEtcdTls } from './etcd/credentials.ts';
import { openEtcd } from './etcd/etcd.ts';
import { greet, handshake } from './handshake.ts';
import { newConnection } from './new-connection.ts';
import { Http } from './http.ts';
import { pageOf } from './reply.ts';
import { openPrometheus } from './prometheus.ts';

/** Connects to nothing yet. The libraries for Kubernetes and SSH load only where they are configured. */
export async function openAccess(config: ClusterConfig): Promise<Access> {
  const { kubernetes, ssh, timeout } = config;
  const etcd = openEtcd(config.etcd, timeout);
  const kube = kubernetes ? (await import('./kube/kube.ts')).openKube(kubernetes, timeout) : null;
  const remote = ssh ? (await import('./hosts/ssh.ts')).openSsh(config, ssh) : null;
  const hosts = config.local ? (await import('./hosts/local.ts')).openLocal(config, remote) : remote;
  await kube?.login();
  const [etcdHttp, plainHttp] = [new Http(timeout), new Http(timeout)];
  const prometheus = config.prometheus && openPrometheus(config.prometheus);
  return {
    etcd,
    kube,
    hosts,
    prometheus,
    async metrics(url, asEtcdClient) {
      const tls = asEtcdClient && url.startsWith('https:') ? readEtcdTls(config.etcd) : undefined;
      return pageOf(await (tls ? etcdHttp : plainHttp).get(url, tls ?? {}, { timeoutMs: timeout }));
    },
    async connectToEtcd(url) {
      const tls = url.startsWith('https:') ? readEtcdTls(config.etcd) : {};
      // etcd logs a warning for a connection that ends before its handshake.
      return newConnection(url, { ...tls, ALPNProtocols: ['h2'] }, timeout, greet);
    },
    async certificate(url) {
      // Unverified, since an expired one is just what is looked for. Nothing is sent over this connection.
      return handshake(url, { ...readEtcdTls(config.etcd), rejectUnauthorized: false }, timeout);
    },
    close() {
      for (const open of [etcd, kube, hosts, prometheus, etcdHttp, plainHttp]) open?.close();
    },
  };
}
