import { duration, list } from '../../core/format.ts';
import type { ReadLatency } from '../../core/facts.ts';
import { mastersOf } from '../../core/masters.ts';
import type { Master } from '../../core/masters.ts';
import type { Detection, Measurements, Rule } from '../../core/rule.ts';
import { isStandingCordon, pinnedEndpoint, plannedMasters } from './facts.ts';

/** A master that is cordoned. */
export interface Maintenance {
  master: string;
  address: string;
  /** `returning`: it runs again, and does not serve yet. */
  state: 'cordoned' | 'down' | 'returning';
  since: string;
  /** Whether its being down needs no page. */
  excused: boolean;
  /** Why it is not excused. */
  reason: string | null;
}

function stateOf({ members, apiServers }: Master): Maintenance['state'] {
  const states = [...members, ...apiServers].map(({ state }) => state);
  if (states.includes('down')) return 'down';
  return states.includes('not-ready') || members.some(({ hasLeader }) => hasLeader === false)
    ? 'returning'
    : 'cordoned';
}

function areMostlyBad(reads: ReadLatency | null): boolean {
  return reads !== null && reads.slow > reads.count / 2;
}

/** That its own servers do not answer is expected. What clients get in their place is not. */
function suffering(measurements: Measurements, master: Master): string | undefined {
  const { quorum, apiServers, routes } = measurements.round;
  if (quorum.held === false) return 'etcd has lost quorum';
  const serving = apiServers.filter(({ state }) => state === 'up');
  if (apiServers.length > 0 && serving.length === 0) return 'no API server serves';
  const inUse = serving.filter((it) => stateOf(master) === 'cordoned' || !master.apiServers.includes(it));
  const slow = inUse.find(({ reads }) => areMostlyBad(reads));
  if (slow) return `the API server on ${slow.subject} is slow`;
  const lost = routes.some(({ to, failed, connections }) => to === 'balancer' && failed > connections / 2);
  const pinned =
    stateOf(master) !== 'cordoned' && pinnedEndpoint(plannedMasters(measurements), master.address);
  return lost || pinned ? "the cluster's endpoint does not answer" : undefined;
}

export function maintenanceOf(situation: Measurements): Maintenance[] {
  const { now, limits, round } = situation;
  const cordoned = plannedMasters(situation).flatMap(({ address, cordonedSince: since }) =>
    since === null || isStandingCordon(since, now) ? [] : { address, since },
  );
  if (cordoned.length === 0) return [];
  const masters = mastersOf(round);
  const touched = masters.filter(
    (master) => stateOf(master) !== 'cordoned' || cordoned.some(({ address }) => address === master.address),
  );
  return cordoned.flatMap(({ address, since }) => {
    const master = masters.find((it) => it.address === address);
    if (!master) return [];
    const others = touched.filter((it) => it !== master).map(({ name }) => name);
    const ageMs = now - Date.parse(since);
    const reasons = [
      others.length > 0 && `a second master is cordoned or down (${list(others)})`,
      ageMs > limits.maintenanceMinutes * 60_000 && `it has been cordoned for ${duration(ageMs)}`,
      suffering(situation, master),
    ];
    const reason = reasons.find((it) => typeof it === 'string') ?? null;
    return { master: master.name, address, state: stateOf(master), since, excused: reason === null, reason };
  });
}

function detectionOf({ master, state, since, reason }: Maintenance, mayFail: number | null): Detection[] {
  const common = { subject: master, evidence: [`its Node has been cordoned since ${since}`] };
  if (state === 'cordoned') {
    const summary = `${master} is cordoned, and still serves.`;
    const next = `When the work is done, run \`kubectl uncordon\`. Touch no other master until then.`;
    return [{ ...common, id: 'master-in-maintenance', severity: 'info', proof: 'no-effect', summary, next }];
  }
  const margin = mayFail === 0 ? ', and etcd cannot lose another member' : '';
  if (reason === null) {
    const summary = `${master} is down for maintenance${margin}.`;
    const next = 'Touch no other master until `planeprobe preflight` allows it.';
    return [
      {
        ...common,
        id: 'master-in-maintenance',
        severity: 'warning',
        proof: 'confirmed',
        standsAlone: true,
        // Whatever else goes wrong meanwhile needs its own cause.
        accountsFor: ({ hosts, subject }) => (hosts ?? [subject]).includes(master),
        summary,
        next,
      },
    ];
  }
  const summary = `${master} is down for maintenance, but ${reason}.`;
  const next = `Stop the work, and bring ${master} back first.`;
  return [{ ...common, id: 'maintenance-overrun', severity: 'warning', proof: 'indirect', summary, next }];
}

export const inMaintenance: Rule = (situation) =>
  maintenanceOf(situation).flatMap((it) => detectionOf(it, situation.round.quorum.mayFail));
