import { loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const addHostLogs =
  "Add that host's `journalctl -u kubelet`, `crictl ps -a`, and the logs of the containers that exited.";

/** The verdicts of kubeadm and minikube. minikube runs kubeadm, and repeats what it says. */
export const installerPatterns: LogPattern[] = loggedBy(
  ['kubeadm', 'minikube'],
  [
    {
      name: 'kubeadm-check-failed',
      says: ['is not healthy after'],
      matches: /(?:\] (?:The )?|for )(?<part>[\w -]+?) is not healthy after (?<took>[\dhm.]+s)/,
      finding: 'component-start-failed',
      weight: 'symptom',
      summary: 'kubeadm[ on {host}] gave up: the {part} was not healthy after {took}.',
      next: addHostLogs,
    },
    {
      name: 'kubeadm-check-refused',
      says: ['[ERROR '],
      matches: /\[ERROR (?<group>[\w./-]+)\]: (?<why>.*[^\s.:])/,
      finding: 'component-start-failed',
      weight: 'symptom',
      summary: 'kubeadm[ on {host}] did not start: its check {group} failed: {why}.',
      next: 'Correct what that check names, and run kubeadm again.',
    },
    {
      name: 'kubeadm-kubelet-down',
      says: ["It seems like the kubelet isn't running or healthy"],
      finding: 'component-start-failed',
      weight: 'hint',
      summary: 'kubeadm[ on {host}] finds that the kubelet is not healthy.',
      next: addHostLogs,
    },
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
      says: ['error execution phase ', '] FATAL: ', 'Unfortunately, an error has occurred'],
      captures: [/phase (?<phase>[\w/-]+)(?:: (?<why>.*[^\s.:]))?/, /FATAL: (?<why>.*[^\s.:])/],
      finding: 'component-start-failed',
      weight: 'symptom',
      summary: 'kubeadm[ on {host}] failed[ in its phase {phase}][: {why}].',
      next: addHostLogs,
    },
    {
      name: 'minikube-failed',
      from: ['minikube'],
      says: ['Exiting due to '],
      matches: /Exiting due to (?<code>[A-Z][A-Z\d_]+): (?<why>.*[^\s.:])/,
      unless: ['MK_USAGE', 'SVC_', 'MK_ADDON', 'HOST_BROWSER'],
      finding: 'component-start-failed',
      weight: 'symptom',
      summary: 'minikube gave up with {code}: {why}.',
      next: 'Add the whole output of `minikube logs`.',
    },
    {
      name: 'minikube-stopped',
      from: ['minikube'],
      says: ['apiserver: Stopped', 'apiserver: Error', 'apiserver: Paused'],
      matches: /^apiserver: (?<state>\w+)$/,
      finding: 'apiserver-down',
      weight: 'symptom',
      summary: "minikube's API server is in the state {state}.",
      next: 'Run `minikube start`. If that fails, add `minikube logs`.',
    },
    {
      name: 'minikube-runs',
      from: ['minikube'],
      says: ['apiserver: Running'],
      matches: /^apiserver: /,
      shows: 'health',
    },
    {
      name: 'installed',
      says: [
        'has initialized successfully',
        'This node has joined the cluster',
        'SUCCESS! Your cluster was upgraded',
        'SUCCESS! A control plane node',
        'was successfully upgraded',
        'Done! kubectl is now configured',
        'Done! minikube is ready',
      ],
      shows: 'health',
    },
  ],
);
