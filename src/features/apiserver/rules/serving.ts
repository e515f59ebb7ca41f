import type { Outcome } from '../../../core/health.ts';
import { readsAreSlow, readsOutcome } from '../../../core/reads.ts';
import type { Detection, Measurements, Rule, Situation } from '../../../core/rule.ts';
import { list } from '../../../core/format.ts';
import type { ApiServerFacts } from '../../../core/facts.ts';
import { readsPhrase } from '../../../core/phrases.ts';

/** Its own host, and that of the etcd that it uses: its local member, or any if etcd is external. */
function hostsUnder({ window: { members } }: Situation, { subject, address }: ApiServerFacts): string[] {
  const local = members.filter((member) => member.address === address);
  return [subject, ...(local.length > 0 ? local : members).map((member) => member.subject)];
}

function isSlow({ round }: Measurements, { id, reads }: ApiServerFacts): boolean {
  return readsAreSlow(round.apiServers.find((server) => server.id === id)?.reads, reads);
}

export function apiServerOutcomes(measurements: Measurements): Outcome[] {
  return measurements.window.apiServers.flatMap((server): Outcome[] => {
    const { subject, state, reads } = server;
    const what = `the API server on ${subject}`;
    const timed = readsOutcome('apiserver', subject, what, reads, isSlow(measurements, server));
    if (state === 'up' || state === 'unknown') return timed;
    const detail = `${what} is ${state.replace('-', ' ')}`;
    return [{ part: 'apiserver', subject, state: 'failing', ms: null, detail }, ...timed];
  });
}

export const apiServerDown: Rule = (situation) => {
  const { apiServers, members } = situation.window;
  // With etcd silent too, it is as likely that planeprobe is the one cut off.
  const sighted = members.some(({ state }) => state !== 'unknown');
  const serving = apiServers.filter(({ state }) => state === 'up').map(({ subject }) => subject);
  return apiServers.flatMap((server): Detection[] => {
    const reason = situation.evidence.latest('apiserver-ready', server.id)?.missing?.reason;
    // If only the kubeconfig's address answers, a firewall admits just the load balancer.
    const unanswered =
      sighted && situation.evidence.latest('apiserver-pod', server.id)?.missing?.reason === reason;
    const silent =
      (reason === 'timeout' || reason === 'unreachable') &&
      !server.reads &&
      (serving.length > 0 || unanswered);
    if (server.state === 'up' || (server.state === 'unknown' && !silent)) return [];
    const blamesEtcd = server.state === 'not-ready' && Boolean(server.problem?.includes('etcd'));
    const etcdFirst = `Fix etcd first, and meanwhile take ${server.subject} out of the load balancer.`;
    const condition = {
      down: 'is down',
      'not-ready': 'is not ready',
      unknown: `does not answer${serving.length > 0 ? ', while others do' : ''}`,
    }[server.state];
    return [
      {
        id: 'apiserver-down',
        subject: server.subject,
        severity:
          serving.length === 0 && (unanswered || apiServers.every(({ state }) => state !== 'unknown'))
            ? 'critical'
            : 'warning',
        proof: blamesEtcd ? 'indirect' : silent ? 'unconfirmed' : 'confirmed',
        summary: `The API server on ${server.subject} ${condition}.`,
        evidence: [
          `${server.url ?? server.id}: ${server.problem ?? ''}`,
          ...(serving.length > 0 ? [`ready: ${list(serving)}`] : []),
        ],
        next: blamesEtcd
          ? etcdFirst
          : `Read its log on ${server.subject} (\`crictl logs\`), and see that the load balancer has dropped it.`,
        ifExplained: { next: etcdFirst },
        dependsOn: hostsUnder(situation, server),
      },
    ];
  });
};

export const apiServerSlow: Rule = (situation) =>
  situation.window.apiServers.flatMap((server): Detection[] => {
    const { id, subject, reads, state } = server;
    if (!reads || state === 'not-ready' || !isSlow(situation, server)) return [];
    const dependsOn = hostsUnder(situation, server);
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
