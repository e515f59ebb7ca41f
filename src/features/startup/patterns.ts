import { anyProgram, loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const backOff = [
  /back-off (?<wait>[\dms]+) restarting failed container=(?<group>[\w-]+) pod=\k<group>-(?<node>[\w.-]+)_/i,
  /failed container (?<group>[\w-]+) in pod \k<group>-(?<node>[\w.-]+)_/,
  /for "(?<group>[\w-]+)" with CrashLoop/,
];
const exitedLately =
  /(?:second|minute)s? ago +Exited +(?<group>etcd|kube-apiserver) +(?<attempt>[3-9]|\d{2,}) /;
const exitedInDocker =
  /Exited \((?!(?:0|137|143|255)\).*_[0-2]$)\d+\) [\w ]{1,20}(?:second|minute)s? ago +k8s_(?<group>etcd|kube-apiserver)_\S+_(?<attempt>[1-9]\d*)$/;
const previousLog =
  'Add the log of its last run: on that master, `crictl ps -a`, then `crictl logs` with its ID.';

/** What the kubelet and the runtime say of the control plane's pods. */
export const staticPodPatterns: LogPattern[] = loggedBy(
  ['kubelet', 'kubectl'],
  [
    // The kubelet also reads an editor's temporary files, which have other endings.
    {
      name: 'manifest-invalid',
      says: ['Could not process manifest file', "can't process manifest file", "can't process config file"],
      matches:
        /(?<file>\/[\w./-]+\.(?:ya?ml|json)): (?:couldn't parse as pod\(|(?=invalid pod))(?<why>.{0,200}?)(?:\), please|"|$)/,
      finding: 'component-start-failed',
      weight: 'cause',
      quietSeconds: 60,
      summary: 'The kubelet[ on {host}] cannot read the manifest {file}: {why}.',
      next: 'Correct that file. The kubelet reads it again within 20 seconds.',
    },
    {
      name: 'static-pod-fails',
      says: ['failed to "StartContainer" for "kube-', 'failed to "StartContainer" for "etcd"'],
      and: ['kube-system'],
      unless: ['CrashLoopBackOff'],
      matches: /for "(?<group>etcd|kube-(?:apiserver|controller-manager|scheduler))" with (?<why>\w+)/,
      captures: [/image "(?<image>[^"]+)"/],
      finding: 'component-start-failed',
      weight: 'cause',
      quietSeconds: 360,
      summary: '{group}[ on {host}] does not start: {why}[, with the image {image}].',
      next: 'Correct its manifest in /etc/kubernetes/manifests, or make that image available.',
    },
    {
      name: 'server-crash-loop',
      says: [
        'restarting failed container=etcd pod=etcd-',
        'restarting failed container=kube-apiserver pod=',
        'failed container etcd in pod etcd-',
        'failed container kube-apiserver in pod',
        'for "kube-apiserver" with CrashLoop',
      ],
      captures: backOff,
      finding: 'component-start-failed',
      weight: 'symptom',
      atLeast: 5,
      quietSeconds: 600,
      summary:
        '{group}[ on {node}] keeps exiting: it is in CrashLoopBackOff[, and waits {wait} between starts].',
      next: previousLog,
    },
    {
      name: 'server-running',
      says: [' Running '],
      matches: /ago +Running +(?<group>etcd|kube-apiserver) +\d+ /,
    },
    // A row of `crictl ps -a`.
    {
      name: 'server-exited',
      says: [' Exited '],
      matches: exitedLately,
      finding: 'component-start-failed',
      weight: 'symptom',
      endedBy: ['server-running'],
      summary: '{group}[ on {host}] keeps exiting: attempt {attempt} ended within minutes.',
      next: previousLog,
    },
    // A row of `docker ps -a`. Its name ends in the number of the attempt. A reboot or a stop ends the first few too.
    {
      name: 'container-exited',
      says: [' k8s_etcd', ' k8s_kube-apiserver'],
      matches: exitedInDocker,
      finding: 'component-start-failed',
      weight: 'symptom',
      summary: '{group}[ on {host}] keeps exiting: attempt {attempt} ended within minutes.',
      next: previousLog.replaceAll('crictl', 'docker'),
    },
    {
      name: 'server-probe-failed',
      says: ['probe failed', 'probe for "kube-apiserver'],
      and: ['kube-system/kube-apiserver-', 'probe for "kube-apiserver'],
      unless: ['startup'],
      finding: 'apiserver-down',
      weight: 'symptom',
      atLeast: 5,
      quietSeconds: 120,
      summary: "The API server[ on {host}] fails the kubelet's probes.",
      next: "Add its log and etcd's, and the output of `kubectl get --raw '/readyz?verbose'`.",
    },
    {
      name: 'controller-crash-loop',
      says: ['kube-controller-manager', 'kube-scheduler'].flatMap((name) => [
        `restarting failed container=${name} pod=`,
        `failed container ${name} in pod`,
        `for "${name}" with CrashLoop`,
      ]),
      captures: backOff,
      finding: 'controller-restarting',
      weight: 'symptom',
      atLeast: 5,
      quietSeconds: 600,
      endedBy: ['lease-sought', 'lease-acquired'],
      summary:
        '{group}[ on {node}] keeps exiting: it is in CrashLoopBackOff[, and waits {wait} between starts].',
      next: previousLog,
    },
  ],
);

export const startPatterns: LogPattern[] = loggedBy(anyProgram, [
  {
    name: 'start-refused',
    says: [
      'unknown flag: --',
      'flag provided but not defined',
      'bind: address already in use',
      'bind: cannot assign requested address',
      'unable to load server certificate',
      'unable to load client CA file',
      'cannot access data directory',
    ],
    unless: ['pod', 'port-forward', 'hostport', 'nodeport'],
    captures: [
      /(?<why>unknown flag: --[\w-]+|flag provided but not defined: [\w-]+)/,
      /(?<why>listen tcp\S* \S+ bind: [a-z ]+[a-z]|unable to load [\w ]+|cannot access data directory)/,
    ],
    finding: 'component-start-failed',
    weight: 'cause',
    summary: '{who} cannot start[: {why}].',
    next: 'Correct the flag, address or file that the line names.',
  },
]);
