import { restarted, steps } from '../../../core/counters.ts';
import type { ApiServerFacts } from '../../../core/facts.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { timestamp } from '../../../core/words.ts';
import { duration, plural } from '../../../core/format.ts';

/** An OOM kill this recent still explains what clients see. */
const aftermathMs = 5 * 60_000;

/** SIGKILL, SIGTERM and a reboot: it was ended from outside, as in any planned restart. */
const stoppedFromOutside = [0, 137, 143, 255];

/** One restart that it got over is most often an upgrade or a reboot, and the count covers the pod's whole life. */
function isWorrying({ evidence, limits, past }: Situation, server: ApiServerFacts, ageMs: number): boolean {
  const { id, address, restartsTotal } = server;
  const fresh = ageMs < 2 * aftermathMs;
  const again = (restartsTotal ?? 0) > 1;
  // A paste is from the time of some trouble.
  if (past) return fresh || again;
  const recentMs = limits.restartRecentMinutes * 60_000;
  const starts = [
    evidence.recent('apiserver-started', id, recentMs),
    evidence.recent('apiserver-process', address ?? '', recentMs),
  ].map((all) => {
    // Sorted, since servers behind one address may answer in turn.
    const runs = all.map(({ value }) => value).sort((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0));
    return steps(runs).filter(([a, b]) => restarted(a, b)).length;
  });
  if (Math.max(...starts) >= 3) return true;
  const { lastExitCode = null, lastRunMs } = evidence.value('apiserver-pod', id) ?? {};
  if (lastExitCode === 0) return false;
  const crashed = lastExitCode !== null && !stoppedFromOutside.includes(lastExitCode);
  return (crashed && fresh) || (again && (lastRunMs ?? 0) < recentMs);
}

export const apiServerRestarts: Rule = (situation) =>
  situation.window.apiServers.flatMap((server): Detection[] => {
    const { evidence, limits, now, past } = situation;
    const { id, subject, restartsTotal, lastRestartAt, lastRestartReason } = server;
    const began = lastRestartAt === null ? null : Date.parse(lastRestartAt);
    const ageMs = now - (began ?? NaN);
    const recent = ageMs < limits.restartRecentMinutes * 60_000;
    const exitCode = evidence.value('apiserver-pod', id)?.lastExitCode;
    const lines = [
      restartsTotal === null
        ? 'judged by the start time of its process, as no pod was found'
        : `${plural(restartsTotal, 'restart')} since the pod was created${evidence.cite('apiserver-pod', id)}`,
      lastRestartReason &&
        `last ended with ${lastRestartReason}${typeof exitCode === 'number' ? `, exit code ${exitCode}` : ''}`,
    ];
    // A paste does not say when it was taken, so an OOM kill that is not within the hour may still be the incident.
    if (lastRestartReason === 'OOMKilled' && (recent || past)) {
      const isHistory = ageMs > 24 * 3_600_000;
      return [
        {
          id: 'apiserver-oom-killed',
          subject,
          severity: isHistory ? 'info' : 'warning',
          proof: ageMs < aftermathMs ? 'confirmed' : isHistory ? 'no-effect' : 'indirect',
          summary: `The API server on ${subject} was ${recent ? `OOM-killed ${duration(ageMs)} ago` : `last OOM-killed${began ? ` at ${timestamp(began)}` : ''}`}.`,
          evidence: lines,
          next: recent
            ? 'Look for large LISTs just before the kill, then raise its memory limit or the memory of the host.'
            : "If that is when the trouble was, add etcd's log of the same minutes and `free` from that host.",
          size: began ?? 0,
          began,
        },
      ];
    }
    if (!recent) return [];
    const worrying = isWorrying(situation, server, ageMs);
    return [
      {
        id: 'apiserver-restarting',
        subject,
        severity: worrying ? 'warning' : 'info',
        proof: worrying ? 'indirect' : 'no-effect',
        summary: `The API server on ${subject} restarted ${duration(ageMs)} ago.`,
        evidence: [...lines, exitCode === 137 && 'exit code 137 is also what a failed liveness probe gives'],
        next: 'Read the end of its previous log (`kubectl logs --previous`) and the events of its pod.',
      },
    ];
  });
