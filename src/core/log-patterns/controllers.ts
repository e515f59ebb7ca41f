import type { LogPattern } from './pattern.ts';

const leaseName = /(?:renew lease |lock=")(?<group>[\w./-]+)/;
const backOff = [
  /back-off (?<wait>[\dms]+) restarting failed container=(?<group>[\w-]+) pod=\k<group>-(?<node>[\w.-]+)_/i,
  /failed container (?<group>[\w-]+) in pod \k<group>-(?<node>[\w.-]+)_/,
  /for "(?<group>[\w-]+)" with CrashLoop/,
];
const exitedLately =
  /(?:second|minute)s? ago +Exited +(?<group>etcd|kube-apiserver) +(?<attempt>[3-9]|\d{2,}) /;
const exitedInDocker =
  /Exited \((?!(?:0|137|143|255)\).*_[0-2]$)\d+\) [\w ]{1,20}(?:second|minute)s? ago +k8s_(?<group>etcd|kube-apiserver)_\S+_(?<attempt>[1-9]\d*)$/;
const noNode = /(?:kubelet\.go:\d+\] |"Error getting node" err=")node "(?<group>[\w.-]+)" not found/;
const previousLog =
  'Add the log of its last run: on that master, `crictl ps -a`, then `crictl logs` with its ID.';
const leaseLost = {
  proof: 'indirect',
  next: 'A lease is lost when the API server or etcd is slow for ten seconds. Add their logs of the same minutes.',
} as const;

/** The controller manager and the scheduler, and what the kubelet says of the control plane's pods. */
// prettier-ignore
export const controllerPatterns: readonly LogPattern[] = [
  { name: 'server-crash-loop', log: 'kubelet', finding: 'component-start-failed', quietSeconds: 600, captures: backOff,
    says: ['restarting failed container=etcd pod=etcd-', 'restarting failed container=kube-apiserver pod=', 'failed container etcd in pod etcd-', 'failed container kube-apiserver in pod', 'for "kube-apiserver" with CrashLoop'],
    report: { proof: 'indirect', atLeast: 5, summary: '{group}[ on {node}] keeps exiting: it is in CrashLoopBackOff[, and waits {wait} between starts].', next: previousLog } },
  // A row of `crictl ps -a`.
  { name: 'server-exited', log: 'kubelet', finding: 'component-start-failed', says: [' Exited '], confirm: (text) => exitedLately.test(text), captures: [exitedLately],
    report: { proof: 'indirect', summary: '{group}[ on {host}] keeps exiting: attempt {attempt} ended within minutes.', next: previousLog } },
  // A row of `docker ps -a`. Its name ends in the number of the attempt. A reboot or a stop ends the first few too.
  { name: 'container-exited', log: 'kubelet', finding: 'component-start-failed', says: [' k8s_etcd', ' k8s_kube-apiserver'], confirm: (text) => exitedInDocker.test(text), captures: [exitedInDocker],
    report: { proof: 'indirect', summary: '{group}[ on {host}] keeps exiting: attempt {attempt} ended within minutes.', next: previousLog.replaceAll('crictl', 'docker') } },
  { name: 'server-probe-failed', log: 'kubelet', finding: 'apiserver-down', says: ['probe failed', 'probe for "kube-apiserver'], and: ['kube-system/kube-apiserver-', 'probe for "kube-apiserver'], unless: ['startup'], quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 5, summary: "The API server[ on {host}] fails the kubelet's probes.", next: "Add its log and etcd's, and the output of `kubectl get --raw '/readyz?verbose'`." } },
  { name: 'controller-crash-loop', log: 'kubelet', finding: 'controller-restarting', quietSeconds: 600, captures: backOff,
    says: ['kube-controller-manager', 'kube-scheduler'].flatMap((name) => [`restarting failed container=${name} pod=`, `failed container ${name} in pod`, `for "${name}" with CrashLoop`]),
    report: { proof: 'indirect', atLeast: 5, summary: '{group}[ on {node}] keeps exiting: it is in CrashLoopBackOff[, and waits {wait} between starts].', next: previousLog } },
  // Every kubelet says so until it has registered.
  { name: 'node-not-found', log: 'kubelet', finding: 'node-not-ready', says: ['" not found'], confirm: (text) => noNode.test(text), captures: [noNode], endedBy: ['registered', 'ready'], quietSeconds: 30,
    report: { proof: 'indirect', fallback: true, atLeast: 3, summary: 'The kubelet does not find its node {group}: it has not reached the API server, or is registered under another name.',
      next: 'Add its lines about "register node", which say why.' } },
  { name: 'lease-not-renewed', log: 'controller', finding: 'controller-lease-lost', says: ['failed to renew lease'], captures: [leaseName, /(?<program>kube-controller-manager|kube-scheduler)/], endedBy: ['lease-acquired'],
    report: { ...leaseLost, summary: '{program}[ on {host}] could not renew its lease[ {group}] in time, and so lost it.' } },
  { name: 'lease-lost', log: 'controller', finding: 'controller-lease-lost', says: ['leader election lost', 'lost master'], endedBy: ['lease-acquired'],
    report: { ...leaseLost, summary: '{program}[ on {host}] lost its leader election, and exited.' } },
  { name: 'lease-acquired', log: 'controller', says: ['successfully acquired lease'], healthy: true },
];
