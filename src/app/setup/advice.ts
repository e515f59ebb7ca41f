import { hasEtcdAccess, hasHostAccess } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { Missing } from '../../core/observation.ts';
import { probes } from '../../sources/live/probes.ts';

export const accessKinds = ['etcd', 'Kubernetes', 'hosts', 'Prometheus'] as const;
export type AccessKind = (typeof accessKinds)[number];

/** The access without which a probe does not run. */
export function accessOf(trial: string, config: ClusterConfig): AccessKind {
  if (trial === 'prometheus') return 'Prometheus';
  if (/^(?:etcd-(?!log)|certificates)/.test(trial)) return hasEtcdAccess(config) ? 'etcd' : 'Kubernetes';
  if (trial === 'etcd-log') return hasHostAccess(config) ? 'hosts' : 'Kubernetes';
  const probe = probes.find(({ name }) => name === trial);
  const needsKube = probe?.applies(config) && !probe.applies({ ...config, kubernetes: undefined });
  return needsKube || /^(?:apiserver-|node|workloads)/.test(trial) ? 'Kubernetes' : 'hosts';
}

type Advice = Partial<Record<Missing['reason'], string>> & { otherwise: string };

const advice: Record<AccessKind, Advice> = {
  etcd: {
    tls: "Take etcd.cacert, etcd.cert and etcd.key from etcd's own CA, which is not that of Kubernetes.",
    login: 'Set etcd.user and etcd.passwordFile to an account that etcd knows.',
    denied: "Give the etcd user the role that the message names, with etcdctl's `user grant-role`.",
    absent: "Set etcd.metricsUrl to one of etcd's --listen-metrics-urls.",
    invalid: 'Compare etcd.endpoints and etcd.metricsUrl with `etcdctl member list`.',
    otherwise:
      'See that etcd runs and that its port is open to this machine. ' +
      'If it is reached at another address than it advertises, set hosts[].etcdEndpoint.',
  },
  Kubernetes: {
    tls: "The kubeconfig's CA must have signed each API server's certificate.",
    login: 'Renew the token or certificate in the kubeconfig, and try it with kubectl.',
    denied: 'Grant it with `kubectl apply -k deploy/rbac`, and use the token of that ServiceAccount.',
    otherwise:
      "See that each API server's own address is open to this machine, or list those that are in kubernetes.apiServers.",
  },
  Prometheus: {
    tls: 'Set prometheus.cacert to the CA that signed its certificate.',
    login:
      'Set prometheus.tokenFile, or prometheus.user and prometheus.passwordFile. Mimir also wants prometheus.tenant.',
    denied: 'Let that account or tenant run queries.',
    invalid:
      "Check prometheus.url and prometheus.selector, and that it scrapes this cluster's etcd or API servers.",
    otherwise: 'See that prometheus.url is open to this machine, or raise prometheus.timeout.',
  },
  hosts: {
    login: 'Check ssh.user and ssh.key. playbooks/ansible makes an account for the key.',
    'host-key':
      'Add the host key to ssh.knownHosts, once you have compared its fingerprint. playbooks/ansible can write that file.',
    denied: 'Run playbooks/ansible and set ssh.sudo to true. The rest works without it.',
    absent: 'Install what is missing on the host, or set the key that the message names.',
    failed: 'The message is from the host. A minimal one may lack iputils-ping or iproute2.',
    otherwise:
      'See that the port is open to this machine, or set ssh.port, ssh.jump, hosts[].sshAddress or nodeExporterUrl.',
  },
};

export function adviceFor(trial: string, kind: AccessKind, { reason, detail }: Missing): string {
  if (detail.startsWith('the forced command')) return "Run this version's playbooks/ansible again.";
  if (detail.includes('MaxSessions'))
    return "Set MaxSessions to 10 for this account in the host's sshd_config.";
  if (trial === 'etcd-log' && reason === 'absent')
    return 'Name its file or unit under etcd.log, or set etcd.log.source to off.';
  const known = advice[detail.startsWith('RBAC') ? 'Kubernetes' : kind];
  return known[reason] ?? known.otherwise;
}

/** What the config leaves out, and what it would add. */
export function notConfigured(config: ClusterConfig): Partial<Record<AccessKind, string>> {
  const { kubernetes, ssh, local, prometheus } = config;
  const masters = local ? 'the other masters' : 'the masters';
  return {
    ...(!hasEtcdAccess(config) && {
      etcd: "etcd.endpoints would add etcd's members, disks and alarms, and a defrag plan",
    }),
    ...(!kubernetes && { Kubernetes: 'kubernetes.kubeconfig would add API servers and nodes' }),
    ...(!prometheus && {
      Prometheus: 'prometheus.url would add the metrics that cannot be read directly, and check --at',
    }),
    ...(!ssh && { hosts: `ssh would add the network, memory, CPU and logs of ${masters}` }),
  };
}
