import { subjectsOf } from '../../../core/collections.ts';
import type { MasterFacts } from '../../../core/facts.ts';
import { list } from '../../../core/format.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import {
  balancerOf,
  distrustedServers,
  isFailing,
  hasWrongCredentials,
  isSlow,
  lossyRoutes,
  slowServers,
  readyServers,
} from '../judge.ts';
import type { RouteFacts } from '../measure.ts';
import { failingPhrase, routePhrase, shareOf, slowPhrase } from '../phrases.ts';

function evidenceOf({ round }: Situation, balancer: RouteFacts): string[] {
  const chosen = balancer.backends.map(
    ({ subject, connections, slow }) => `${subject} ${connections}${slow > 0 ? ` (${slow} slow)` : ''}`,
  );
  return [
    routePhrase(balancer),
    ...(chosen.length > 0 ? [`answered by: ${chosen.join(', ')}`] : []),
    ...round.routes.filter(({ to }) => to === 'apiserver').map(routePhrase),
  ];
}

/** A server may be ready over a connection that it already had, and take no new one. */
function healthyServers(situation: Situation): string[] {
  const { routes } = situation.round;
  const failing = routes.filter((it) => it.to === 'apiserver' && isFailing(it));
  const unusable = [...subjectsOf(failing), ...distrustedServers(situation.round)];
  return readyServers(situation).filter((subject) => !unusable.includes(subject));
}

/** Masters whose API server the cluster does not list. A frozen one drops out of the list within seconds. */
function unlisted({ round: { masters, members, apiServers }, evidence }: Situation): string[] {
  const listed = masters.filter((master) => apiServers.some(({ address }) => address === master.address));
  if (listed.length < apiServers.length) return [];
  const isStacked = listed.every((master) => master.members.length > 0);
  // A starved master may be too slow to show its processes, and then its etcd suffers too.
  const suffers = ({ address, stalled }: MasterFacts): boolean =>
    stalled || members.some((it) => it.address === address && (it.state !== 'up' || it.reads?.slow));
  const runsServer = (master: MasterFacts): boolean =>
    evidence.recent('apiserver-process', master.address, Infinity).length > 0 ||
    (isStacked && suffers(master));
  return masters.filter((master) => !listed.includes(master) && runsServer(master)).map(({ name }) => name);
}

/** The servers that are not healthy, apart from those that a firewall hides from planeprobe like all the others. */
function faultyServers(situation: Situation): string[] {
  const healthy = healthyServers(situation);
  return situation.round.apiServers
    .filter(({ subject, state }) => !healthy.includes(subject) && (healthy.length > 0 || state !== 'unknown'))
    .map(({ subject }) => subject)
    .concat(unlisted(situation));
}

function backendsSentence(situation: Situation): string {
  const healthy = healthyServers(situation);
  if (healthy.length === 0) return 'The API servers behind it could not be asked.';
  // A master with no listed server may have a frozen one.
  const { apiServers, masters } = situation.round;
  const all = healthy.length === apiServers.length && healthy.length >= masters.length;
  if (healthy.length === 1) return `The API server on ${list(healthy)} is healthy.`;
  return all ? 'The API servers behind it are healthy.' : `The API servers on ${list(healthy)} are healthy.`;
}

/** The balancer is a cause only while every known API server answers at its own address. */
function blameOf(situation: Situation): Pick<Detection, 'proof' | 'dependsOn'> {
  const faulty = faultyServers(situation);
  if (faulty.length > 0) return { proof: 'indirect', dependsOn: faulty };
  return { proof: healthyServers(situation).length > 0 ? 'confirmed' : 'unconfirmed' };
}

function waitsFor(
  { address }: RouteFacts,
  servers: string[],
): Pick<Detection, 'proof' | 'summary' | 'next' | 'dependsOn'> {
  return {
    proof: 'indirect',
    summary: `The balancer ${address} sends to ${list(servers)}, where connections stall without it too.`,
    next: `Look at ${list(servers)} first: the balancer only waits.`,
    dependsOn: servers,
  };
}

export const balancerDown: Rule = (situation) => {
  const balancer = balancerOf(situation);
  if (!balancer || !isFailing(balancer) || balancer.failed < balancer.connections) return [];
  const [healthy, faulty] = [healthyServers(situation), faultyServers(situation)];
  // It has nowhere to send to, or it is planeprobe that is cut off.
  const blind = situation.round.members.every(({ state }) => state === 'unknown');
  if (healthy.length === 0 && (faulty.length > 0 || blind || hasWrongCredentials(situation, balancer)))
    return [];
  const listens = balancer.failure?.phase !== 'connect';
  const condition = listens ? 'passes no connection on' : 'is down';
  const look = listens
    ? `Look at the backends and the health check of the balancer at ${balancer.address}.`
    : `Look at the balancer or virtual IP at ${balancer.address}.`;
  const otherwise = faulty.length > 0 ? `, or leads only to ${list(faulty)}` : '';
  return [
    {
      id: 'balancer-down',
      subject: balancer.subject,
      at: ['balancer', listens ? 'config' : 'process'],
      severity: 'critical',
      proof: healthy.length > 0 && faulty.length === 0 ? 'confirmed' : 'unconfirmed',
      summary: `The balancer ${balancer.address} ${condition}${otherwise}. ${backendsSentence(situation)}`,
      evidence: evidenceOf(situation, balancer),
      next: `${look} Meanwhile, give kubectl one server's own address with \`--server\`.`,
    },
  ];
};

/** A dead backend takes its turn among the others. An address that is gone fails all connections for a while. */
function comesAndGoes({ failed, failedInARow = 0, failure }: RouteFacts): boolean {
  return failure?.phase === 'connect' && failedInARow >= Math.max(4, failed / 2);
}

export const backendFailing: Rule = (situation) => {
  const balancer = balancerOf(situation);
  if (!balancer || !isFailing(balancer) || balancer.failed === balancer.connections) return [];
  const { address, backends } = balancer;
  const chosen = subjectsOf(backends);
  const faulty = faultyServers(situation);
  const missed = chosen.length > 0 ? healthyServers(situation).filter((it) => !chosen.includes(it)) : [];
  // With a healthy server left out too, the failures may equally be that one's.
  const stillSent = faulty.length > 0 && missed.length === 0;
  const common = {
    id: 'balancer-backend-failing',
    subject: balancer.subject,
    severity: 'warning',
    evidence: evidenceOf(situation, balancer),
  } as const;
  if (stillSent) {
    return [
      {
        ...common,
        proof: 'indirect',
        summary: `The balancer ${address} still sends to ${list(faulty)}: ${shareOf(balancer.failed, balancer)} fail.`,
        next: `Take ${list(faulty)} out of the balancer, and make it check \`/readyz\`, not just the port.`,
        dependsOn: faulty,
      },
    ];
  }
  // A server that stalls at its own address too is reached now and then, unlike a dead backend.
  const stalling = missed.length === 0 ? slowServers(situation) : [];
  if (stalling.length > 0) return [{ ...common, ...waitsFor(balancer, stalling) }];
  const unreached = missed.length > 0 ? `: none reached ${list(missed)}` : '';
  if (missed.length === 0 && comesAndGoes(balancer)) {
    return [
      {
        ...common,
        at: ['balancer', 'process'],
        ...blameOf(situation),
        summary: `The balancer ${address} comes and goes: ${shareOf(balancer.failed, balancer)} fail before it takes them. ${backendsSentence(situation)}`,
        next: `See whether the balancer at ${address} restarts, or whether its virtual IP moves between hosts.`,
      },
    ];
  }
  return [
    {
      ...common,
      ...(missed.length > 0 && { at: ['balancer', 'config'] }),
      ...blameOf(situation),
      summary: `The balancer ${address} has a dead backend or drops connections${unreached}. ${backendsSentence(situation)}`,
      evidence: [failingPhrase(balancer), ...common.evidence],
      next: `Compare the backends of ${address} with the API servers' addresses, and test each from the balancer's host.`,
    },
  ];
};

export const balancerSlow: Rule = (situation): Detection[] => {
  const balancer = balancerOf(situation);
  if (!balancer || !isSlow(balancer) || lossyRoutes(situation).some(({ to }) => to === 'balancer')) return [];
  const { address, backends, slow, connections, failed } = balancer;
  const slowAnyway = slowServers(situation);
  const slowed = subjectsOf(backends.filter((it) => it.slow * 2 > it.connections));
  const marked = slowed.length > 0 ? slowed : subjectsOf(backends.filter((it) => it.slow > 0));
  // Where certificates do not tell the servers apart, the share must fit.
  const fits = slow / connections <= slowAnyway.length / situation.round.apiServers.length + 0.2;
  const waits =
    slowAnyway.length > 0 && (marked.length > 0 ? marked.every((it) => slowAnyway.includes(it)) : fits);
  const common = {
    id: 'balancer-slow',
    subject: balancer.subject,
    severity: 'warning',
    evidence: [slowPhrase(balancer), ...evidenceOf(situation, balancer)],
  } as const;
  if (waits) return [{ ...common, ...waitsFor(balancer, slowAnyway) }];
  const some = slowed.length > 0 && slowed.length < backends.length && slow < connections - failed;
  const where = some ? ` on its way to ${list(slowed)}` : '';
  return [
    {
      ...common,
      ...blameOf(situation),
      summary: `The balancer is slow${where}: ${slowPhrase(balancer).replace('the balancer ', '')}. ${backendsSentence(situation)}`,
      next: some
        ? `Time ${list(slowed)} from the balancer's host, and take it out of ${address} meanwhile.`
        : `Look at the queue, connection limit and CPU of the balancer at ${address}.`,
    },
  ];
};
