import type { MasterFacts } from '../../../core/facts.ts';
import { percent } from '../../../core/format.ts';
import { busyApiServer } from '../../../core/phrases.ts';
import type { Detection, Rule } from '../../../core/rule.ts';
import type { Thresholds } from '../../../core/thresholds.ts';

/** The worst of a master's CPU figures as a multiple of its limit. etcd's own wait outranks the host's pressure. */
export function starvation(master: MasterFacts, limits: Thresholds): number | null {
  const { cpu, etcd } = master;
  const wait = etcd?.cpuWaitPercent ?? null;
  const pressure = cpu?.pressurePercent ?? null;
  const waiting =
    wait !== null
      ? wait / limits.cpuWaitPercent
      : pressure !== null
        ? pressure / limits.cpuPressurePercent
        : null;
  const stolen = stealOf(master) / limits.cpuStealPercent;
  // Steal alone can implicate, but cannot clear.
  return waiting === null && stolen < 1 ? null : Math.max(waiting ?? 0, stolen);
}

function stealOf({ cpu }: MasterFacts): number {
  return cpu?.stealPercent ?? 0;
}

/** Some steal slows everything a little, and cannot hold etcd up for long. */
function onlyStolen(master: MasterFacts, limits: Thresholds): boolean {
  return (starvation(master, { ...limits, cpuStealPercent: Infinity }) ?? 0) < 1;
}

export function cpuFigures({ cpu, etcd }: MasterFacts): string[] {
  return Object.entries({
    "etcd's run-queue wait": etcd?.cpuWaitPercent,
    'CPU pressure': cpu?.pressurePercent,
    steal: cpu?.stealPercent,
  }).flatMap(([name, value]) => (typeof value === 'number' ? [`${name} ${percent(value)}`] : []));
}

export const cpuStarved: Rule = (situation) => {
  const { round, limits } = situation;
  const { slowThrough } = situation.health;
  // Heavy traffic may be large answers, whose building and decoding is then what uses the CPU up.
  const loaded = round.members.some(
    (it) => (it.clientSentBytesPerSecond ?? 0) >= limits.clientSentBytesPerSecond,
  );
  return round.masters.flatMap((master): Detection[] => {
    const level = starvation(master, limits) ?? 0;
    if (level < (slowThrough.includes(master.name) ? 1 : 2)) return [];
    const mild = level < 2 && onlyStolen(master, limits);
    const shared = (other: MasterFacts): boolean =>
      !slowThrough.includes(other.name) && stealOf(other) >= stealOf(master) * 0.8;
    // A peer that loses as much and is not slow shows that the trouble lies elsewhere.
    if (mild && round.masters.some(shared)) return [];
    const busy = busyApiServer(round, master);
    const direct = typeof master.etcd?.cpuWaitPercent === 'number';
    return [
      {
        id: 'master-cpu-starved',
        subject: master.name,
        severity: 'warning',
        proof: busy && level < 2 ? 'indirect' : direct && !mild && !loaded ? 'confirmed' : 'unconfirmed',
        summary: `${master.name} is short of CPU: ${cpuFigures(master).join(', ')}.`,
        evidence: [
          ...(busy ? [busy] : []),
          ...(direct ? [`etcd itself ran for ${percent(master.etcd?.cpuPercent ?? 0)} of the time`] : []),
          ...round.masters
            .filter((other) => other !== master && other.cpu)
            .map((other) => `${other.name}: ${cpuFigures(other).join(', ')}`),
        ],
        next: `Run \`top\` on ${master.name} to see what takes the CPU; check etcd's CPU limit, and on a VM the hypervisor's load.`,
        size: level,
      },
    ];
  });
};
