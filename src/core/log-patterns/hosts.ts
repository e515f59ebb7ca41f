import { sum } from '../numbers.ts';
import type { LogPattern } from './pattern.ts';

const peer =
  /(?:"remote-addr":"|rejected connection from "|handshake error from |dial tcp |https:\/\/|Addr"?: ?")(?<peer>\[[\da-f:]+\]|[\w.-]+)/;

const restarted = [
  'etcd-serving',
  'apiserver-serving',
  'lease-acquired',
  'k3s-running',
  'kubelet-running',
  'registered',
  'ready',
];

const stopped = ['status=0/', 'status=15/', 'status=143', 'signal=TERM'];
const status = /code=\w+, (?:status|signal)=(?<status>[\w/]+)/;
const serverUnit = /(?<![\w-])(?<subject>(?:etcd|kube|k3s|rke2)[\w@-]{0,60}\.service)/;
const serviceFailed = {
  proof: 'indirect',
  fallback: true,
  summary: '{subject}[ on {host}] failed[ with status {status}].',
  next: 'Read what it logged just before: `journalctl -u {subject} --no-pager -n 200`.',
} as const;

const addJournal = 'Add its journal: `journalctl -u NAME --no-pager -n 200`.';
/** `LogScan` puts it before the lines of `systemctl status`. */
const unit = /^(?<subject>\S+\.service): /;

const outOfMemory = ['out of memory: Kill', 'Killed process'];
const killed = /process \d+ \((?<group>etcd|k3s-server|k3s|rke2)\)/;
/** A row of `kubectl top nodes`. */
const fullNode = /^(?<subject>[\w.-]+) +\d+m +\d+% +\d+Mi +(?<share>9[5-9]%|1\d\d%)$/;

/** By the head of `top`, or a row of `iostat -c`. Both give the share that waits for I/O, which is not work. */
function isCpuUsedUp(text: string): boolean {
  const { idle, wait } =
    (
      /^%?Cpu\(s\):.*?(?<![\d.])(?<idle>[\d.]+)[ %]id, *(?<wait>[\d.]+)/.exec(text) ??
      /^ *(?:\d+\.\d\d +){3}(?<wait>\d+\.\d\d) +\d+\.\d\d +(?<idle>\d+\.\d\d)$/.exec(text)
    )?.groups ?? {};
  const total = text.includes('Cpu') ? 100 : sum(text.trim().split(/ +/).map(Number));
  return Number(idle) + Number(wait) < 5 && Math.abs(total - 100) < 1;
}

/** What any program may say of its host and its connections. */
// prettier-ignore
export const hostPatterns: readonly LogPattern[] = [
  { name: 'certificate-too-old', log: 'host', finding: 'certificate-expired', says: ['certificate has expired or is not yet valid', 'tls: expired certificate'], unless: [' is before ', 'pull'], quietSeconds: 600,
    captures: [peer, /is after (?<date>[\dTZ:+-]{20,25})/, /(?<client>unable to authenticate)/i],
    report: { proof: 'confirmed', summary: '{program}[ on {host}] refuses the certificate[ of a client{client:}][ of {peer}], which has expired[ at {date}].',
      next: 'Renew it, and restart what presents it. `kubeadm certs check-expiration` or `k3s certificate check` lists the dates.' } },
  { name: 'start-refused', log: 'host', finding: 'component-start-failed', endedBy: restarted,
    says: ['unknown flag: --', 'flag provided but not defined', 'bind: address already in use', 'bind: cannot assign requested address', 'unable to load server certificate', 'unable to load client CA file', 'cannot access data directory'],
    unless: ['pod', 'port-forward', 'hostport', 'nodeport'],
    captures: [/(?<why>unknown flag: --[\w-]+|flag provided but not defined: [\w-]+|listen tcp\S* \S+ bind: [a-z ]+[a-z]|unable to load [\w ]+|cannot access data directory)/],
    report: { proof: 'confirmed', summary: '{program}[ on {host}] cannot start[: {why}].', next: 'Correct the flag, address or file that the line names.' } },
  { name: 'certificate-refused', log: 'host', finding: 'certificate-rejected', quietSeconds: 300,
    says: ['x509: certificate signed by unknown authority', 'x509: certificate is valid for', 'x509: certificate is not valid for', "doesn't contain any IP SANs", 'incompatible key usage',
      'tls: bad certificate', 'does not match any of DNSNames', "client didn't provide a certificate", 'first record does not look like a TLS handshake', 'x509: certificate relies on legacy', 'is not yet valid: current time'],
    // Browsers and scanners that do not trust the server, and registries.
    unless: ['http: TLS handshake error', 'pull', 'unable to register node'],
    captures: [peer, /(?:x509|tls): (?<why>certificate (?:signed|is|specifies|relies) [\w .,:*-]{1,200}|bad certificate|client didn't [\w ]+|first record [\w ]+)/],
    report: { proof: 'unconfirmed', atLeast: 3, summary: 'A TLS connection of {program}[ on {host}][ with {peer}] fails[: {why}].',
      next: 'Compare the issuer, names and key usage of the certificate with the CA and the address that the other side uses.' } },
  { name: 'disk-full', log: 'host', finding: 'master-disk-full', says: ['no space left on device', 'database or disk is full'], and: ['etcd', '/wal', '/snap/db', '/server/db', 'database or disk'], unless: ['inotify'], quietSeconds: 600,
    report: { proof: 'confirmed', severity: 'critical', summary: "The datastore's disk[ on {host}] is full.", next: 'Free space on that file system, without deleting anything in the data folder.' } },
  { name: 'runtime-times-out', log: 'kubelet', finding: 'node-cri-unavailable', says: ['from runtime service failed'], and: ['DeadlineExceeded'], unless: ['ExecSync'], endedBy: ['ready'], quietSeconds: 300,
    report: { proof: 'indirect', fallback: true, atLeast: 3, summary: 'The container runtime[ on {host}] does not answer the kubelet in time.', next: "Add the runtime's log, and check the load on its disk." } },
  // A service that has given up is silent, so only a start ends these.
  { name: 'server-unit-failed', log: 'systemd', finding: 'service-failing', says: ['.service: main process exited, code=', '.service failed because'], unless: stopped, endedBy: restarted,
    confirm: (text) => serverUnit.test(text), captures: [serverUnit, status], report: serviceFailed },
  { name: 'unit-inactive', log: 'systemd', finding: 'service-failing', says: ['Active: failed (', 'Active: activating (auto-restart)'], captures: [unit, /Result: (?<result>[\w-]+)/],
    report: { ...serviceFailed, summary: 'A service[ on {host}] has failed[: {subject}][ ({result})].', next: addJournal } },
  // Without `since` it has never run, as is right for the agent's unit on a server.
  { name: 'unit-stopped', log: 'systemd', finding: 'service-failing', says: ['Active: inactive (dead) since'], captures: [unit],
    confirm: (text) => /^\S*(?:etcd|kubelet|apiserver|k3s|rke2|containerd|crio)\S*\.service:/.test(text) && !/backup|snapshot|defrag/.test(text),
    report: { ...serviceFailed, summary: '{subject}[ on {host}] has stopped.', next: addJournal } },
  { name: 'task-failed', log: 'talos', finding: 'service-failing', says: ['going to restart forever'], endedBy: restarted, quietSeconds: 900,
    captures: [/service\[(?<subject>[\w-]+)\]/, /exit code (?<status>\d+)/], report: { ...serviceFailed, next: 'Add its log: `talosctl logs {subject}`.' } },
  { name: 'unit-failed', log: 'systemd', finding: 'service-failing', says: ['.service: main process exited, code='], unless: stopped, endedBy: restarted, quietSeconds: 900,
    captures: [/(?<subject>[\w@.-]{1,100}\.service): main/i, status], report: serviceFailed },
  { name: 'unit-status', log: 'systemd', finding: 'service-failing', says: ['ExecStart=/'], and: ['(code='], unless: stopped,
    captures: [unit, /ExecStart=\S*\/(?<subject>[\w.-]+)/, status], report: { ...serviceFailed, next: addJournal } },
  { name: 'server-unit-restarts', log: 'systemd', finding: 'service-failing', says: ['.service: Scheduled restart job'], endedBy: restarted,
    confirm: (text) => serverUnit.test(text), captures: [serverUnit, /counter is at (?<count>\d+)/], report: { ...serviceFailed, summary: '{subject}[ on {host}] exited, and systemd starts it again[ (restart {count})].' } },
  { name: 'kubeadm-etcd-unhealthy', log: 'kubeadm', finding: 'etcd-member-not-serving', says: ['etcd cluster is not healthy'], unless: ['error execution phase '],
    report: { proof: 'indirect', fallback: true, summary: "etcd fails kubeadm's health check.", next: 'Add `etcdctl member list` and `etcdctl endpoint status --cluster`.' } },
  { name: 'kubeadm-failed', log: 'kubeadm', finding: 'component-start-failed', says: ['error execution phase '], captures: [/phase (?<phase>[\w/-]+)(?:: (?<why>.{0,160}\w))?/],
    report: { proof: 'indirect', fallback: true, summary: 'kubeadm[ on {host}] failed[ in its phase {phase}][: {why}].', next: "Add that host's `journalctl -u kubelet`, `crictl ps -a`, and the logs of the containers that exited." } },
  { name: 'apiserver-killed', log: 'kernel', finding: 'apiserver-oom-killed', says: outOfMemory, and: ['(kube-apiserver)'], quietSeconds: 900,
    report: { proof: 'confirmed', summary: 'The kernel[ on {host}] killed the API server for want of memory.', next: 'Raise its memory or its limit. The audit log would name the client whose lists fill it.' } },
  { name: 'server-killed', log: 'kernel', finding: 'master-memory-low', says: outOfMemory, confirm: (text) => killed.test(text), captures: [killed], quietSeconds: 900,
    report: { proof: 'confirmed', summary: 'The kernel[ on {host}] killed {group} for want of memory.', next: 'Give that host more memory, or raise the limit that the line names.' } },
  { name: 'etcd-blocked', log: 'kernel', finding: 'etcd-slow-disk', says: ['task etcd:'], and: ['blocked for more than'], captures: [/more than (?<seconds>\d+) seconds/], quietSeconds: 900,
    report: { proof: 'unconfirmed', summary: 'etcd[ on {host}] hung in the kernel[ for over {seconds} s], most often for its disk.', next: "Read the kernel's lines around it for errors of the disk, or of the way to it." } },
  // One look at a host that may be no master, so these prove little.
  { name: 'cpu-used-up', log: 'host', finding: 'master-cpu-starved', says: ['Cpu(s):', ' 0.00 '], confirm: isCpuUsedUp,
    report: { proof: 'indirect', fallback: true, summary: 'The CPUs[ of {host}] are used up.', next: 'Run `top` there, to see what takes them.' } },
  { name: 'node-memory-used-up', log: 'kubectl', finding: 'master-memory-low', says: ['Mi '], confirm: (text) => fullNode.test(text), captures: [fullNode],
    report: { proof: 'indirect', fallback: true, summary: '{subject} uses {share} of the memory that it has for pods.', next: 'If it is a master, add `free` and `ps aux` from it.' } },
];

/** These two take the lines that no other pattern knows, by their level. */
// prettier-ignore
export const unknownLines = {
  fatal: { name: 'fatal', log: 'host', finding: 'log-fatal-error', says: [], endedBy: restarted,
    report: { proof: 'indirect', summary: '{program}[ on {host}] stopped with an error that planeprobe does not know: {message}',
      next: 'Start from the quoted line, and the lines just before it.' } },
  error: { name: 'error', log: 'host', finding: 'log-repeated-error', says: [], endedBy: restarted, quietSeconds: 600,
    report: { proof: 'indirect', fallback: true, atLeast: 3, always: true, summary: '{program}[ on {host}] logged an error that planeprobe does not know ({times}): {message}',
      next: 'Start from the quoted line. Add the log of the program or address that it names.' } },
} as const satisfies Record<string, LogPattern>;

/** What is left of a crash whose first line was not pasted. A program that goes on after it has not crashed. */
// prettier-ignore
export const stackFrame: LogPattern = { name: 'stack-frame', log: 'host', finding: 'log-fatal-error', says: [' +0x'], confirm: (text) => /\.go:\d+ \+0x[\da-f]+$/.test(text), endedBy: restarted, quietSeconds: 5,
  report: { proof: 'indirect', fallback: true, atLeast: Infinity, summary: '{program}[ on {host}] printed a stack trace, as it does when it crashes.', next: 'Add the lines before the trace: the first of them says why.' } };
