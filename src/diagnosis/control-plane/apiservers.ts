import { duration, list, plural } from '../../text/format.ts';
import type { ApiServerFacts } from '../facts.ts';
import { readsAreSlow } from '../pace.ts';
import { cite, readsPhrase } from '../phrases.ts';
import type { Draft, Rule, Situation } from '../rule.ts';

/** An OOM kill this recent still explains what clients see. */
const aftermathMs = 5 * 60_000;

/** Whether the etcd that this server uses is in trouble: its local member, or any if etcd is external. */
function etcdIsUnwell(
  { window }: Situation,
  { address }: ApiServerFacts,
  earlier: readonly Draft[],
): boolean {
  const local = window.members.filter((member) => member.address === address);
  const subjects = (local.length > 0 ? local : window.members).map(({ subject }) => subject);
  return earlier.some(
    ({ id, subject, severity }) =>
      id === 'etcd-no-quorum' ||
      id === 'etcd-alarm' ||
      (id.startsWith('etcd-') && severity !== 'info' && subjects.includes(subject)),
  );
}

export const apiServerDown: Rule = {
  area: 'control-plane',
  ids: ['apiserver-down'],
  run(situation, earlier) {
    const { apiServers, members } = situation.window;
    // With etcd silent too, it is as likely that planeprobe is the one cut off.
    const sighted = members.some(({ state }) => state !== 'unknown');
    const serving = apiServers.filter(({ state }) => state === 'up').map(({ subject }) => subject);
    return apiServers.flatMap((server): Draft[] => {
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
      const secondary = blamesEtcd || etcdIsUnwell(situation, server, earlier);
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
          role: secondary ? 'symptom' : silent ? 'suspected' : 'cause',
          summary: `The API server on ${server.subject} ${condition}.`,
          evidence: [
            `${server.url ?? server.id}: ${server.problem ?? ''}`,
            ...(serving.length > 0 ? [`ready: ${list(serving)}`] : []),
          ],
          next: secondary
            ? `Mend etcd first, and meanwhile take ${server.subject} out of the load balancer.`
            : `Read its log on ${server.subject} (\`crictl logs\`), and see that the load balancer has dropped it.`,
          suspects: ['apiserver'],
          weight: secondary ? 85 : 68,
        },
      ];
    });
  },
};

export const apiServerSlow: Rule = {
  area: 'control-plane',
  ids: ['apiserver-slow'],
  run(situation, earlier) {
    const { round, window, evidence } = situation;
    const explained = earlier.some(({ role }) => role === 'cause' || role === 'suspected');
    return window.apiServers.flatMap((server, index): Draft[] => {
      const { reads, state } = server;
      if (!reads || state === 'not-ready' || !readsAreSlow(round.apiServers[index]?.reads, reads)) return [];
      const etcdIsQuick = window.quorum.held === true && !etcdIsUnwell(situation, server, earlier);
      const error = evidence.value('apiserver-reads', server.id)?.error;
      return [
        {
          id: 'apiserver-slow',
          subject: server.subject,
          severity: 'warning',
          role: etcdIsQuick && !explained ? 'suspected' : 'symptom',
          summary: `Small reads through the API server on ${server.subject} are slow${etcdIsQuick ? ', although etcd is quick' : ''}.`,
          evidence: [readsPhrase(reads), ...(error ? [error] : [])],
          next:
            etcdIsQuick && !explained
              ? 'Look at its priority and fairness queues, its authentication webhooks and its CPU.'
              : 'Deal with the findings above this one; the API server waits for etcd and for its host.',
          suspects: ['apiserver'],
          weight: 55,
        },
      ];
    });
  },
};

export const apiServerRestarts: Rule = {
  area: 'control-plane',
  ids: ['apiserver-restarting', 'apiserver-oom-killed'],
  run(situation, earlier) {
    const { window, limits, now } = situation;
    return window.apiServers.flatMap((server): Draft[] => {
      const { subject, restartsTotal, lastRestartAt, lastRestartReason } = server;
      const ageMs = now - Date.parse(lastRestartAt ?? '');
      if (!(ageMs < limits.restartRecentMinutes * 60_000)) return [];
      const exitCode = situation.evidence.value('apiserver-pod', server.id)?.lastExitCode;
      const short = earlier.some((found) => found.id === 'master-memory-low' && found.subject === subject);
      const evidence = [
        restartsTotal === null
          ? 'judged by the start time of its process, as no pod was found'
          : `${plural(restartsTotal, 'restart')} since the pod was created${cite(situation, 'apiserver-pod', server.id)}`,
        lastRestartReason &&
          `last ended with ${lastRestartReason}${typeof exitCode === 'number' ? `, exit code ${exitCode}` : ''}`,
        short && 'the same host is short of memory',
      ].filter((line) => typeof line === 'string');
      if (lastRestartReason === 'OOMKilled') {
        return [
          {
            id: 'apiserver-oom-killed',
            subject,
            severity: 'warning',
            role: ageMs < aftermathMs && !short ? 'cause' : 'symptom',
            summary: `The API server on ${subject} was OOM-killed ${duration(ageMs)} ago.`,
            evidence,
            next: 'Look for large LISTs just before the kill, then raise its memory limit or the memory of the host.',
            suspects: ['memory', 'apiserver'],
            // The latest kill first.
            weight: 88 - Math.min(1, ageMs / aftermathMs),
          },
        ];
      }
      // One restart that it got over is most often an upgrade or a reboot.
      const worrying = (restartsTotal ?? 0) > 1 || ageMs < 2 * aftermathMs;
      return [
        {
          id: 'apiserver-restarting',
          subject,
          severity: worrying ? 'warning' : 'info',
          role: worrying ? 'symptom' : 'incidental',
          summary: `The API server on ${subject} restarted ${duration(ageMs)} ago.`,
          evidence:
            exitCode === 137
              ? [...evidence, 'exit code 137 is also what a failed liveness probe gives']
              : evidence,
          next: 'Read the end of its previous log (`kubectl logs --previous`) and the events of its pod.',
          weight: 50,
        },
      ];
    });
  },
};
