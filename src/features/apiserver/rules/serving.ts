import { subjectsOf } from '../../../core/collections.ts';
import type { Outcome } from '../../../core/health.ts';
import { oftenSlow, readsAreSlow, readsOutcome } from '../../../core/reads.ts';
import type { Detection, Measurements, Rule } from '../../../core/rule.ts';
import { list } from '../../../core/format.ts';
import { hostsUnder, onStalledHost, type ApiServerFacts } from '../../../core/facts.ts';
import { readsPhrase } from '../../../core/phrases.ts';

function isSlow({ round }: Measurements, { id, reads }: ApiServerFacts): boolean {
  return readsAreSlow(round.apiServers.find((server) => server.id === id)?.reads, reads);
}

/** Where nothing is known of the masters, the kubeconfig's address stands for their servers. */
function nameOf({ subject, address, url }: ApiServerFacts): string {
  return address === null && url ? `API server or balancer at ${subject}` : `API server on ${subject}`;
}

/** The kernel accepts connections for a process that has stopped, and so it passes a TCP health check. */
function isFrozen({ round }: Measurements, { subject }: ApiServerFacts): boolean {
  const route = round.routes.find((it) => it.to === 'apiserver' && it.subject === subject);
  if (route?.failure?.reason !== 'timeout') return false;
  return (
    route.failure.phase !== 'connect' && route.phaseMs.connect !== null && route.failed === route.connections
  );
}

interface Fault {
  condition: string;
  proof: 'confirmed' | 'unconfirmed';
}

/** How a server fails. Undefined if it does not, or if it may be only planeprobe that cannot reach it. */
function faultOf(measurements: Measurements, server: ApiServerFacts): Fault | undefined {
  const { window, evidence } = measurements;
  const { id, state, reads } = server;
  if (state === 'up') return undefined;
  if (state !== 'unknown') return { condition: `is ${state.replace('-', ' ')}`, proof: 'confirmed' };
  const reason = evidence.latest('apiserver-ready', id)?.missing?.reason;
  if (reads || (reason !== 'timeout' && reason !== 'unreachable')) return undefined;
  // A Prometheus may show that a server answers, and not whether it is ready.
  const othersAnswer = window.apiServers.some(
    (it) => it.state === 'up' || evidence.latest('apiserver-ready', it.id)?.missing?.reason === 'absent',
  );
  if (!othersAnswer && !kubectlFailsToo(measurements, server)) return undefined;
  if (isFrozen(measurements, server))
    return { condition: 'is frozen: it accepts connections and answers none', proof: 'confirmed' };
  return {
    condition: othersAnswer ? 'does not answer, while others do' : 'does not answer',
    proof: 'unconfirmed',
  };
}

/** The kubeconfig's address does not answer either. If it did, a firewall might admit just the balancer. */
function kubectlFailsToo({ window, round, evidence }: Measurements, { id }: ApiServerFacts): boolean {
  const own = round.routes.find(({ kubeconfig }) => kubeconfig);
  const reason = evidence.latest('apiserver-ready', id)?.missing?.reason;
  // With etcd silent too, it is as likely that planeprobe is the one cut off.
  if (window.members.every(({ state }) => state === 'unknown')) return false;
  if (!own) return evidence.latest('apiserver-pod', id)?.missing?.reason === reason;
  // A balancer that takes no connection says nothing of the servers behind it.
  return (
    own.connections > 0 &&
    own.failed === own.connections &&
    (own.to !== 'balancer' || own.failure?.phase !== 'connect')
  );
}

export function apiServerOutcomes(measurements: Measurements): Outcome[] {
  return measurements.window.apiServers.flatMap((server): Outcome[] => {
    const { subject, reads } = server;
    const what = `the ${nameOf(server)}`;
    const timed = readsOutcome('apiserver', subject, what, reads, isSlow(measurements, server));
    const fault = faultOf(measurements, server);
    if (!fault) return timed;
    return [
      { part: 'apiserver', subject, state: 'failing', ms: null, detail: `${what} ${fault.condition}` },
      ...timed,
    ];
  });
}

/** A server that hangs beside a silent member, or on a stalled host, most likely waits for that. */
function waitsForItsHost({ round, evidence }: Measurements, { address, state }: ApiServerFacts): boolean {
  if (state === 'down') return false;
  return (
    onStalledHost(round, { address }) ||
    round.members.some(
      (it) =>
        it.address === address &&
        evidence.latest('etcd-status', it.id)?.missing?.reason === 'timeout' &&
        evidence.value('etcd-heard', it.id)?.heard === true,
    )
  );
}

function waitsForEtcd({ round }: Measurements, { state, problem }: ApiServerFacts): boolean {
  // A readiness check that hangs does not say what it waits for.
  const reads = round.members.flatMap((member) => member.reads ?? []);
  const etcdIsSilent = reads.length > 0 && reads.every(({ failed, count }) => failed === count);
  return state === 'not-ready' && (etcdIsSilent || Boolean(problem?.includes('etcd')));
}

function isStillBalanced(
  { round }: Measurements,
  { subject, state }: ApiServerFacts,
  serving: string[],
): boolean {
  const { backends = [], failed = 0 } = round.routes.find(({ to }) => to === 'balancer') ?? {};
  const chosen = subjectsOf(backends);
  if (chosen.includes(subject)) return state === 'not-ready';
  // Some connections fail although every ready server gets its share, so those went to this one.
  return failed > 1 && chosen.length > 0 && serving.every((it) => chosen.includes(it));
}

function serverDown(situation: Measurements, server: ApiServerFacts, fault: Fault): Detection {
  const { window, round } = situation;
  const { subject } = server;
  const serving = subjectsOf(window.apiServers.filter(({ state }) => state === 'up'));
  const allAsked = window.apiServers.every(({ state }) => state !== 'unknown');
  const isOutage = serving.length === 0 && (allAsked || kubectlFailsToo(situation, server));
  const blamesEtcd = waitsForEtcd(situation, server);
  const meanwhile = `meanwhile take ${subject} out of the load balancer.`;
  const [balanced, balancerStep] = isStillBalanced(situation, server, serving)
    ? [', and the balancer still sends to it', meanwhile]
    : ['', 'see that the load balancer has dropped it.'];
  return {
    id: 'apiserver-down',
    subject,
    severity: isOutage ? 'critical' : 'warning',
    proof: blamesEtcd || waitsForItsHost(situation, server) ? 'indirect' : fault.proof,
    summary: `The ${nameOf(server)} ${fault.condition}${balanced}.`,
    evidence: [
      `${server.url ?? server.id}: ${server.problem ?? ''}`,
      serving.length > 0 && `ready: ${list(serving)}`,
      round.routes.some((it) => it.kubeconfig && it.subject === subject) &&
        'the kubeconfig names this server, so kubectl fails with it',
    ],
    next: blamesEtcd
      ? `Fix etcd first, and ${meanwhile}`
      : `Read its log on ${subject} (\`crictl logs\`), and ${balancerStep}`,
    ifExplained: { next: `Deal with the findings above this one, and ${meanwhile}` },
    dependsOn: hostsUnder(window, subject),
  };
}

export const apiServerDown: Rule = (situation) =>
  situation.window.apiServers.flatMap((server) => {
    const fault = faultOf(situation, server);
    return fault ? serverDown(situation, server, fault) : [];
  });

export const apiServerSlow: Rule = (situation) =>
  situation.window.apiServers.flatMap((server): Detection[] => {
    const { id, subject, reads, state } = server;
    if (!reads || state === 'not-ready' || !isSlow(situation, server)) return [];
    const dependsOn = hostsUnder(situation.window, server.subject);
    const etcd = situation.health.outcomes.filter(
      (it) => it.part === 'etcd' && dependsOn.includes(it.subject),
    );
    // One or two slow reads may have met a pause of etcd that its own reads missed.
    const etcdIsQuick = oftenSlow(reads) && etcd.length > 0 && etcd.every((it) => it.state === 'ok');
    return [
      {
        id: 'apiserver-slow',
        subject,
        severity: 'warning',
        proof: etcdIsQuick ? 'unconfirmed' : 'indirect',
        summary: `Small reads through the API server on ${subject} are slow${etcdIsQuick ? ', although etcd is quick' : ''}.`,
        evidence: [readsPhrase(reads), situation.evidence.value('apiserver-reads', id)?.error],
        next: `Look at ${etcdIsQuick ? '' : 'its etcd, '}its priority and fairness queues, its authentication webhooks and its CPU.`,
        ifExplained: {
          next: 'Deal with the findings above this one; the API server waits for etcd and for its host.',
        },
        dependsOn,
      },
    ];
  });
