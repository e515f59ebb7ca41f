import type { Member } from '../etcd/member.ts';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import { StaticPod } from './static-pod.ts';

// Annotations and probes are kubeadm's, so a pod that hangs is killed when it would be there.
const liveness = { initialDelaySeconds: 10, periodSeconds: 10, timeoutSeconds: 15, failureThreshold: 8 };

export function apiServerPod(host: NamespaceHost, argv: string[], memoryLimit?: string): StaticPod {
  const get = (path: string) => ({ httpGet: { host: host.address, port: 6443, scheme: 'HTTPS', path } });
  return new StaticPod(host, argv, {
    annotations: {
      'kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint': `${host.address}:6443`,
    },
    folders: ['/etc/kubernetes/pki'],
    container: {
      resources: { limits: { memory: memoryLimit } },
      livenessProbe: { ...get('/livez'), ...liveness },
      readinessProbe: { ...get('/readyz'), periodSeconds: 1, timeoutSeconds: 15, failureThreshold: 3 },
    },
  });
}

export function etcdPod(member: Member<NamespaceHost>): StaticPod {
  const path = '/health?exclude=NOSPACE&serializable=true';
  return new StaticPod(member.host, member.daemon.argv, {
    annotations: { 'kubeadm.kubernetes.io/etcd.advertise-client-urls': member.clientUrl },
    folders: ['/etc/kubernetes/pki/etcd', member.dataDir],
    container: { livenessProbe: { httpGet: { host: '127.0.0.1', port: 2381, path }, ...liveness } },
  });
}
