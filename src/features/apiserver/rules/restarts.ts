import type { Detection, Rule } from '../../../core/rule.ts';
import { timestamp } from '../../../core/words.ts';
import { duration, plural } from '../../../core/format.ts';

/** An OOM kill this recent still explains what clients see. */
const aftermathMs = 5 * 60_000;

export const apiServerRestarts: Rule = ({ window, evidence, limits, now, past }) =>
  window.apiServers.flatMap((server): Detection[] => {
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
    // One restart that it got over is most often an upgrade or a reboot.
    const worrying = (restartsTotal ?? 0) > 1 || ageMs < 2 * aftermathMs;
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
