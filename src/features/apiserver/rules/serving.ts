import type { Outcome } from '../../../core/health.ts';
import { readsAreSlow, readsOutcome } from '../../../core/reads.ts';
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

/** How a server fails. Undefined if it does not, or if it may be only planeprobe that cannot reach it. */
function faultOf(
  measurements: Measurements,
  server: ApiServerFacts,
): { condition: string; sure: boolean } | undefined {
  const { window, round, evidence } = measurements;
  const { id, subject, state, reads } = server;
  if (state === 'up') return undefined;
  if (state !== 'unknown') return { condition: `is ${state.replace('-', ' ')}`, sure: true };
  const reason = evidence.latest('apiserver-ready', id)?.missing?.reason;
  if (reads || (reason !== 'timeout' && reason !== 'unreachable')) return undefined;
  // A Prometheus may show that a server answers, and not whether it is ready.
  const others = window.apiServers.some(
    (it) => it.state === 'up' || evidence.latest('apiserver-ready', it.id)?.missing?.reason === 'absent',
  );
  if (!others && !isUnanswered(measurements, server)) return undefined;
  // The kernel accepts connections for a process that has stopped, and so it passes a TCP health check.
  const route = round.routes.find((it) => it.to === 'apiserver' && it.subject === subject);
  const accepts =
    route?.failure?.reason === 'timeout' &&
    route.failure.phase !== 'connect' &&
    route.phaseMs.connect !== null;
  return accepts && route.failed === route.connections
    ? { condition: 'is frozen: it accepts connections and answers none', sure: true }
    : { condition: `does not answer${others ? ', while others do' : ''}`, sure: false };
}

/** Nor does the kubeconfig's address answer. If it did, a firewall might admit just the balancer. */
function isUnanswered({ window, round, evidence }: Measurements, { id }: ApiServerFacts): boolean {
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

function hangsBeside({ round, evidence }: Measurements, { address }: ApiServerFacts): boolean {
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

export const apiServerDown: Rule = (situation) => {
  const { apiServers } = situation.window;
  const serving = apiServers.filter(({ state }) => state === 'up').map(({ subject }) => subject);
  const balancer = situation.round.routes.find(({ to }) => to === 'balancer');
  // A readiness check that hangs does not say what it waits for.
  const reads = situation.round.members.flatMap((member) => member.reads ?? []);
  const etcdIsSilent = reads.length > 0 && reads.every(({ failed, count }) => failed === count);
  return apiServers.flatMap((server): Detection[] => {
    const fault = faultOf(situation, server);
    if (!fault) return [];
    const { subject } = server;
    const blamesEtcd =
      server.state === 'not-ready' && (etcdIsSilent || Boolean(server.problem?.includes('etcd')));
    // What hangs beside a silent member, or on a stalled host, most likely waits for that.
    const hangs = server.state !== 'down' && hangsBeside(situation, server);
    const chosen = balancer?.backends.map((it) => it.subject) ?? [];
    // Some connections fail, and every server that serves gets its own.
    const drawsFailures =
      (balancer?.failed ?? 0) > 1 && chosen.length > 0 && serving.every((it) => chosen.includes(it));
    const stillSent = chosen.includes(subject) ? server.state === 'not-ready' : drawsFailures;
    const meanwhile = `meanwhile take ${subject} out of the load balancer.`;
    const log = `Read its log on ${subject} (\`crictl logs\`)`;
    return [
      {
        id: 'apiserver-down',
        subject,
        severity:
          serving.length === 0 &&
          (isUnanswered(situation, server) || apiServers.every(({ state }) => state !== 'unknown'))
            ? 'critical'
            : 'warning',
        proof: blamesEtcd || hangs ? 'indirect' : fault.sure ? 'confirmed' : 'unconfirmed',
        summary: `The ${nameOf(server)} ${fault.condition}${stillSent ? ', and the balancer still sends to it' : ''}.`,
        evidence: [
          `${server.url ?? server.id}: ${server.problem ?? ''}`,
          serving.length > 0 && `ready: ${list(serving)}`,
          situation.round.routes.some((it) => it.kubeconfig && it.subject === subject) &&
            'the kubeconfig names this server, so kubectl fails with it',
        ],
        next: blamesEtcd
          ? `Fix etcd first, and ${meanwhile}`
          : `${log}, and ${stillSent ? meanwhile : 'see that the load balancer has dropped it.'}`,
        ifExplained: { next: `Deal with the findings above this one, and ${meanwhile}` },
        dependsOn: hostsUnder(situation.window, server.subject),
      },
    ];
  });
};

export const apiServerSlow: Rule = (situation) =>
  situation.window.apiServers.flatMap((server): Detection[] => {
    const { id, subject, reads, state } = server;
    if (!reads || state === 'not-ready' || !isSlow(situation, server)) return [];
    const dependsOn = hostsUnder(situation.window, server.subject);
    const etcd = situation.health.outcomes.filter(
      (it) => it.part === 'etcd' && dependsOn.includes(it.subject),
    );
    const etcdIsQuick = etcd.length > 0 && etcd.every((it) => it.state === 'ok');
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
