import { join } from 'node:path';
import { distributions } from '../../core/config/distributions.ts';
import type { DistributionName } from '../../core/config/distributions.ts';
import { fromConfigFile, fromEnvironmentFile, fromManifest } from './launch-settings.ts';
import type { LaunchSettings } from './launch-settings.ts';
import type { Machine } from './machine.ts';

/** What one distribution has left on this machine. */
export interface Layout {
  name: DistributionName;
  /** The file that `settings` came from. */
  source: string | undefined;
  settings: LaunchSettings;
  /** Whether `settings` are those of an API server, because etcd runs on other hosts. */
  external: boolean;
  tls: Partial<Record<'cacert' | 'cert' | 'key', string>>;
}

const manifests = '/etc/kubernetes/manifests';

type Launch = Pick<Layout, 'source' | 'settings'>;

function launch(
  machine: Machine,
  source: string,
  read: (text: string) => LaunchSettings,
): Launch | undefined {
  const text = machine.read(source);
  try {
    return text === undefined ? undefined : { source, settings: read(text) };
  } catch {
    // A broken manifest may be the very outage that is being looked into. The usual paths still apply.
    return undefined;
  }
}

/** `named` holds what the distribution's own settings say, which wins over its usual paths. */
function member(name: DistributionName, machine: Machine, found?: Launch, ...named: string[]): Layout {
  const [cacert, cert, key] = (['cacert', 'cert', 'key'] as const).map(
    (file, index) =>
      found?.settings[named[index] ?? ''] ??
      distributions[name][file].replace('{hostname}', () => machine.hostname),
  );
  const { source, settings = {} } = found ?? {};
  return { name, source, settings, external: false, tls: { cacert, cert, key } };
}

/** kubespray builds on kubeadm, so a master is one or the other. */
function kubeadmOrKubespray(machine: Machine): Layout | undefined {
  const { kubeadm, kubespray } = distributions;
  const unit = machine.has(kubespray.cacert) && launch(machine, '/etc/etcd.env', fromEnvironmentFile);
  if (unit) return member('kubespray', machine, unit, 'etcdctl-cacert', 'etcdctl-cert', 'etcdctl-key');

  const pod = launch(machine, `${manifests}/etcd.yaml`, fromManifest);
  if (pod) return member('kubeadm', machine, pod, 'trusted-ca-file', 'cert-file', 'key-file');

  const apiServer = launch(machine, `${manifests}/kube-apiserver.yaml`, fromManifest);
  const servers = apiServer?.settings['etcd-servers'];
  // With etcd's manifest moved away, the certificates still tell a stacked master.
  if (machine.has(kubeadm.cert) && /^$|\/\/(?:127\.|\[::1]|localhost:)/.test(servers ?? '')) {
    return member('kubeadm', machine);
  }
  if (!apiServer || !servers) return undefined;
  const { 'etcd-cafile': cacert, 'etcd-certfile': cert, 'etcd-keyfile': key } = apiServer.settings;
  const name = cacert === kubespray.cacert ? 'kubespray' : 'kubeadm';
  return { name, ...apiServer, external: true, tls: { cacert, cert, key } };
}

function rancher(name: 'rke2' | 'k3s', machine: Machine): Layout | undefined {
  const { cacert, dataDir } = distributions[name];
  if (!machine.has(cacert)) return undefined;
  return member(name, machine, launch(machine, `${dataDir}/config`, fromConfigFile));
}

/** These two make etcd's certificates even when they run no etcd. */
export function sqlStoreOf({ name }: Layout, machine: Machine): string | undefined {
  const { dataDir } = distributions[name];
  if ((name !== 'k3s' && name !== 'rke2') || machine.has(`${dataDir}/member`)) return undefined;
  const sqlite = join(dataDir, '../state.db');
  // kine stands in for etcd before any SQL database, and is all that an external one leaves here.
  if (machine.has(sqlite)) return sqlite;
  return machine.has(join(dataDir, '../../kine.sock')) ? 'an external database' : undefined;
}

export function layoutsOn(machine: Machine): Layout[] {
  return [kubeadmOrKubespray(machine), rancher('rke2', machine), rancher('k3s', machine)].filter(
    (layout) => layout !== undefined,
  );
}
