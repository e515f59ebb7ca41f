import type { Command } from 'commander';

type Row = (typeof rows)[number];

/** A flag without a value is a switch. */
export type TargetOptions = { [R in Row as R[0]]?: R[1] extends '' ? boolean : string } & {
  config?: string;
  listen?: string;
  schedule?: string;
  dataDir?: string;
};

export interface ServeOptions extends TargetOptions {
  allowedHosts?: string;
  allowAnonymous?: true;
}

interface TargetFlag {
  name: keyof TargetOptions;
  flag: string;
  value: string;
  /** The same setting within a cluster of the config file. */
  key: string;
  help: string;
  variable: string | undefined;
}

const rows = [
  ['cluster', '<name>', 'name', 'pick one cluster of the config, or name this one'],
  ['endpoints', '<urls>', 'etcd.endpoints', "etcd's client URLs, with commas; one is enough"],
  ['cacert', '<file>', 'etcd.cacert', "etcd's CA certificate"],
  ['cert', '<file>', 'etcd.cert', 'client certificate for etcd'],
  ['key', '<file>', 'etcd.key', 'its key'],
  ['user', '<name[:password]>', 'etcd.user', 'etcd user'],
  ['password', '<password>', 'etcd.password', 'its password; better set ETCDCTL_PASSWORD'],
  ['kubeconfig', '<file>', 'kubernetes.kubeconfig', 'API servers and nodes; enough by itself'],
  ['context', '<name>', 'kubernetes.context', "default: the kubeconfig's current one"],
  ['sshUser', '<name>', 'ssh.user', "adds the masters' network, memory, CPU and logs"],
  ['sshKey', '<file>', 'ssh.key', 'default: the SSH agent'],
  ['sshPort', '<port>', 'ssh.port', 'default: 22'],
  ['sshKnownHosts', '<file>', 'ssh.knownHosts', 'default: ~/.ssh/known_hosts'],
  ['sshSudo', '', 'ssh.sudo', 'use sudo -n for what needs root'],
  ['prometheus', '<url>', 'prometheus.url', 'Prometheus, Thanos or Mimir; enough by itself'],
  ['prometheusSelector', '<labels>', 'prometheus.selector', 'picks one cluster, such as cluster=prod'],
  ['prometheusTokenFile', '<file>', 'prometheus.tokenFile', 'its bearer token'],
  ['prometheusUser', '<name>', 'prometheus.user', 'or its basic auth user'],
  ['prometheusPasswordFile', '<file>', 'prometheus.passwordFile', 'and password'],
  ['prometheusCacert', '<file>', 'prometheus.cacert', 'its CA certificate'],
  ['prometheusTenant', '<name>', 'prometheus.tenant', 'its tenant'],
  ['prometheusTenantHeader', '<name>', 'prometheus.tenantHeader', 'default: X-Scope-OrgID'],
  ['local', '', 'local', 'this machine is a master: read it without SSH'],
  ['distribution', '<name>', 'distribution', 'kubeadm, kubespray, rke2 or k3s'],
] as const satisfies [name: string, value: string, key: string, help: string][];

export const targetFlags: TargetFlag[] = rows.map(([name, value, key, help]) => ({
  name,
  flag: `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`,
  value,
  key,
  help,
  variable: key.startsWith('etcd.') ? `ETCDCTL_${name.toUpperCase()}` : undefined,
}));

/** The flags that name a cluster. */
export function withTarget(command: Command, { config = true } = {}): Command {
  command.optionsGroup('Target (or ETCDCTL_* variables, or nothing on a master):');
  if (config) command.option('--config <file>', 'YAML with a list of clusters');
  for (const { flag, value, help } of targetFlags) command.option(`${flag} ${value}`.trim(), help);
  return command.optionsGroup('Options:');
}
