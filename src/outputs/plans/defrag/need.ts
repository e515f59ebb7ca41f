import type { MemberFacts } from '../../../core/facts.ts';
import { bytes, percent } from '../../../core/format.ts';
import type { Thresholds } from '../../../core/thresholds.ts';

// Who needs a defrag. This decides the steps and so the plan's ID, which has to come out the same in `plan`,
// `/plan` and `plan approve`. So it reads the sizes of the moment, never a peak that only `serve` has seen.

/** Near the quota, a file is worth a defrag from this free share. */
const nearQuotaFreePercent = 10;
/**
 * Once one member is due, the others are measured against it and not against the limits. Members are
 * alike, so at a limit they would drop in and out of the plan one by one with every few writes.
 */
const littleShareOfBest = 0.25;
/** A file above this share of the quota would raise NOSPACE again at once. */
export const fullShareOfQuota = 0.95;

interface Need {
  why: string;
  /** By member ID: why a voter gets no defrag. */
  leftOut: Map<string, string>;
}

function gain({ dbSizeBytes: size, dbSizeInUseBytes: inUse }: MemberFacts): number {
  return size === null || inUse === null ? 0 : Math.max(0, size - inUse);
}

function freePercent(member: MemberFacts): number {
  return member.dbSizeBytes ? (100 * gain(member)) / member.dbSizeBytes : 0;
}

function isNearQuota({ dbSizeBytes, quotaBytes }: MemberFacts, limits: Thresholds): boolean {
  return quotaBytes !== null && (dbSizeBytes ?? 0) >= (quotaBytes * limits.quotaWarningPercent) / 100;
}

function isDue(member: MemberFacts, limits: Thresholds): boolean {
  const free = freePercent(member);
  return (
    (free >= limits.fragmentedPercent && (member.dbSizeBytes ?? 0) >= limits.fragmentedMinBytes) ||
    (free >= nearQuotaFreePercent && isNearQuota(member, limits))
  );
}

function describe(member: MemberFacts, limits: Thresholds): string {
  const quota = isNearQuota(member, limits) ? `, near its quota of ${bytes(member.quotaBytes ?? 0)}` : '';
  const file = `${member.name}'s database file is ${bytes(member.dbSizeBytes ?? 0)}${quota}`;
  return `${file}, and ${bytes(gain(member))} of it (${percent(freePercent(member))}) is free space`;
}

export function needOf(voters: MemberFacts[], limits: Thresholds, all: boolean, noSpace: boolean): Need {
  const ranked = voters.filter((each) => each.dbSizeInUseBytes !== null).sort((a, b) => gain(b) - gain(a));
  const due = ranked.find((each) => isDue(each, limits));
  const best = due ?? ranked[0];
  const leftOut = new Map<string, string>();
  if (!best) return { why: 'The size of the database was not measured.', leftOut };
  const state = describe(best, limits);
  if (noSpace) {
    const why = `A NOSPACE alarm stands, so etcd refuses writes. ${state}; compaction may free more.`;
    return { why, leftOut };
  }

  for (const member of all ? [] : ranked) {
    if (due && (isDue(member, limits) || gain(member) >= gain(due) * littleShareOfBest)) continue;
    leftOut.set(member.id, `little to gain (${bytes(gain(member))}); --all includes it`);
  }
  if (due) return { why: `${state} that only a defrag gives back.`, leftOut };
  const rule = `${percent(limits.fragmentedPercent)} free in a file of ${bytes(limits.fragmentedMinBytes)}`;
  const verdict = all ? 'No member is due, but --all asks for every voter' : 'No member is due for a defrag';
  return { why: `${verdict}. ${state}; the limit is ${rule} or more.`, leftOut };
}
