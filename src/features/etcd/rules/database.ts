import type { Facts, MemberFacts } from '../../../core/facts.ts';
import { bytes, cited, number, percent, plural } from '../../../core/format.ts';
import { sum } from '../../../core/numbers.ts';
import { quotaRisk, quotaUse } from '../../../core/quota.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import type { Sign } from '../../../core/log-signs.ts';
import { compactionIsOff } from '../measure/database.ts';
import { lastSign, wholeLogOf } from '../measure/whole-log.ts';

/** The free share of the file, at the top of the sawtooth. */
export function fragmentedPercent({ dbSizeBytes, dbSizeInUsePeakBytes }: MemberFacts): number | null {
  return dbSizeBytes && dbSizeInUsePeakBytes !== null ? (1 - dbSizeInUsePeakBytes / dbSizeBytes) * 100 : null;
}

function isFragmented(member: MemberFacts, limits: Thresholds): boolean {
  return (
    (fragmentedPercent(member) ?? 0) >= limits.fragmentedPercent &&
    (member.dbSizeBytes ?? 0) >= limits.fragmentedMinBytes
  );
}

function sizePhrase({ name, dbSizeBytes, dbSizeInUseBytes }: MemberFacts): string[] {
  if (dbSizeBytes === null) return [];
  return [
    `${name}: ${bytes(dbSizeBytes)}${dbSizeInUseBytes === null ? '' : `, ${bytes(dbSizeInUseBytes)} in use`}`,
  ];
}

function contents({ database }: Facts): string[] {
  const top = database.objects.slice(0, 4).map(({ resource, count }) => `${number(count)} ${resource}`);
  return top.length > 0 ? [`most objects: ${top.join(', ')}`] : [];
}

function lastRefusal({ evidence, topology }: Situation): Sign | undefined {
  const signs = topology.members.flatMap(
    ({ id }) => lastSign(wholeLogOf(evidence, id), 'quotaExceeded') ?? [],
  );
  return signs.sort((a, b) => (a.lastAt ?? 0) - (b.lastAt ?? 0)).at(-1);
}

/** An alarm that no longer stands: it was disarmed, or a status shows none. */
function pastAlarm(situation: Situation): Detection[] {
  const { topology } = situation;
  const seen = lastRefusal(situation);
  if (!seen) return [];
  return [
    {
      id: 'etcd-alarm',
      subject: topology.cluster,
      severity: 'warning',
      proof: 'no-effect',
      summary: `etcd had exceeded its quota and refused writes; ${seen.recovered ? 'the alarm was then disarmed' : 'its status shows no alarm'}.`,
      evidence: [cited(`${plural(seen.count, 'log line')} of an exceeded quota`, seen.cite)],
      next: 'Find out what filled the database, or it will fill again.',
    },
  ];
}

export function alarmsWereRead({ window, evidence }: Situation): boolean {
  return window.members.some(({ id }) => {
    const status = evidence.value('etcd-status', id);
    return status && !status.alarmsUnread;
  });
}

export const alarm: Rule = (situation) => {
  const { window, topology, evidence, windowMs } = situation;
  const alarms = new Set(window.members.flatMap((member) => member.alarms));
  // A status is the better witness; the log speaks only where there is none.
  const logs = alarmsWereRead(situation)
    ? []
    : window.members.flatMap(({ id }) => evidence.recent('etcd-log', id, windowMs));
  const refusals = logs.map(({ value }) => value.quotaExceeded).filter(({ count }) => count > 0);
  if (refusals.length > 0 && !lastRefusal(situation)?.recovered) alarms.add('NOSPACE');
  if (alarms.size === 0) return situation.past ? pastAlarm(situation) : [];
  const corrupt = alarms.has('CORRUPT');
  const witness = window.members.find((member) => member.alarms.length > 0);
  return [
    {
      id: 'etcd-alarm',
      subject: topology.cluster,
      severity: 'critical',
      proof: 'confirmed',
      summary: corrupt
        ? "etcd has raised a CORRUPT alarm: the members' data differs."
        : witness
          ? `etcd has raised a ${[...alarms].join(' and ')} alarm and refuses writes.`
          : 'etcd raised a NOSPACE alarm and refused writes. From 3.6 etcd does not log a disarm: add `etcdctl endpoint status` to see whether the alarm still stands.',
      evidence: [
        witness
          ? `alarms: ${[...alarms].join(', ')}${situation.evidence.cite('etcd-status', witness.id)}`
          : cited(
              `${plural(sum(refusals.map(({ count }) => count)), 'log line')} of an exceeded quota`,
              refusals[0]?.cite,
            ),
        ...window.members.flatMap(sizePhrase),
        ...contents(window),
      ],
      next: corrupt
        ? 'Do not defragment or disarm. Find the member that differs, and replace it or restore from a snapshot.'
        : 'Run `planeprobe plan`: it compacts, defragments and disarms, or says that this will not be enough.',
    },
  ];
};

export const quotaNear: Rule = (situation) => {
  const { window, topology } = situation;
  const risk = quotaRisk(situation);
  const { growthBytesPerHour } = window.database;
  if (!risk) return [];
  return [
    {
      id: 'etcd-quota-near',
      subject: topology.cluster,
      severity: risk.severity,
      proof: 'no-effect',
      summary: `etcd's database is ${risk.phrase}.`,
      evidence: [
        ...window.members.flatMap(sizePhrase),
        !quotaUse(window.members) && 'the size is as the API servers report it, and includes free pages',
        ...(growthBytesPerHour && growthBytesPerHour > 0
          ? [`what is in use grows by ${bytes(growthBytesPerHour)} an hour`]
          : []),
        ...contents(window),
      ],
      next: !quotaUse(window.members)
        ? 'Run `sudo planeprobe plan` on a master, to learn whether a defrag would help. At the quota, etcd refuses all writes.'
        : window.members.some((member) => (fragmentedPercent(member) ?? 0) >= 20)
          ? 'Run `planeprobe plan` to get the free pages back. At the quota, etcd refuses all writes.'
          : 'Delete what fills it, or raise --quota-backend-bytes. At the quota, etcd refuses all writes.',
      ifExplained: { next: 'Take the steps for the alarm.' },
    },
  ];
};

export const fragmented: Rule = (situation) => {
  const { window, limits } = situation;
  return window.members
    .filter((member) => isFragmented(member, limits))
    .map((member) => ({
      id: 'etcd-fragmented',
      subject: member.subject,
      severity: 'info',
      proof: 'no-effect',
      summary: `${percent(fragmentedPercent(member) ?? 0)} of the database file on ${member.subject} is free pages, which is worth a planned defrag.`,
      evidence: [
        ...sizePhrase(member).map(
          (line) =>
            line +
            (situation.evidence.cite('etcd-status', member.id) ||
              situation.evidence.cite('etcd-metrics', member.id)),
        ),
        'fragmentation alone does not slow etcd down',
      ],
      next: `${window.database.compacting ? 'Run' : 'Check that compaction runs, then run'} \`planeprobe plan\` for a quiet hour.`,
    }));
};

export const notCompacting: Rule = (situation) => {
  const { window, topology, limits, now } = situation;
  const { compacting, growthBytesPerHour } = window.database;
  if (compacting !== false) return [];
  const off = compactionIsOff(situation);
  // An API server first compacts ten minutes after it starts, so a round of restarts is a pause.
  const justStarted = window.apiServers.map(
    ({ startedAt }) => now - Date.parse(startedAt ?? '') < limits.compactionMinutes * 60_000,
  );
  if (!off && justStarted.length > 0 && justStarted.every(Boolean)) return [];
  // The file's size says nothing here: free pages are filled before it grows.
  const inUse = Math.max(0, ...window.members.map(({ dbSizeInUseBytes }) => dbSizeInUseBytes ?? 0));
  const state = off
    ? "etcd's compaction is turned off"
    : `etcd has not been compacted for over ${plural(limits.compactionMinutes, 'minute')}`;
  return [
    {
      id: 'etcd-not-compacting',
      subject: topology.cluster,
      severity: 'warning',
      // Near the quota it is what to fix first: a defrag frees nothing until it is.
      proof: quotaNear(situation).length > 0 ? 'confirmed' : 'no-effect',
      summary: `${state}, so every old revision stays.${inUse > 0 ? ` ${bytes(inUse)} of the database are in use.` : ''}`,
      evidence: [
        off && 'every API server runs with --etcd-compaction-interval=0',
        ...window.members.map(({ name, revision, compactRevision }) => {
          const compacted =
            (compactRevision ?? 0) > 0 ? `compacted to ${number(compactRevision ?? 0)}` : 'never compacted';
          return compactRevision !== null && `${name}: revision ${number(revision ?? 0)}, ${compacted}`;
        }),
        (growthBytesPerHour ?? 0) > 0 && `what is in use grows by ${bytes(growthBytesPerHour ?? 0)} an hour`,
      ],
      next: off
        ? 'Remove --etcd-compaction-interval=0 from the API servers, one at a time.'
        : "Check that the API servers' --etcd-compaction-interval is not 0, or set etcd's --auto-compaction-retention.",
    },
  ];
};
