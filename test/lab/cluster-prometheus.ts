import { stringify } from 'yaml';
import { request } from './http.ts';
import type { Lab } from './lab.ts';
import { program } from './programs/find.ts';
import type { Credentials } from './pki.ts';

export interface Alert {
  labels: Record<string, string>;
  activeAt: number;
  /** When it fires, if its condition goes on holding. */
  firesAt: number;
}

/** The Prometheus that a cluster already has: on the operator, scraping every member and API server. */
export async function startClusterPrometheus(
  lab: Lab,
  { seconds = 15, ruleFiles = [] as string[], port = 9090, jobs = [] as object[] } = {},
) {
  const { operator } = lab;
  const job = (name: string, urls: string[], tls?: Credentials) => ({
    job_name: name,
    static_configs: [{ targets: urls.map((url) => new URL(url).host) }],
    ...(tls && { scheme: 'https', tls_config: { ca_file: tls.ca, cert_file: tls.cert, key_file: tls.key } }),
  });
  const servers = lab.kube.apiservers.map(({ url }) => url);
  const config = stringify({
    global: { scrape_interval: `${seconds}s`, evaluation_interval: '10s' },
    rule_files: ruleFiles,
    // The mixins expect these names.
    scrape_configs: [
      job('etcd', lab.endpoints, lab.tls),
      job('kube-apiserver', servers, lab.kube.admin),
      ...jobs,
    ],
  });
  const daemon = operator.spawn([
    program('prometheus'),
    `--config.file=${operator.writeFile(`/etc/prometheus-${port}.yml`, config)}`,
    `--storage.tsdb.path=${operator.path(`/var/prometheus-${port}`)}`,
    `--web.listen-address=${operator.address}:${port}`,
  ]);
  const api = async (path: string) =>
    JSON.parse(await request(`http://${await lab.site.reach(operator.address, port)}/api/v1/${path}`)).data;
  const scrapedTwice = async () =>
    (await api(`query?query=${encodeURIComponent('sum_over_time(up{job=~"etcd|kube-apiserver"}[5m]) >= 2')}`))
      .result.length ===
    lab.endpoints.length + servers.length;
  await daemon.until(scrapedTwice, {
    what: 'two scrapes of each target',
    timeoutMs: 120_000,
    intervalMs: 500,
  });

  type Rule = { duration: number; alerts: { labels: Alert['labels']; activeAt: string }[] };
  return {
    daemon,
    /** As the operator reaches it. */
    url: `http://${operator.address}:${port}`,
    /** Those that are pending, too. */
    async alerts(): Promise<Alert[]> {
      const groups: { rules: Rule[] }[] = (await api('rules?type=alert')).groups;
      return groups
        .flatMap(({ rules }) => rules)
        .flatMap(({ duration, alerts }) =>
          alerts.map(({ labels, activeAt }) => ({
            labels,
            activeAt: Date.parse(activeAt),
            firesAt: Date.parse(activeAt) + duration * 1000,
          })),
        );
    },
  };
}
