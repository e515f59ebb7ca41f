import { stringify } from 'yaml';
import { program, request, startClusterPrometheus, type HostLab } from '../lab/index.ts';
import { startNodeExporter } from '../lab/monitoring.ts';
import type { Credentials } from '../lab/index.ts';

const tlsConfig = (tls?: Credentials) => ({ ca_file: tls?.ca, cert_file: tls?.cert, key_file: tls?.key });

/**
 * What people run for the signals of planeprobe with SSH: a Prometheus, a node_exporter on each master, and a
 * blackbox_exporter that tries each API server, member and host. Gives the processes' IDs.
 */
export async function startUsualStack(lab: HostLab): Promise<number[]> {
  const { operator } = lab;
  const hosts = lab.members.map(({ host }) => host);
  const modules = {
    apiserver: { prober: 'http', http: { tls_config: tlsConfig(lab.kube.admin) } },
    etcd: { prober: 'tcp', tcp: { tls: true, tls_config: tlsConfig(lab.tls) } },
    host: { prober: 'icmp' },
  };
  const targets = {
    apiserver: lab.kube.apiservers.map(({ url }) => `${url}/readyz`),
    etcd: lab.endpoints.map((url) => new URL(url).host),
    host: hosts.map(({ address }) => address),
  };
  const blackbox = operator.spawn([
    program('blackbox_exporter'),
    `--config.file=${operator.writeFile('/etc/blackbox.yml', stringify({ modules }))}`,
    `--web.listen-address=${operator.address}:9115`,
  ]);
  const probe = async (query: string) =>
    request(`http://${await lab.site.reach(operator.address, 9115)}/probe?${query}`);
  // A probe that fails early would make the stack look cheaper than it is.
  for (const [module, [target]] of Object.entries(targets))
    await blackbox.until(async () =>
      (await probe(`module=${module}&target=${target}`)).includes('probe_success 1'),
    );

  const exporters = await Promise.all(hosts.map((host) => startNodeExporter(lab.site, host)));
  const jobs = [
    { job_name: 'node', static_configs: [{ targets: hosts.map(({ address }) => `${address}:9100`) }] },
    ...Object.entries(targets).flatMap(([module, all]) =>
      all.map((target, index) => ({
        job_name: `probe-${module}-${index}`,
        metrics_path: '/probe',
        params: { module: [module], target: [target] },
        static_configs: [{ targets: [`${operator.address}:9115`] }],
      })),
    ),
  ];
  const prometheus = await startClusterPrometheus(lab, { port: 9091, jobs });
  return [prometheus.daemon, blackbox, ...exporters].map(({ pid }) => pid!);
}
