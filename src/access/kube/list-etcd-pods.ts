import type { V1Pod, V1PodList } from '@kubernetes/client-node';
import { defaultQuotaBytes } from '../../core/quota.ts';
import type { KubeAccess } from '../access.ts';

export interface EtcdPod {
  node: string;
  address: string;
  /** Null where its flags are in a file, as on RKE2, or the quota is off. */
  quotaBytes: number | null;
}

const path = '/api/v1/namespaces/kube-system/pods?labelSelector=component%3Detcd&resourceVersion=0';

function quotaOf({ spec }: V1Pod): number | null {
  const { command = [], args = [], env = [] } = spec?.containers[0] ?? {};
  const line = [...command, ...args].join(' ');
  if (!line.includes('--data-dir') || line.includes('--config-file')) return null;
  const flag = /--quota-backend-bytes[= ](?<bytes>\S+)/.exec(line)?.groups?.bytes;
  const bytes = Number(flag ?? env.find(({ name }) => name === 'ETCD_QUOTA_BACKEND_BYTES')?.value ?? 0);
  if (bytes === 0) return defaultQuotaBytes;
  return bytes > 0 ? bytes : null;
}

/** etcd's static pods, as kubeadm and RKE2 run them. */
export async function listEtcdPods(kube: KubeAccess): Promise<EtcdPod[]> {
  const { items } = await kube.json<V1PodList>(path);
  return items.flatMap((pod) => {
    const [node, address] = [pod.spec?.nodeName, pod.status?.hostIP];
    return node && address && pod.metadata?.name === `etcd-${node}`
      ? { node, address, quotaBytes: quotaOf(pod) }
      : [];
  });
}
