import type { Feature } from '../feature.ts';
import { backupStopped } from './backups.ts';
import { wouldNotStart } from './boot-rule.ts';
import { plannedFacts } from './facts.ts';
import type { PlannedFacts } from './facts.ts';
import { inMaintenance, maintenanceOf } from './maintenance.ts';
import type { Maintenance } from './maintenance.ts';
import { plannedKinds } from './observations.ts';
import { backupsProbe } from './probes/backups.ts';
import { bootProbe } from './probes/boot.ts';
import { cordonsProbe } from './probes/cordons.ts';
import { versionsProbe } from './probes/versions.ts';
import { plannedMetrics, preflightSection } from './view.ts';

const thresholds = {
  maintenanceMinutes: [30, 'How long after its cordon a master may be down without a page'],
  backupLateHours: [26, 'A backup has never stopped before its latest is this old'],
} as const;

const risk = { impact: 'risk', spreads: false } as const;

const findings = {
  'master-in-maintenance': {
    rule: inMaintenance,
    at: ['host', 'process'],
    impact: 'outage',
    planned: true,
    restsOn: ['cordons'],
    explains: { here: ['node-not-ready', 'node-network-lost', 'node-api-unreachable', 'peer-network-loss'] },
  },
  'maintenance-overrun': { rule: inMaintenance, at: ['host', 'config'], ...risk, restsOn: ['cordons'] },
  'master-would-not-start': {
    rule: wouldNotStart,
    at: ['host', 'config'],
    ...risk,
    restsOn: ['master-boot'],
  },
  'etcd-backup-stopped': { rule: backupStopped, at: ['etcd', 'data'], ...risk, restsOn: ['backups'] },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof plannedKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    planned: PlannedFacts;
    /** The masters that are cordoned. */
    maintenance?: Maintenance[];
  }
}

/** Whether a master may be taken down, and one that was. */
export const planned: Feature = {
  kinds: plannedKinds,
  probes: [cordonsProbe, bootProbe, backupsProbe, versionsProbe],
  thresholds,
  findings,
  summarize: (situation) => ({ planned: plannedFacts(situation), maintenance: maintenanceOf(situation) }),
  sections: [preflightSection],
  metrics: plannedMetrics,
};
