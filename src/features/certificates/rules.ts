import type { Facts } from '../../core/facts.ts';
import { duration, plural } from '../../core/format.ts';
import type { Component } from '../../core/graph.ts';
import { isBad } from '../../core/health.ts';
import type { Detection, Rule, Situation } from '../../core/rule.ts';

type Certificate = Facts['certificates'][number];

const day = 86_400_000;

/**
 * A certificate of a shorter life is renewed by a program, at four fifths of it or before. The limits shrink with it,
 * so that by default it warns in its last sixth.
 */
const fullLifeMs = 180 * day;

function scaleOf({ validFrom, expiresAt }: Certificate): number {
  const lifeMs = Date.parse(expiresAt) - Date.parse(validFrom ?? '');
  return lifeMs > 0 ? Math.min(1, lifeMs / fullLifeMs) : 1;
}

function severityOf(own: boolean, leftMs: number, criticalMs: number): Detection['severity'] {
  // When planeprobe's own runs out, planeprobe cannot measure, but the cluster is not harmed.
  if (own) return leftMs > 0 ? 'warning' : 'info';
  return leftMs < criticalMs ? 'critical' : 'warning';
}

/** One finding for each subject, about the first of its certificates. */
function bySubject<T extends Certificate>(
  all: T[],
  describe: (first: T, own: T[]) => Detection,
): Detection[] {
  return all.flatMap((first) => {
    const own = all.filter(({ subject }) => subject === first.subject);
    return own[0] === first ? describe(first, own) : [];
  });
}

function renewalOf({ subject, name }: Pick<Certificate, 'subject' | 'name'>): string {
  if (subject !== 'planeprobe')
    return 'Renew it, one master at a time. With kubeadm: `kubeadm certs check-expiration`.';
  if (name === 'kubeconfig token')
    return 'Get a new token, and replace the old one. After the usual install, run `make-kubeconfig` and `install-service` again.';
  return 'Issue a new one and replace the file; planeprobe picks it up without a restart.';
}

export const expiring: Rule = ({ window, limits, now }) => {
  const soon = window.certificates
    .map((it) => ({ ...it, leftMs: Date.parse(it.expiresAt) - now, scale: scaleOf(it) }))
    .filter(({ leftMs, scale }) => leftMs < limits.certificateWarningDays * day * scale)
    .sort((a, b) => a.leftMs / a.scale - b.leftMs / b.scale);
  return bySubject(soon, ({ subject, name, leftMs, scale }, all) => {
    const own = subject === 'planeprobe';
    const what = name.endsWith(' token') ? name : `${name} certificate`;
    const when = leftMs > 0 ? `expires in ${duration(leftMs)}` : `expired ${duration(-leftMs)} ago`;
    return {
      id: 'certificate-expiring',
      subject,
      severity: severityOf(own, leftMs, limits.certificateCriticalDays * day * scale),
      // certificate-expired reports the harm that an expired one does.
      proof: 'no-effect',
      summary: `The ${what} of ${subject} ${when}.`,
      evidence: all.map((one) => `${one.name}: valid until ${one.expiresAt}`),
      next: renewalOf({ subject, name }),
    };
  });
};

/** etcd starts and listens with an expired certificate, so that is not why a member refuses connections. */
function etcdIsCutOff({ window, evidence }: Situation, subject: string): boolean {
  const listing = evidence.latest('member-list', 'cluster')?.missing;
  if (window.members.length === 0) return listing !== undefined && listing.reason !== 'refused';
  return window.members
    .filter(
      (it) =>
        it.subject === subject && (it.state === 'down' || it.state === 'unknown' || it.hasLeader === false),
    )
    .some(({ id }) => evidence.latest('etcd-status', id)?.missing?.reason !== 'refused');
}

function isOfController(name: string): boolean {
  return name === 'controller manager' || name === 'scheduler';
}

/** The lowest in the graph of those that it harms, since etcd needs none of the API server's certificates. */
function harmedComponent(harmful: string[]): Component {
  if (harmful.some((name) => name.startsWith('etcd '))) return 'etcd';
  return harmful.length > 0 && harmful.every(isOfController) ? 'controller' : 'apiserver';
}

/** Open connections outlive their certificate, so an expired one is a cause only where what uses it fails. */
function doesHarm(situation: Situation, { subject, name }: Certificate): boolean {
  const { window, health } = situation;
  const etcdRuns = !window.members.some((it) => it.subject === subject && it.state === 'down');
  const serverMissesEtcd =
    etcdRuns && window.apiServers.some((it) => it.subject === subject && it.state !== 'up');
  if (name === 'API server' || name === 'Kubernetes CA') return true;
  if (name === 'apiserver-etcd-client') return serverMissesEtcd;
  if (name === 'apiserver-kubelet-client')
    return health.outcomes.some((it) => it.figure === 'apiserver_log_errors_ratio' && it.subject === subject);
  if (isOfController(name))
    return health.outcomes.some((outcome) => outcome.part === 'controllers' && isBad(outcome));
  if (name.startsWith('etcd peer')) return etcdIsCutOff(situation, subject);
  return name.startsWith('etcd ') && (etcdIsCutOff(situation, subject) || serverMissesEtcd);
}

export const expired: Rule = (situation) => {
  const { window, now } = situation;
  const all = window.certificates
    .filter(({ subject, expiresAt }) => subject !== 'planeprobe' && Date.parse(expiresAt) <= now)
    .map((certificate) => ({ ...certificate, harmful: doesHarm(situation, certificate) }))
    .sort((a, b) => Number(b.harmful) - Number(a.harmful) || a.expiresAt.localeCompare(b.expiresAt));
  return bySubject(all, ({ subject, name, expiresAt, file, harmful }, own) => {
    const more = own.length > 1 ? `, as did ${plural(own.length - 1, 'more', 'more')} there` : '';
    const component = harmedComponent(own.flatMap((it) => (it.harmful ? it.name : [])));
    return {
      id: 'certificate-expired',
      subject,
      severity: 'critical',
      proof: harmful ? 'confirmed' : 'no-effect',
      summary: `The ${name} certificate of ${subject} expired ${duration(now - Date.parse(expiresAt))} ago${more}.`,
      evidence: [
        ...own.map((it) => `${it.name}: valid until ${it.expiresAt}${it.file ? `, in ${it.file}` : ''}`),
        !harmful && 'open connections go on, and new ones fail: restart nothing before it is renewed',
      ],
      next: `Renew ${file ?? 'it'}, and restart what uses it. With kubeadm: \`kubeadm certs check-expiration\`, then \`kubeadm certs renew\`.`,
      began: Date.parse(expiresAt),
      at: [component, 'certificate'],
    };
  });
};
