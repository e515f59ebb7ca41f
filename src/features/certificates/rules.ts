import type { Facts } from '../../core/facts.ts';
import type { Detection, Rule } from '../../core/rule.ts';
import { duration } from '../../core/format.ts';

const day = 86_400_000;

/**
 * A certificate of a shorter life is renewed by a program, at four fifths of it or before. The limits shrink with it,
 * so that by default it warns in its last sixth.
 */
const fullLifeMs = 180 * day;

function scaleOf({ validFrom, expiresAt }: Facts['certificates'][number]): number {
  const lifeMs = Date.parse(expiresAt) - Date.parse(validFrom ?? '');
  return lifeMs > 0 ? Math.min(1, lifeMs / fullLifeMs) : 1;
}

function severityOf(own: boolean, leftMs: number, criticalMs: number): Detection['severity'] {
  // When planeprobe's own runs out, planeprobe is blind and the cluster none the worse.
  if (own) return leftMs > 0 ? 'warning' : 'info';
  return leftMs < criticalMs ? 'critical' : 'warning';
}

export const expiring: Rule = ({ window, limits, now }) => {
  const soon = window.certificates
    .map((it) => ({ ...it, leftMs: Date.parse(it.expiresAt) - now, scale: scaleOf(it) }))
    .filter(({ leftMs, scale }) => leftMs < limits.certificateWarningDays * day * scale)
    .sort((a, b) => a.leftMs / a.scale - b.leftMs / b.scale);
  const firsts = soon.filter((one) => soon.find(({ subject }) => subject === one.subject) === one);
  return firsts.map(({ subject, name, leftMs, scale }) => {
    const own = subject === 'planeprobe';
    return {
      id: 'certificate-expiring',
      subject,
      severity: severityOf(own, leftMs, limits.certificateCriticalDays * day * scale),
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
