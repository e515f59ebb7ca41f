// Two etcd hosts, an API server on a host of its own, and a bastion.
import { bracketed } from '../../../src/core/urls.ts';
import { program, startHostLab, type NamespaceHost } from '../../lab/index.ts';
import { Kube } from '../../lab/kubernetes/kube.ts';
import { asFlags } from '../../lab/run.ts';

export const pki = '/etc/kubernetes/pki/etcd';

export async function startExternalEtcdLab() {
  const lab = await startHostLab({ members: 2 });
  const api = await lab.addHost('api-1');
  const bastion = await lab.addHost('bastion');
  const members = [{ host: api, clientUrl: lab.endpoints.join(',') }];
  const kube = new Kube({ site: lab.site, ca: lab.ca, members }, {}, (host, argv) => host.spawn(argv));

  /** One more etcd on the same hosts. As under RKE2 and k3s, its client port serves no metrics. */
  async function secondCluster(addressOf: (host: NamespaceHost) => string, port: number) {
    const url = (scheme: string, host: NamespaceHost, offset: number) =>
      `${scheme}://${bracketed(addressOf(host))}:${port + offset}`;
    const hosts = lab.members.map(({ host }) => host);
    const started = hosts.map((host) => {
      const settings = {
        name: `${host.name}-${port}`,
        'data-dir': `/var/lib/etcd/${port}`,
        'advertise-client-urls': url('https', host, 0),
        'initial-advertise-peer-urls': url('http', host, 1),
        'initial-cluster': hosts.map((one) => `${one.name}-${port}=${url('http', one, 1)}`).join(','),
        'listen-client-urls': `https://0.0.0.0:${port}`,
        'listen-peer-urls': `http://0.0.0.0:${port + 1}`,
        'listen-metrics-urls': `http://127.0.0.1:${port + 2}`,
        'listen-client-http-urls': `https://127.0.0.1:${port + 3}`,
        'cert-file': `${pki}/server.crt`,
        'key-file': `${pki}/server.key`,
        'trusted-ca-file': `${pki}/ca.crt`,
      };
      return {
        settings,
        daemon: host.spawn([program('etcd'), ...asFlags(settings)], { name: `etcd-${port}` }),
      };
    });
    for (const { daemon } of started)
      await daemon.until(() => daemon.log().includes('ready to serve client'));
    const { settings } = started[0]!;
    const etcd = {
      endpoints: [settings['advertise-client-urls']],
      cacert: lab.tls.ca,
      cert: lab.tls.cert,
      key: lab.tls.key,
      metricsPort: port + 2,
      log: { path: `/var/log/etcd-${port}.log` },
    };
    return { settings, etcd, stop: () => Promise.all(started.map(({ daemon }) => daemon.kill())) };
  }

  await kube.ready();
  return { lab, api, bastion, kube, secondCluster };
}

export type ExternalEtcdLab = Awaited<ReturnType<typeof startExternalEtcdLab>>;
