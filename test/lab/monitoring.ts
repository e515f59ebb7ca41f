import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { stringify } from 'yaml';
import type { Daemon } from './daemon.ts';
import { Host, type Site } from './host.ts';
import { request } from './http.ts';
import type { Lab } from './lab.ts';
import { claimSubnet } from './loopback.ts';
import { program } from './programs/find.ts';
import { inScope } from './scope.ts';

type Labels = Record<string, string>;

export interface Alertmanager {
  url: string;
  /** Every alert delivered to its receiver so far. */
  received: { status: 'firing' | 'resolved'; labels: Labels; annotations: Labels }[];
  stop(): Promise<void>;
}

export interface Prometheus {
  url: string;
  query(expression: string): Promise<{ labels: Labels; value: number }[]>;
  alerts(): Promise<{ state: 'pending' | 'firing'; labels: Labels; annotations: Labels }[]>;
  stop(): Promise<void>;
}

export const stores = ['prometheus', 'prometheus@3', 'victoria-metrics'] as const;
export type Store = (typeof stores)[number];

export interface PrometheusOptions {
  /** Each is `ADDRESS:PORT`, or a URL of which only those count. */
  targets: string[];
  job?: string;
  ruleFiles?: string[];
  alertmanager?: Alertmanager;
  /** More keys for the scrape config, such as `scheme` or `basic_auth`. */
  scrape?: object;
  /** More scrape configs, whole. */
  jobs?: object[];
  /** Serves under this path. */
  prefix?: string;
  /** Default: Prometheus 2. VictoriaMetrics only scrapes and answers queries. */
  store?: Store;
}

const addressOf = (target: string) => (target.includes('://') ? new URL(target).host : target);

/** Serves on the host's port 9100. */
export async function startNodeExporter(site: Site, host: Host): Promise<Daemon> {
  const collectors = [
    'cpu',
    'filesystem',
    'loadavg',
    'meminfo',
    'netstat',
    'pressure',
    'stat',
    'time',
    'uname',
    'vmstat',
  ];
  const flags = ['--collector.disable-defaults', ...collectors.map((name) => `--collector.${name}`)];
  const daemon = host.spawn([
    program('node_exporter'),
    `--web.listen-address=${host.address}:9100`,
    ...flags,
  ]);
  await daemon.until(async () => request(`http://${await site.reach(host.address, 9100)}/`));
  return daemon;
}

/** A real Prometheus on loopback that scrapes and evaluates every second. */
export function startPrometheus(options: PrometheusOptions): Promise<Prometheus> {
  const {
    targets,
    job = 'planeprobe',
    ruleFiles = [],
    alertmanager,
    scrape,
    jobs = [],
    prefix = '',
    store = 'prometheus',
  } = options;
  return inScope(async (scope) => {
    const host = new Host(scope, 'prometheus', `${await claimSubnet(scope)}.2`);
    const scraping = {
      global: { scrape_interval: '1s' },
      scrape_configs: [
        { job_name: job, static_configs: [{ targets: targets.map(addressOf) }], ...scrape },
        ...jobs,
      ],
    };
    const config = {
      ...scraping,
      global: { ...scraping.global, evaluation_interval: '1s' },
      rule_files: ruleFiles.map((file) => (file.startsWith('/') ? file : join(process.cwd(), file))),
      alerting: {
        alertmanagers: alertmanager ? [{ static_configs: [{ targets: [addressOf(alertmanager.url)] }] }] : [],
      },
    };
    const flags =
      store === 'victoria-metrics'
        ? [
            `-promscrape.config=${host.writeFile('scrape.yml', stringify(scraping))}`,
            `-storageDataPath=${host.path('data')}`,
            `-httpListenAddr=${host.address}:9090`,
            `-http.pathPrefix=${prefix}`,
            '-memory.allowedBytes=200MB',
          ]
        : [
            `--config.file=${host.writeFile('prometheus.yml', stringify(config))}`,
            `--storage.tsdb.path=${host.path('data')}`,
            `--web.listen-address=${host.address}:9090`,
            '--rules.alert.resend-delay=1s',
            `--web.route-prefix=${prefix || '/'}`,
          ];
    const daemon = host.spawn([program(store), ...flags]);
    const url = `http://${host.address}:9090${prefix}`;
    await daemon.until(() => request(`${url}/-/ready`));
    const api = async (path: string) => JSON.parse(await request(`${url}/api/v1/${path}`)).data;
    return {
      url,
      async query(expression) {
        const { result } = await api(`query?nocache=1&query=${encodeURIComponent(expression)}`);
        return (result as { metric: Labels; value: [number, string] }[]).map(({ metric, value }) => ({
          labels: metric,
          value: Number(value[1]),
        }));
      },
      alerts: async () => (await api('alerts')).alerts,
      stop: () => scope.stop(),
    };
  });
}

/** The jobs with which a cluster's own Prometheus scrapes a loopback lab: etcd, API servers and node_exporter. */
export function clusterJobs(lab: Lab, labels: Labels = {}, scrape_interval = '3s') {
  const job = (name: string, targets: string[], more = {}) => ({
    job_name: name,
    static_configs: [{ targets: targets.map(addressOf), labels }],
    ...more,
  });
  const { admin, apiservers = [] } = lab.options.apiservers ? lab.kube : {};
  const tls = { ca_file: admin?.ca, cert_file: admin?.cert, key_file: admin?.key };
  const exporters = lab.options.nodeExporter ? lab.members.map(({ host }) => `${host.address}:9100`) : [];
  return [
    job(
      'store',
      lab.members.map(({ metricsUrl }) => metricsUrl),
    ),
    job(
      'api',
      apiservers.map(({ url }) => url),
      { scheme: 'https', tls_config: tls, scrape_interval },
    ),
    job('machines', exporters, { scrape_interval }),
  ];
}

/** A real Alertmanager that delivers to this process. `config` adds keys such as `inhibit_rules`. */
export function startAlertmanager(config: object = {}): Promise<Alertmanager> {
  return inScope(async (scope) => {
    const host = new Host(scope, 'alertmanager', `${await claimSubnet(scope)}.2`);
    const received: Alertmanager['received'] = [];
    const receiver = createServer(async (incoming, response) => {
      const body = (await json(incoming).catch(() => ({}))) as { alerts?: typeof received };
      received.push(...(body.alerts ?? []));
      response.end();
    });
    await once(receiver.listen(9095, host.address), 'listening');
    scope.onStop(() => receiver.close());
    const text = stringify({
      route: { receiver: 'lab', group_by: ['...'], group_wait: '1s', group_interval: '1s' },
      receivers: [{ name: 'lab', webhook_configs: [{ url: `http://${host.address}:9095/` }] }],
      ...config,
    });
    const daemon = host.spawn([
      program('alertmanager'),
      `--config.file=${host.writeFile('alertmanager.yml', text)}`,
      `--storage.path=${host.path('data')}`,
      `--web.listen-address=${host.address}:9093`,
      '--cluster.listen-address=',
    ]);
    const url = `http://${host.address}:9093`;
    await daemon.until(() => request(`${url}/-/ready`));
    return { url, received, stop: () => scope.stop() };
  });
}
