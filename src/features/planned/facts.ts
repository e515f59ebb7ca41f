import { iso } from '../../core/format.ts';
import type { Master } from '../../core/masters.ts';
import type { Value } from '../../core/observation.ts';
import type { Measurements } from '../../core/rule.ts';
import { latestBackup } from './backups.ts';
import type { BackupFacts } from './backups.ts';

export interface PlannedMaster {
  name: string;
  address: string;
  cordonedSince: string | null;
  /** Null without access to its host. */
  boot: Value<'master-boot'> | null;
  /** Why its host could not be inspected, although there is access to it. */
  bootFailure: string | null;
}

/** What planned work needs to know, beyond the rest of the report. */
export interface PlannedFacts {
  masters: PlannedMaster[];
  /** False if the Nodes could not be listed, so that a cordon would go unseen. */
  cordonsSeen: boolean;
  backup: BackupFacts | null;
  /** Only for `preflight --upgrade`. */
  versions: Value<'versions'> | null;
}

export function plannedMasters({ evidence, window }: Measurements): PlannedMaster[] {
  const cordons = evidence.value('cordons', 'cluster') ?? [];
  return window.masters.map(({ name, address, node }) => {
    const since = cordons.find((cordon) => cordon.node === node)?.since;
    return {
      name,
      address,
      cordonedSince: since === undefined ? null : iso(since),
      boot: evidence.value('master-boot', address) ?? null,
      bootFailure: evidence.value('master-boot-failure', address)?.detail ?? null,
    };
  });
}

export function plannedFacts(measurements: Measurements): PlannedFacts {
  const { evidence } = measurements;
  return {
    masters: plannedMasters(measurements),
    cordonsSeen: evidence.value('cordons', 'cluster') !== undefined,
    backup: latestBackup(measurements),
    versions: evidence.value('versions', 'cluster') ?? null,
  };
}

export function plannedOf(
  { planned }: { planned: PlannedFacts },
  { address }: Master,
): PlannedMaster | undefined {
  return planned.masters.find((it) => it.address === address);
}

/** Some clusters keep their masters cordoned for good, in place of a taint. That is no sign of work. */
export function isStandingCordon(since: string, now: number): boolean {
  return now - Date.parse(since) > 24 * 3_600_000;
}

/** The name of the cluster's endpoint, if every master resolves it to this address alone. */
export function pinnedEndpoint(masters: PlannedMaster[], address: string | null): string | undefined {
  const endpoints = masters.flatMap(({ boot }) => boot?.endpoint ?? []);
  const pinned = endpoints.every(({ addresses }) => addresses.every((it) => it === address));
  return pinned ? endpoints[0]?.name : undefined;
}
