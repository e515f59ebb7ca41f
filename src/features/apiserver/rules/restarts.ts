import { restartsAmong } from '../../../core/counters.ts';
import type { ApiServerFacts } from '../../../core/facts.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { timestamp } from '../../../core/words.ts';
import { duration, plural } from '../../../core/format.ts';

/** An OOM kill this recent still explains what clients see. */
export const aftermathMs = 5 * 60_000;
const freshMs = 2 * aftermathMs;

/** A run that ends within this time has not served. */
const startMs = 30_000;
/** An upgrade starts it twice, and new certificates or a reboot in the same hour once more each. */
const tooManyStarts = { inAnHour: 5, inMinutes: 3 };
/** SIGTERM that it obeyed, and a reboot. */
const plannedEnds = [0, 255];
/** SIGKILL and SIGTERM. A failed liveness probe ends it so too. */
const kills = [137, 143];

function startsSeen({ evidence }: Situation, { id, address }: ApiServerFacts, withinMs: number): number {
  return Math.max(
    restartsAmong(evidence.recent('apiserver-started', id, withinMs)),
    restartsAmong(evidence.recent('apiserver-process', address ?? '', withinMs)),
  );
}

function startsTooOften(situation: Situation, server: ApiServerFacts, ageMs: number): boolean {
  const recentMs = situation.limits.restartRecentMinutes * 60_000;
  if (startsSeen(situation, server, recentMs) >= tooManyStarts.inAnHour) return true;
  return ageMs < aftermathMs && startsSeen(situation, server, aftermathMs) >= tooManyStarts.inMinutes;
}

function endedBadly({ evidence, limits }: Situation, server: ApiServerFacts, ageMs: number): boolean {
  const { lastExitCode = null, lastRunMs = null } = evidence.value('apiserver-pod', server.id) ?? {};
  if (lastExitCode !== null && plannedEnds.includes(lastExitCode)) return false;
  // In an upgrade or after a reboot, a first start often finds its port taken or etcd not ready.
  const failedToStart = lastRunMs !== null && lastRunMs < Math.min(startMs, ageMs);
  if (failedToStart && server.state === 'up') return false;
  const crashed = lastExitCode !== null && !kills.includes(lastExitCode);
  const ranBriefly = (lastRunMs ?? 0) < limits.restartRecentMinutes * 60_000;
  return (crashed && ageMs < freshMs) || (restartedAgain(server) && ranBriefly);
}

function restartedAgain({ restartsTotal }: ApiServerFacts): boolean {
  return (restartsTotal ?? 0) > 1;
}

/** A single restart is most often an upgrade or a reboot, and the count covers the pod's whole life. */
function isWorrying(situation: Situation, server: ApiServerFacts, ageMs: number): boolean {
  // Users paste output because something is wrong.
  if (situation.past) return ageMs < freshMs || restartedAgain(server);
  return endedBadly(situation, server, ageMs);
}

function evidenceOf({ evidence }: Situation, server: ApiServerFacts): Detection['evidence'] {
  const { id, restartsTotal, lastRestartReason } = server;
  if (restartsTotal === null) return ['judged by the start time of its process, as no pod was found'];
  const exitCode = evidence.value('apiserver-pod', id)?.lastExitCode;
  const exit = typeof exitCode === 'number' ? `, exit code ${exitCode}` : '';
  return [
    `${plural(restartsTotal, 'restart')} since the pod was created${evidence.cite('apiserver-pod', id)}`,
    lastRestartReason && `last ended with ${lastRestartReason}${exit}`,
    exitCode === 137 &&
      lastRestartReason !== 'OOMKilled' &&
      'exit code 137 is also what a failed liveness probe gives',
  ];
}

type Verdict = Omit<Detection, 'subject' | 'evidence'>;

function oomKill({ subject }: ApiServerFacts, began: number | null, ageMs: number, recent: boolean): Verdict {
  const kill = { id: 'apiserver-oom-killed', severity: 'warning', size: began ?? 0, began } as const;
  const proof = ageMs < aftermathMs ? 'confirmed' : 'indirect';
  if (recent) {
    const summary = `The API server on ${subject} was OOM-killed ${duration(ageMs)} ago.`;
    const next =
      'Look for large LISTs just before the kill, then raise its memory limit or the memory of the host.';
    return { ...kill, proof, summary, next };
  }
  const time = began ? ` at ${timestamp(began)}` : '';
  return {
    ...kill,
    ...(ageMs > 24 * 3_600_000 ? { severity: 'info', proof: 'no-effect' } : { proof }),
    summary: `The API server on ${subject} was last OOM-killed${time}.`,
    next: "If that is when the trouble was, add etcd's log of the same minutes and `free` from that host.",
  };
}

function restart(situation: Situation, server: ApiServerFacts, ageMs: number): Verdict {
  const id = 'apiserver-restarting';
  const next = 'Read the end of its previous log (`kubectl logs --previous`) and the events of its pod.';
  if (!situation.past && startsTooOften(situation, server, ageMs)) {
    const summary = `The API server on ${server.subject} keeps restarting: it last started ${duration(ageMs)} ago.`;
    return { id, severity: 'warning', proof: 'confirmed', summary, next };
  }
  const worrying = isWorrying(situation, server, ageMs);
  return {
    id,
    severity: worrying ? 'warning' : 'info',
    proof: worrying ? 'indirect' : 'no-effect',
    summary: `The API server on ${server.subject} restarted ${duration(ageMs)} ago.`,
    next,
  };
}

export const apiServerRestarts: Rule = (situation) =>
  situation.window.apiServers.flatMap((server): Detection[] => {
    const began = server.lastRestartAt === null ? null : Date.parse(server.lastRestartAt);
    const ageMs = situation.now - (began ?? NaN);
    const recent = ageMs < situation.limits.restartRecentMinutes * 60_000;
    // A paste does not say when it was taken, so an OOM kill that is not within the hour may still be the incident.
    const wasKilled = server.lastRestartReason === 'OOMKilled' && (recent || situation.past);
    if (!wasKilled && !recent) return [];
    const verdict = wasKilled ? oomKill(server, began, ageMs, recent) : restart(situation, server, ageMs);
    return [{ ...verdict, subject: server.subject, evidence: evidenceOf(situation, server) }];
  });
