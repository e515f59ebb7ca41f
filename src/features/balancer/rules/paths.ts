import { subjectsOf } from '../../../core/collections.ts';
import { groupBy } from '../../../core/group.ts';
import { list } from '../../../core/format.ts';
import { type Detection, type Rule, type Situation } from '../../../core/rule.ts';
import { clientTrouble, lossyRoutes } from '../judge.ts';
import type { RouteFacts } from '../measure.ts';
import { lossPhrase, routePhrase } from '../phrases.ts';

function portsOf(routes: RouteFacts[]): string {
  const ports = new Set(routes.map(({ address }) => address.replace(/.*:/, '')));
  return `${ports.size > 1 ? 'ports' : 'port'} ${list(ports)}`;
}

/** Lost packets slow what planeprobe sends that way. They refuse no connection, and etcd does not count them. */
function canBeDueToLoss(
  { window, limits }: Situation,
  lossy: RouteFacts[],
  { id, subject, size = 0 }: Detection,
): boolean {
  const reaches = (port: RouteFacts['to']): boolean =>
    lossy.some((it) => it.to === port && it.subject === subject);
  if (id === 'etcd-slow-requests') return reaches('etcd') && size < limits.slowRequests;
  const refuses = window.apiServers.some((it) => it.subject === subject && it.state === 'down');
  return !(id === 'apiserver-down' && refuses);
}

export const pathLoss: Rule = (situation) => {
  const lossy = lossyRoutes(situation);
  const { routes } = situation.window;
  const subjects = subjectsOf(lossy);
  const clean = routes.filter(
    ({ lost, failed, slow, connections }) => connections > 0 && lost + failed + slow === 0,
  );
  const detection = (subject: string, where: string, own: RouteFacts[]): Detection => ({
    id: 'client-path-loss',
    subject,
    severity: 'warning',
    proof: 'confirmed',
    summary: `Packets are lost on the way from planeprobe to ${portsOf(own)} of ${where}.`,
    evidence: [
      ...own.map(lossPhrase),
      clean.length > 0 && `none lost to ${list(clean.map(({ address }) => address))}`,
    ],
    next:
      clean.length > 0
        ? `Look at what lies before ${portsOf(own)} of ${where}: firewall rules, conntrack, the listen queue, the link.`
        : "No path is clean, so look at planeprobe's own network first: run `planeprobe check` from another host.",
    hosts: subjectsOf(own),
    accountsFor: (effect) => canBeDueToLoss(situation, own, effect),
  });
  if (subjects.length > 1 && clean.length === 0) return [detection('planeprobe', list(subjects), lossy)];
  return [...groupBy(lossy, (it) => it.subject)].map(([subject, own]) => detection(subject, subject, own));
};

export const dnsOrProxy: Rule = (situation) => {
  const trouble = clientTrouble(situation);
  if (!trouble) return [];
  return [
    {
      id: 'client-dns-or-proxy',
      subject: 'planeprobe',
      severity: 'warning',
      proof: 'confirmed',
      summary:
        trouble.state === 'slow'
          ? "The kubeconfig's address is slow to reach from planeprobe's host, because of DNS."
          : "The kubeconfig's address is out of reach from planeprobe's host, because of DNS or the proxy.",
      evidence: [
        trouble.detail,
        ...situation.round.routes
          .filter(({ to, connections }) => to !== 'etcd' && connections > 0)
          .map(routePhrase),
      ],
      next: "Try the kubeconfig's host name and proxy from planeprobe's host, and from another, to see who else is hit.",
    },
  ];
};
