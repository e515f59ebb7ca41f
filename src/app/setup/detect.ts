import { dirname } from 'node:path';
import { distributions } from '../../core/config/distributions.ts';
import type { DistributionName } from '../../core/config/distributions.ts';
import { remotePath } from '../../core/config/values.ts';
import { InputError } from '../../core/errors.ts';
import { list, printable } from '../../core/format.ts';
import { hostOf, isLoopback, portOf } from '../../core/urls.ts';
import { urlsIn } from './launch-settings.ts';
import { layoutsOn, sqlStoreOf } from './layouts.ts';
import type { Layout } from './layouts.ts';
import type { Machine } from './machine.ts';

/** A cluster as the config file would have it, before it is validated. */
export interface ClusterSettings {
  name: string;
  distribution?: string | undefined;
  local?: boolean | undefined;
  etcd: Partial<
    Record<'cacert' | 'cert' | 'key' | 'user' | 'password' | 'metricsUrl' | 'dataDir', string>
  > & {
    endpoints?: string[] | string | undefined;
    metricsPort?: number | undefined;
  };
  kubernetes?: { kubeconfig?: string | undefined; context?: string | undefined } | undefined;
  prometheus?: Record<string, unknown> | undefined;
  ssh?: Record<string, unknown> | undefined;
}

export interface Master {
  cluster: ClusterSettings;
  layout: Layout;
  /** Where it keeps its data, if that is not etcd. */
  sql?: string | undefined;
}

/** This member first. The peers that it started with follow, so that there is a report while it is down. */
function endpointsOf({ settings, external }: Layout): string[] {
  if (external) return urlsIn(settings['etcd-servers']).map(({ origin }) => origin);
  const [own = new URL('https://127.0.0.1:2379')] = urlsIn(settings['advertise-client-urls']);
  const self = urlsIn(settings['initial-advertise-peer-urls']).map(({ hostname }) => hostname);
  const peers = urlsIn(settings['initial-cluster'])
    .filter(({ hostname }) => !self.includes(hostname))
    .map(({ hostname }) => new URL(`${own.protocol}//${hostname}:${portOf(own.href)}`).origin);
  return [...new Set([own.origin, ...peers])].slice(0, 16);
}

function metricsOf({ name, settings }: Layout): Pick<ClusterSettings['etcd'], 'metricsPort' | 'metricsUrl'> {
  const urls = urlsIn(settings['listen-metrics-urls']).filter(({ protocol }) => protocol === 'http:');
  const exposed = urls.find(({ href }) => !isLoopback(hostOf(href)));
  // The other two serve metrics on the client port, which is sure to be open.
  if (exposed && (name === 'rke2' || name === 'k3s')) {
    return { metricsUrl: `http://{host}:${portOf(exposed.href)}/metrics` };
  }
  return { metricsPort: urls[0] && portOf(urls[0].href) };
}

/** The cluster that this machine is a master of, if it is one. */
export function detectMaster(machine: Machine, wanted?: string): Master | undefined {
  const found = layoutsOn(machine);
  const names = list(found.map(({ name }) => name));
  const [layout, another] = found.filter(({ name }) => name === (wanted?.toLowerCase() ?? name));
  if (another) throw new InputError(`This machine has the files of ${names}. Pick one with --distribution.`);
  if (!layout && found.length > 0) {
    throw new InputError(`--distribution: this machine has the files of ${names}, not of ${wanted ?? ''}`);
  }
  if (!layout) return undefined;
  const sql = sqlStoreOf(layout, machine);

  const { name, external, settings, tls } = layout;
  const { kubeconfig } = distributions[name];
  const dataDir = remotePath.safeParse(settings['data-dir']).data;
  const cluster = {
    name: 'default',
    // kubeadm has no say in how an external etcd is run, so its paths and its way to etcdctl need not hold there.
    distribution: external && name === 'kubeadm' ? undefined : name,
    local: true,
    etcd: sql
      ? { dataDir: dirname(distributions[name].dataDir) }
      : { endpoints: endpointsOf(layout), ...tls, ...metricsOf(layout), dataDir },
    kubernetes: sql || machine.has(kubeconfig) ? { kubeconfig } : undefined,
  };
  return { cluster, layout, sql };
}

function logOf(name: DistributionName): string {
  const { etcdLog } = distributions[name];
  return 'path' in etcdLog ? etcdLog.path : `journalctl -u ${etcdLog.unit}`;
}

/** What was taken, so that nobody has to guess which cluster a report is about. */
export function describeMaster({ cluster: { etcd, kubernetes, ssh }, layout, sql }: Master): string {
  const rows = {
    settings: layout.source,
    datastore: sql,
    etcd: etcd.endpoints && [etcd.endpoints].flat().join(', '),
    CA: etcd.cacert,
    certificate: etcd.cert,
    key: etcd.key,
    metrics: etcd.metricsUrl,
    log: layout.external || sql ? undefined : logOf(layout.name),
    kubeconfig: kubernetes?.kubeconfig ?? 'none here; --kubeconfig adds API servers and nodes',
    hosts: ssh ? 'this one, and the others over SSH' : 'this one; --ssh-user adds the others',
  };
  const lines = Object.entries(rows).flatMap(([label, value]) =>
    value === undefined ? [] : `  ${label.padEnd(13)}${printable(value)}\n`,
  );
  return `Found ${layout.name} on this machine${layout.external ? ', with external etcd' : ''}:\n${lines.join('')}`;
}
