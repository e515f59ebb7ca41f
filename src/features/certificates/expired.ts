import type { Facts } from '../../core/facts.ts';
import { duration, plural } from '../../core/format.ts';
import { isBad } from '../../core/health.ts';
import type { Detection, Rule, Situation } from '../../core/rule.ts';

type Certificate = Facts['certificates'][number];

/** Open connections outlive their certificate, so an expired one is a cause only where what uses it fails. */
function doesHarm({ window, evidence, health }: Situation, { subject, name }: Certificate): boolean {
  const members = window.members.filter((member) => member.subject === subject);
  // etcd starts and listens with an expired certificate, so that is not why a member refuses connections.
  const cutOff = members.some(
    ({ id, state, hasLeader }) =>
      (state === 'down' || state === 'unknown' || hasLeader === false) &&
      evidence.latest('etcd-status', id)?.missing?.reason !== 'refused',
  );
  const listing = evidence.latest('member-list', 'cluster')?.missing;
  const silent = window.members.length === 0 && listing !== undefined && listing.reason !== 'refused';
  const etcdRuns = !members.some(({ state }) => state === 'down');
  const unserved = window.apiServers.some((server) => server.subject === subject && server.state !== 'up');
  const controllersFail = health.outcomes.some((outcome) => outcome.part === 'controllers' && isBad(outcome));
  if (name === 'API server' || name === 'Kubernetes CA') return true;
  if (name === 'apiserver-etcd-client') return unserved && etcdRuns;
  if (name === 'controller manager' || name === 'scheduler') return controllersFail;
  if (name.startsWith('etcd peer')) return cutOff || silent;
  return name.startsWith('etcd ') && (cutOff || silent || (unserved && etcdRuns));
}

export const expired: Rule = (situation) => {
  const { window, now } = situation;
  const all = window.certificates
    .filter(({ subject, expiresAt }) => subject !== 'planeprobe' && Date.parse(expiresAt) <= now)
    .map((certificate) => ({ ...certificate, harmful: doesHarm(situation, certificate) }))
    .sort((a, b) => Number(b.harmful) - Number(a.harmful) || a.expiresAt.localeCompare(b.expiresAt));
  return all.flatMap((first): Detection[] => {
    const { subject, name, expiresAt, file, harmful } = first;
    const own = all.filter((other) => other.subject === subject);
    if (own[0] !== first) return [];
    const more = own.length > 1 ? `, as did ${plural(own.length - 1, 'more', 'more')} there` : '';
    return [
      {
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
        // etcd needs none of the API server's certificates.
        at: [
          own.some((it) => it.harmful && it.name.startsWith('etcd ')) ? 'etcd' : 'apiserver',
          'certificate',
        ],
      },
    ];
  });
};
