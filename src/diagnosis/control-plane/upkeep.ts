import { duration, list } from '../../text/format.ts';
import { gapsOf } from '../gaps.ts';
import type { Rule } from '../rule.ts';

const day = 86_400_000;

export const certificates: Rule = {
  area: 'control-plane',
  ids: ['certificate-expiring'],
  run({ window, limits, now }) {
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
        role: leftMs > 0 || own ? 'incidental' : 'suspected',
        summary: `The ${name} certificate of ${subject} ${leftMs > 0 ? `expires in ${duration(leftMs)}` : `expired ${duration(-leftMs)} ago`}.`,
        evidence: soon
          .filter((one) => one.subject === subject)
          .map((one) => `${one.name}: valid until ${one.expiresAt}`),
        next: own
          ? 'Issue a new client certificate; planeprobe picks it up without a restart.'
          : 'Renew it, one master at a time. With kubeadm: `kubeadm certs check-expiration`.',
        weight: 45,
      };
    });
  },
};

/** Access that was configured and is refused. It says nothing about the cluster, so it is only info. */
export const probeFailing: Rule = {
  area: 'control-plane',
  ids: ['probe-failing'],
  run(situation, earlier) {
    const blind = earlier.some(({ id }) => id === 'etcd-unreachable');
    const mendable = gapsOf(situation).filter(
      ({ reason, source }) =>
        ['tls', 'login', 'denied', 'host-key'].includes(reason) && !(blind && source.startsWith('etcd-')),
    );
    if (mendable.length === 0 || situation.topology.origin === 'files') return [];
    return [
      {
        id: 'probe-failing',
        subject: 'planeprobe',
        severity: 'info',
        role: 'incidental',
        summary: `planeprobe lacks access for ${list(new Set(mendable.map(({ source }) => source)))}.`,
        evidence: [...new Set(mendable.map(({ detail }) => detail))],
        next: 'Mend the access; `planeprobe check-config` tries each one.',
        weight: 10,
      },
    ];
  },
};
