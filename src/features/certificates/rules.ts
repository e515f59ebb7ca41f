import type { Rule } from '../../core/rule.ts';
import { duration } from '../../core/format.ts';

const day = 86_400_000;

export const expiring: Rule = ({ window, limits, now }) => {
  const soon = window.certificates
    .map((certificate) => ({ ...certificate, leftMs: Date.parse(certificate.expiresAt) - now }))
    .filter(({ leftMs }) => leftMs < limits.certificateWarningDays * day)
    .sort((a, b) => a.leftMs - b.leftMs);
  const firsts = soon.filter((one) => soon.find(({ subject }) => subject === one.subject) === one);
  return firsts.map(({ subject, name, leftMs }) => {
    const own = subject === 'planeprobe';
    return {
      id: 'certificate-expiring',
      subject,
      // When planeprobe's own runs out, planeprobe is blind and the cluster none the worse.
      severity: own
        ? leftMs > 0
          ? 'warning'
          : 'info'
        : leftMs < limits.certificateCriticalDays * day
          ? 'critical'
          : 'warning',
      // What an expired one does is told by certificate-expired.
      proof: 'no-effect',
      summary: `The ${name} certificate of ${subject} ${leftMs > 0 ? `expires in ${duration(leftMs)}` : `expired ${duration(-leftMs)} ago`}.`,
      evidence: soon
        .filter((one) => one.subject === subject)
        .map((one) => `${one.name}: valid until ${one.expiresAt}`),
      next: own
        ? 'Issue a new client certificate; planeprobe picks it up without a restart.'
        : 'Renew it, one master at a time. With kubeadm: `kubeadm certs check-expiration`.',
    };
  });
};
