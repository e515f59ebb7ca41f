import { duration, iso } from '../../core/format.ts';
import { median } from '../../core/numbers.ts';
import type { Value } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements, Rule } from '../../core/rule.ts';

type Source = Value<'backups'>[number];

export interface BackupFacts {
  where: string;
  /** Null if etcd has sent a snapshot since it started, at a time that was not seen. */
  at: string | null;
}

const hourMs = 3_600_000;
/** After this long, its files are more likely left over from a job that was replaced. */
const forgottenMs = 30 * 24 * hourMs;

/** The newest first. */
function sourcesOf({ evidence, topology }: Measurements): Source[] {
  const all = evidence.each('backups').flatMap(({ subject, value = [] }) => {
    const place = subject === 'cluster' ? '' : ` on ${labelOf(topology, subject)}`;
    return value.map((source) => ({ ...source, where: `${source.where}${place}` }));
  });
  return all.sort((a, b) => (b.times[0] ?? 0) - (a.times[0] ?? 0));
}

export function latestBackup(measurements: Measurements): BackupFacts | null {
  const [newest] = sourcesOf(measurements);
  if (!newest) return null;
  const [at] = newest.times;
  return { where: newest.where, at: at === undefined ? null : iso(at) };
}

/** The time after which the next one is overdue. Undefined unless they came on a schedule, as those by hand do not. */
function patienceMs({ times }: Source): number | undefined {
  // One run may write several files.
  const gaps = times.slice(1).flatMap((at, index) => {
    const gap = (times[index] ?? at) - at;
    return gap > 5 * 60_000 ? gap : [];
  });
  const usual = median(gaps) ?? 0;
  const regular = gaps.filter((gap) => Math.abs(gap - usual) <= usual * 0.2);
  if (regular.length < 3 || regular.length < gaps.length * 0.6) return undefined;
  // A daily job may rest over the weekend.
  return Math.max(3.5 * usual, 1.5 * Math.max(...gaps));
}

function hasStopped(source: Source, now: number, leastMs: number): boolean {
  const [last = now] = source.times;
  if (source.triedAt !== undefined && source.triedAt > last) {
    // Its latest run may still be at work. That of an hourly job always may, but the runs before it cannot.
    const failed = now - source.triedAt > hourMs || source.hourly === true;
    return failed && now - last > leastMs;
  }
  return now - last > Math.max(leastMs, patienceMs(source) ?? Infinity) && now - last < forgottenMs;
}

export const backupStopped: Rule = (situation) => {
  const { now, limits, topology } = situation;
  const leastMs = limits.backupLateHours * hourMs;
  const sources = sourcesOf(situation);
  const stopped = sources.find((source) => hasStopped(source, now, leastMs));
  const [last] = stopped?.times ?? [];
  // Another tool or master may have taken over.
  const replaced = sources.some(({ times: [at = now] }) => at > (last ?? 0) + leastMs);
  if (!stopped || last === undefined || replaced) return [];
  return [
    {
      id: 'etcd-backup-stopped',
      subject: topology.cluster,
      severity: 'warning',
      proof: 'no-effect',
      summary: `etcd's backups have stopped: the last one that can be seen is ${duration(now - last)} old.`,
      evidence: [
        `${stopped.where}: ${stopped.times.slice(0, 4).map(iso).join(', ')}`,
        stopped.triedAt !== undefined && `its run at ${iso(stopped.triedAt)} has not succeeded`,
      ],
      next: 'Take a snapshot now, then read the log of the job that made them.',
    },
  ];
};
