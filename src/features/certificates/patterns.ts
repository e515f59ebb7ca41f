import { anyProgram, loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const peer =
  /(?:"remote-addr":"|rejected connection from "|handshake error from |dial tcp |https:\/\/|Addr"?: ?")(?<peer>\[[\da-f:]+\]|[\w.-]+)/;

const rejected = {
  finding: 'certificate-rejected',
  weight: 'suspect',
  quietSeconds: 300,
  summary: 'A TLS connection of {who}[ with {peer}] fails[: {why}].',
  next: 'Compare the issuer, names and key usage of the certificate with the CA and the address that the other side uses.',
} as const;

export const certificatePatterns: LogPattern[] = loggedBy(anyProgram, [
  {
    name: 'certificate-too-old',
    says: ['certificate has expired or is not yet valid', 'tls: expired certificate'],
    unless: [' is before ', 'pull'],
    captures: [peer, /is after (?<date>[\dTZ:+-]{20,25})/, /(?<client>unable to authenticate)/i],
    finding: 'certificate-expired',
    weight: 'cause',
    quietSeconds: 600,
    summary:
      '{who} refuses the certificate[ of a client{client:}][ of {peer}], which has expired[ at {date}].',
    next: 'Renew it, and restart what presents it. `kubeadm certs check-expiration` or `k3s certificate check` lists the dates.',
  },
  {
    name: 'certificate-refused',
    says: [
      'x509: certificate signed by unknown authority',
      'x509: certificate is valid for',
      'x509: certificate is not valid for',
      "doesn't contain any IP SANs",
      'incompatible key usage',
      'tls: bad certificate',
      'does not match any of DNSNames',
      'x509: certificate relies on legacy',
      'is not yet valid: current time',
    ],
    // Browsers and scanners that do not trust the server, and registries.
    unless: ['http: TLS handshake error', 'pull', 'unable to register node'],
    captures: [
      peer,
      /(?:x509|tls): (?<why>certificate (?:signed|is|specifies|relies) [\w .,:*-]{1,200}|bad certificate)/,
    ],
    ...rejected,
    atLeast: 3,
  },
  // A port scanner causes some dozens of these. A client that is set up wrong tries for as long as it runs.
  {
    name: 'certificate-missing',
    says: ["client didn't provide a certificate", 'first record does not look like a TLS handshake'],
    unless: ['http: TLS handshake error', 'pull', 'unable to register node'],
    captures: [peer, /tls: (?<why>client didn't [\w ]+|first record [\w ]+)/],
    ...rejected,
    weight: 'symptom',
    atLeast: 100,
  },
]);
