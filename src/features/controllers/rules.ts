import { duration, number, plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import type { Detection, Measurements, Rule } from '../../core/rule.ts';
import { hostLabel } from '../../core/topology.ts';
import type { Topology } from '../../core/topology.ts';
import { timestamp } from '../../core/words.ts';
import { changesMs } from '../../core/controllers.ts';
import { controllerFacts } from './measure.ts';
import type { LeaseFacts } from './measure.ts';
import type { Component, ControllerPod } from './observations.ts';

const minute = 60_000;
/** The kubelet waits at most five minutes to start a container again, so one that ran twice as long has settled. */
const settledMs = 10 * minute;

const harm: Record<Component, string> = {
  'kube-controller-manager': 'lost pods are not replaced, rollouts stand still, and a dead node stays Ready',
  'kube-scheduler': 'new pods stay Pending',
};

function masterOf(topology: Topology, node: string): string {
  const host = topology.hosts.find((it) => it.node === node || it.name === node);
  return host ? hostLabel(topology, host.address) : node;
}

function podPhrase({ name, status, restarts, lastExitCode }: ControllerPod): string {
  const exit = lastExitCode === null ? '' : `, last exit code ${lastExitCode}`;
  return `${name}: ${status}, ${plural(restarts, 'restart')}${exit}`;
}

function sinceRenewal({ renewedAt }: LeaseFacts, now: number): string {
  return `since ${timestamp(renewedAt)}, ${duration(now - Date.parse(renewedAt))} ago`;
}

const outcomeStates = { held: 'ok', late: 'unknown', lapsed: 'failing' } as const;

export function controllerOutcomes({ evidence, now }: Measurements): Outcome[] {
  return controllerFacts(evidence).flatMap(({ name, lease }): Outcome[] => {
    if (!lease) return [];
    const details = {
      held: 'holds its lease',
      late: 'was not seen to renew its lease, and only a longer look can tell whether it has stopped',
      lapsed: `has not renewed its lease ${sinceRenewal(lease, now)}`,
    };
    const detail = `${name} ${details[lease.state]}`;
    return [{ part: 'controllers', subject: name, state: outcomeStates[lease.state], ms: null, detail }];
  });
}

export const controllerDown: Rule = ({ evidence, topology, health, window, now }) =>
  controllerFacts(evidence).flatMap(({ name, lease, pods }): Detection[] => {
    if (lease?.state !== 'lapsed') return [];
    const holder = lease.holder && masterOf(topology, lease.holder);
    const began = Date.parse(lease.renewedAt);
    const writable =
      window.members.every(({ alarms }) => alarms.length === 0) &&
      !health.outcomes.some(({ part, state }) => part !== 'controllers' && state === 'failing');
    return [
      {
        id: 'controller-down',
        subject: name,
        severity: 'critical',
        proof: 'confirmed',
        summary: `${name} is down: nobody has renewed its lease ${sinceRenewal(lease, now)}.`,
        evidence: [
          holder ? `it was last held on ${holder}` : 'its last holder gave it up',
          `planeprobe saw it stand still for ${duration(lease.unchangedSeconds * 1000)}`,
          ...pods.map(podPhrase),
          `meanwhile ${harm[name]}`,
        ],
        next: `See whether ${name} runs on ${holder ?? 'the masters'} (\`crictl ps -a\`), and read the end of its log.`,
        ifExplained: { next: 'Deal with the findings above this one: it cannot renew its lease until then.' },
        hosts: holder ? [name, holder] : [name],
        // A control plane that is only slow would have let some renewal through by now.
        standsAlone: writable && now - began > settledMs,
        began,
      },
    ];
  });

/** In a rolling restart, each master may hand a lease on once. */
function handovers({ window, now }: Measurements): number {
  return window.apiServers.filter(({ startedAt }) => now - Date.parse(startedAt ?? '') < changesMs).length;
}

export const leaseLost: Rule = (situation) =>
  controllerFacts(situation.evidence).flatMap(({ name, lease }): Detection[] => {
    const { topology, limits } = situation;
    const tooMany = Math.max(limits.leaseChanges, handovers(situation) + 1);
    if (!lease || lease.state === 'lapsed' || lease.changes < tooMany) return [];
    const heldMs = (lease.heldSeconds ?? Infinity) * 1000;
    if (heldMs > settledMs) return [];
    return [
      {
        id: 'controller-lease-lost',
        subject: name,
        severity: 'warning',
        proof: 'indirect',
        summary: `The lease of ${name} keeps changing hands: ${number(lease.changes)} times in ${duration(changesMs)}.`,
        evidence: [
          lease.holder && `${masterOf(topology, lease.holder)} has held it for ${duration(heldMs)}`,
          `${plural(lease.changesTotal, 'change')} of hands since the lease was made`,
          'a leader exits when it cannot renew for 10 s, and its successor lists everything again',
        ],
        next:
          "Read the end of a former leader's log (`kubectl logs --previous`). " +
          'After `leaderelection lost`, look at etcd and the API server at that time.',
      },
    ];
  });

/** A leader exits when the API server or etcd on its master restarts, and those have their own rules. */
function followsRestart(
  { node, restartedAgoMs }: ControllerPod,
  { topology, window, now }: Measurements,
): boolean {
  const endedAt = now - (restartedAgoMs ?? NaN);
  return [...window.apiServers, ...window.members].some(
    ({ subject, startedAt }) =>
      subject === masterOf(topology, node) && Math.abs(Date.parse(startedAt ?? '') - endedAt) < 2 * minute,
  );
}

/** Its count covers the pod's whole life, and each reboot or restart of its API server adds one. */
function keepsRestarting(pod: ControllerPod, measurements: Measurements): boolean {
  const { limits, past } = measurements;
  const { status, restarts, ageMs, restartedAgoMs: agoMs, lastRunMs } = pod;
  if (!past && followsRestart(pod, measurements)) return false;
  if (status === 'CrashLoopBackOff') return true;
  if (restarts < limits.controllerRestarts) return false;
  const often = ageMs !== null && ageMs / restarts < 360 * minute;
  // Older kubectl does not say when, and users paste output because something is wrong.
  if (past) return often && (agoMs ?? 0) < limits.restartRecentMinutes * minute;
  const recentMs = Math.min(settledMs, limits.restartRecentMinutes * minute);
  return (agoMs ?? Infinity) < recentMs && (lastRunMs === null ? often : lastRunMs < 3 * settledMs);
}

export const controllerRestarting: Rule = (situation) => {
  const { evidence, topology } = situation;
  return controllerFacts(evidence)
    .flatMap(({ pods }) => pods.filter((pod) => keepsRestarting(pod, situation)))
    .map((pod) => {
      const { component, name, node, status, restarts, ageMs, restartedAgoMs: agoMs, lastRunMs } = pod;
      const master = masterOf(topology, node);
      const looping = status === 'CrashLoopBackOff';
      const condition = looping ? 'is in CrashLoopBackOff' : 'keeps restarting';
      const span = ageMs ? ` in ${duration(ageMs)}` : '';
      const last = agoMs === null ? '' : `, the last ${duration(agoMs)} ago`;
      return {
        id: 'controller-restarting',
        subject: name,
        severity: 'warning',
        proof: 'indirect',
        summary: `${component} on ${master} ${condition}: ${plural(restarts, 'restart')}${span}${last}.`,
        evidence: [
          podPhrase(pod) + evidence.cite('controller-pods', 'cluster'),
          lastRunMs !== null && `its last run took ${duration(lastRunMs)}`,
        ],
        next:
          `Read \`kubectl -n kube-system logs --previous ${name}\`. ` +
          'If it ends in `leaderelection lost`, etcd or the API server was too slow for it.',
        hosts: [master],
        size: looping ? Number.MAX_SAFE_INTEGER : restarts,
      };
    });
};
