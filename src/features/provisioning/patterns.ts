import { loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

export const installerPatterns: LogPattern[] = loggedBy(
  ['kubeadm', 'minikube'],
  [
    {
      name: 'kubeadm-etcd-unhealthy',
      says: ['etcd cluster is not healthy'],
      unless: ['error execution phase '],
      finding: 'etcd-member-not-serving',
      weight: 'hint',
      summary: "etcd fails kubeadm's health check.",
      next: 'Add `etcdctl member list` and `etcdctl endpoint status --cluster`.',
    },
    {
      name: 'kubeadm-failed',
      says: ['error execution phase '],
      captures: [/phase (?<phase>[\w/-]+)(?:: (?<why>.{0,160}\w))?/],
      finding: 'component-start-failed',
      weight: 'hint',
      summary: 'kubeadm[ on {host}] failed[ in its phase {phase}][: {why}].',
      next: "Add that host's `journalctl -u kubelet`, `crictl ps -a`, and the logs of the containers that exited.",
    },
  ],
);
