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
  { name: 'unit-inactive', log: 'systemd', finding: 'service-failing', says: ['Active: failed (', 'Active: activating (auto-restart)'], captures: [/Result: (?<result>[\w-]+)/],
    report: { ...serviceFailed, summary: 'A service[ on {host}] has failed[ ({result})].', next: 'Add its journal: `journalctl -u NAME --no-pager -n 200`.' } },
  { name: 'unit-failed', log: 'systemd', finding: 'service-failing', says: ['.service: main process exited, code='], unless: stopped, endedBy: restarted, quietSeconds: 900,
    captures: [/(?<subject>[\w@.-]{1,100}\.service): main/i, status], report: serviceFailed },
  { name: 'unit-status', log: 'systemd', finding: 'service-failing', says: ['ExecStart=/'], and: ['(code='], unless: stopped,
    captures: [/ExecStart=\S*\/(?<subject>[\w.-]+)/, status], report: { ...serviceFailed, next: 'Add its journal: `journalctl -u NAME --no-pager -n 200`.' } },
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
