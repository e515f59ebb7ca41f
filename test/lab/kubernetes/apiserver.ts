import { readFileSync } from 'node:fs';
import type { Member } from '../etcd/member.ts';
import type { Authority, Credentials } from '../pki.ts';
import { asFlags } from '../run.ts';

const pki = '/etc/kubernetes/pki';

export interface Trust {
  ca: Authority;
  etcdCa: Authority;
  serviceAccountKey: string;
  /** The address of a balancer, which each certificate names too. */
  endpoint: string;
}

/** Puts kubeadm's certificates on a member's host, and returns the flags of an API server stacked on that member. */
export function prepareApiServer(
  member: Member,
  { ca, etcdCa, serviceAccountKey, endpoint }: Trust,
): string[] {
  const { host } = member;
  const sans = [
    host.address,
    endpoint,
    '127.0.0.1',
    'localhost',
    host.name,
    'kubernetes',
    'kubernetes.default.svc',
  ];
  const serving = host.install(
    `${pki}/apiserver`,
    ca.issue({ commonName: 'kube-apiserver', sans, usage: 'server' }),
  );
  const kubelet = host.install(
    `${pki}/apiserver-kubelet-client`,
    ca.issue({
      commonName: 'kube-apiserver-kubelet-client',
      organization: 'system:masters',
      usage: 'client',
    }),
  );
  const issued = etcdCa.issue({ commonName: 'kube-apiserver-etcd-client', usage: 'client' });
  const etcd: Credentials = {
    ca: host.writeFile(`${pki}/etcd/ca.crt`, readFileSync(issued.ca)),
    cert: host.writeFile(`${pki}/apiserver-etcd-client.crt`, readFileSync(issued.cert)),
    key: host.writeFile(`${pki}/apiserver-etcd-client.key`, readFileSync(issued.key), 0o600),
  };
  const signingKey = host.writeFile(`${pki}/sa.key`, readFileSync(serviceAccountKey), 0o600);

  return asFlags({
    'advertise-address': host.address,
    'bind-address': host.isolated ? undefined : host.address,
    'secure-port': 6443,
    // Endpoints may not hold a loopback address.
    'endpoint-reconciler-type': host.isolated ? undefined : 'none',
    'etcd-servers': host.isolated ? member.clientUrl.replace(host.address, '127.0.0.1') : member.clientUrl,
    ...(member.clientUrl.startsWith('https:') && {
      'etcd-cafile': etcd.ca,
      'etcd-certfile': etcd.cert,
      'etcd-keyfile': etcd.key,
    }),
    'client-ca-file': serving.ca,
    'tls-cert-file': serving.cert,
    'tls-private-key-file': serving.key,
    'kubelet-client-certificate': kubelet.cert,
    'kubelet-client-key': kubelet.key,
    'kubelet-preferred-address-types': 'InternalIP',
    'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    'service-cluster-ip-range': '10.96.0.0/16',
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    // It would refuse every pod until a controller-manager had made the default accounts.
    'disable-admission-plugins': 'ServiceAccount',
    'allow-privileged': true,
    // So that a LIST of ConfigMaps reaches etcd on every version, as any LIST did up to 1.30.
    'watch-cache-sizes': 'configmaps#0',
  });
}
