import { loggedWarnings } from '../../../core/etcd-warnings.ts';
import type { Facts, MemberFacts } from '../../../core/facts.ts';
import { bytes, cited, number, percent, plural } from '../../../core/format.ts';
import { highest } from '../../../core/numbers.ts';
import { quotaRisk, quotaUse } from '../../../core/quota.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { compactionIsOff } from '../measure/database.ts';
import { lastSign, wholeLogOf } from '../measure/whole-log.ts';

/** The free share of the file, at the top of the sawtooth. */
export function fragmentedPercent({ dbSizeBytes, dbSizeInUsePeakBytes }: MemberFacts): number | null {
  return dbSizeBytes && dbSizeInUsePeakBytes !== null ? (1 - dbSizeInUsePeakBytes / dbSizeBytes) * 100 : null;
}

function sizePhrase({ name, dbSizeBytes, dbSizeInUseBytes }: MemberFacts): string | undefined {
  if (dbSizeBytes === null) return undefined;
  const inUse = dbSizeInUseBytes === null ? '' : `, ${bytes(dbSizeInUseBytes)} in use`;
  return `${name}: ${bytes(dbSizeBytes)}${inUse}`;
}

function contentsPhrase({ database }: Facts): string | false {
  const top = database.objects.slice(0, 4).map(({ resource, count }) => `${number(count)} ${resource}`);
  return top.length > 0 && `most objects: ${top.join(', ')}`;
}

function growthPhrase({ database }: Facts): string | false {
  const growth = database.growthBytesPerHour ?? 0;
  return growth > 0 && `what is in use grows by ${bytes(growth)} an hour`;
}

function refusalsPhrase({ count, cite }: { count: number; cite: string | null | undefined }): string {
  return cited(`${plural(count, 'log line')} of an exceeded quota`, cite);
}

export function alarmsWereRead({ window, evidence }: Situation): boolean {
  return window.members.some(({ id }) => {
    const status = evidence.value('etcd-status', id);
    return status && !status.alarmsUnread;
  });
}

export const alarm: Rule = (situation) => {
  const { window, topology, evidence } = situation;
  const standing = (summary: string, source: string): Detection => ({
    id: 'etcd-alarm',
    subject: topology.cluster,
    severity: 'critical',
    proof: 'confirmed',
    summary,
    evidence: [source, ...window.members.map(sizePhrase), contentsPhrase(window)],
    next: 'Run `planeprobe plan`: it compacts, defragments and disarms, or says that this will not be enough.',
  });
  const alarmed = window.members.find((member) => member.alarms.length > 0);
  if (alarmed) {
    const alarms = [...new Set(window.members.flatMap((member) => member.alarms))];
    const source = `alarms: ${alarms.join(', ')}${evidence.cite('etcd-status', alarmed.id)}`;
    if (!alarms.includes('CORRUPT'))
      return [standing(`etcd has raised a ${alarms.join(' and ')} alarm and refuses writes.`, source)];
    const next =
      'Do not defragment or disarm. Find the member that differs, and replace it or restore from a snapshot.';
    return [{ ...standing("etcd has raised a CORRUPT alarm: the members' data differs.", source), next }];
  }

  const refusals = loggedWarnings(situation, window.members, 'quotaExceeded');
  const last = window.members
    .flatMap(({ id }) => lastSign(wholeLogOf(evidence, id), 'quotaExceeded') ?? [])
    .sort((a, b) => (a.lastAt ?? 0) - (b.lastAt ?? 0))
    .at(-1);
  // The log decides only where no status was read.
  if (refusals.count > 0 && !last?.recovered && !alarmsWereRead(situation)) {
    const advice =
      'From 3.6 etcd does not log a disarm: add `etcdctl endpoint status` to see whether the alarm still stands.';
    return [standing(`etcd raised a NOSPACE alarm and refused writes. ${advice}`, refusalsPhrase(refusals))];
  }
  if (!situation.past || !last) return [];
  const ending = last.recovered ? 'the alarm was then disarmed' : 'its status shows no alarm';
  return [
    {
      id: 'etcd-alarm',
      subject: topology.cluster,
      severity: 'warning',
      proof: 'no-effect',
      summary: `etcd had exceeded its quota and refused writes; ${ending}.`,
      evidence: [refusalsPhrase(last)],
      next: 'Find out what filled the database, or it will fill again.',
    },
  ];
};

function quotaAdvice(members: MemberFacts[]): string {
  if (!quotaUse(members))
    return 'Run `sudo planeprobe plan` on a master, to learn whether a defrag would help.';
  if (members.some((member) => (fragmentedPercent(member) ?? 0) >= 20))
    return 'Run `planeprobe plan` to get the free pages back.';
  return 'Delete what fills it, or raise --quota-backend-bytes.';
}

export const quotaNear: Rule = (situation) => {
  const { window, topology } = situation;
  const risk = quotaRisk(situation);
  if (!risk) return [];
  return [
    {
      id: 'etcd-quota-near',
      subject: topology.cluster,
      severity: risk.severity,
      proof: 'no-effect',
      summary: `etcd's database is ${risk.phrase}.`,
      evidence: [
        ...window.members.map(sizePhrase),
        !quotaUse(window.members) && 'the size is as the API servers report it, and includes free pages',
        growthPhrase(window),
        contentsPhrase(window),
      ],
      next: `${quotaAdvice(window.members)} At the quota, etcd refuses all writes.`,
      ifExplained: { next: 'Take the steps for the alarm.' },
    },
  ];
};

export const fragmented: Rule = ({ window, limits, evidence }) =>
  window.members.flatMap((member) => {
    const free = fragmentedPercent(member) ?? 0;
    if (free < limits.fragmentedPercent || (member.dbSizeBytes ?? 0) < limits.fragmentedMinBytes) return [];
    const source = evidence.cite('etcd-status', member.id) || evidence.cite('etcd-metrics', member.id);
    return {
      id: 'etcd-fragmented',
      subject: member.subject,
      severity: 'info',
      proof: 'no-effect',
      summary: `${percent(free)} of the database file on ${member.subject} is free pages, which is worth a planned defrag.`,
      evidence: [sizePhrase(member)?.concat(source), 'fragmentation alone does not slow etcd down'],
      next: `${window.database.compacting ? 'Run' : 'Check that compaction runs, then run'} \`planeprobe plan\` for a quiet hour.`,
    };
  });

function revisionPhrase({ name, revision, compactRevision }: MemberFacts): string | undefined {
  if (compactRevision === null) return undefined;
  const compacted = compactRevision > 0 ? `compacted to ${number(compactRevision)}` : 'never compacted';
  return `${name}: revision ${number(revision ?? 0)}, ${compacted}`;
}

export const notCompacting: Rule = (situation) => {
  const { window, topology, limits, now } = situation;
  if (window.database.compacting !== false) return [];
  const isOff = compactionIsOff(situation);
  // An API server first compacts ten minutes after it starts, so a round of restarts is a pause.
  const justStarted = window.apiServers.map(
    ({ startedAt }) => now - Date.parse(startedAt ?? '') < limits.compactionMinutes * 60_000,
  );
  if (!isOff && justStarted.length > 0 && justStarted.every(Boolean)) return [];
  // The file's size says nothing here: free pages are filled before it grows.
  const inUse = highest(window.members.map(({ dbSizeInUseBytes }) => dbSizeInUseBytes));
  const size = inUse ? ` ${bytes(inUse)} of the database are in use.` : '';
  const state = isOff
    ? "etcd's compaction is turned off"
    : `etcd has not been compacted for over ${plural(limits.compactionMinutes, 'minute')}`;
  return [
    {
      id: 'etcd-not-compacting',
      subject: topology.cluster,
      severity: 'warning',
      // Near the quota it is what to fix first: a defrag frees nothing until it is.
      proof: quotaRisk(situation) ? 'confirmed' : 'no-effect',
      summary: `${state}, so every old revision stays.${size}`,
      evidence: [
        isOff && 'every API server runs with --etcd-compaction-interval=0',
        ...window.members.map(revisionPhrase),
        growthPhrase(window),
      ],
      next: isOff
        ? 'Remove --etcd-compaction-interval=0 from the API servers, one at a time.'
        : "Check that the API servers' --etcd-compaction-interval is not 0, or set etcd's --auto-compaction-retention.",
    },
  ];
};
