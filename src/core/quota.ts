import type { MemberFacts } from './facts.ts';
import { bytes, duration, percent } from './format.ts';
import { lowest } from './numbers.ts';
import type { Measurements } from './rule.ts';

export const defaultQuotaBytes = 2 ** 31;

/** The fullest member. With no quota known it is the default, unless the file has plainly outgrown that. */
export function quotaUse(
  members: Pick<MemberFacts, 'dbSizeBytes' | 'quotaBytes'>[],
): { share: number; phrase: string; assumed: boolean } | undefined {
  const shared = lowest(members.map(({ quotaBytes }) => quotaBytes));
  const uses = members.flatMap(({ dbSizeBytes, quotaBytes }) => {
    if (dbSizeBytes === null || (shared === null && dbSizeBytes > defaultQuotaBytes * 1.05)) return [];
    const quota = quotaBytes ?? shared ?? defaultQuotaBytes;
    const share = (dbSizeBytes / quota) * 100;
    const which = shared === null ? `the default quota of ${bytes(quota)}` : `the ${bytes(quota)} quota`;
    return [
      { share, phrase: `${bytes(dbSizeBytes)}, ${percent(share)} of ${which}`, assumed: shared === null },
    ];
  });
  return uses.sort((a, b) => b.share - a.share)[0];
}

/** From the API server's figures, when no member gives its size. An SQL datastore has no quota. */
function reportedUse({ evidence, window }: Measurements): ReturnType<typeof quotaUse> {
  const dbSizeBytes = evidence.value('datastore-size', 'cluster')?.bytes ?? null;
  const quotaBytes = evidence.value('datastore-quota', 'cluster')?.bytes ?? null;
  const known = window.members.some((member) => member.dbSizeBytes !== null);
  const use =
    known || evidence.each('datastore-sql')[0] ? undefined : quotaUse([{ dbSizeBytes, quotaBytes }]);
  // A quota that cannot be seen has often been raised, so only a file very close to the default is reported.
  return use?.assumed && use.share < 95 ? undefined : use;
}

/** Undefined unless the file is near the quota, or will be soon. `fast`: it will be there within the forecast. */
export function quotaRisk(
  measurements: Measurements,
): { severity: 'warning' | 'critical'; phrase: string; fast: boolean } | undefined {
  const { window, limits, now } = measurements;
  const fullest = quotaUse(window.members) ?? reportedUse(measurements);
  const { quotaReachedAt } = window.database;
  const leftMs = quotaReachedAt === null ? Infinity : Date.parse(quotaReachedAt) - now;
  const fast = leftMs <= limits.quotaForecastHours * 3_600_000;
  if (!fullest || (fullest.share < limits.quotaWarningPercent && !fast)) return undefined;
  const forecast = quotaReachedAt === null ? '' : `, and at this rate is full in ${duration(leftMs)}`;
  const severity = fullest.share >= limits.quotaCriticalPercent && !fullest.assumed ? 'critical' : 'warning';
  return { severity, phrase: fullest.phrase + forecast, fast };
}
