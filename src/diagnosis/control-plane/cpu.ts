import { percent } from '../../text/format.ts';
import type { Facts, MasterFacts } from '../facts.ts';
import { lowest } from '../measure/numbers.ts';
import { paceOf } from '../pace.ts';
import type { Draft, Rule } from '../rule.ts';
import type { Thresholds } from '../thresholds.ts';

const busyPercent = 30;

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

/** An API server far busier than its peers is decoding or encoding a lot, which etcd need not see at that moment. */
export function busyApiServer({ masters }: Facts, master: MasterFacts): string | undefined {
  const own = master.apiServer?.cpuPercent ?? 0;
  const calmest = lowest(masters.map(({ apiServer }) => apiServer?.cpuPercent)) ?? 0;
  if (own < Math.max(busyPercent, calmest * 3)) return undefined;
  return `the API server on ${master.name} uses ${percent(own)} of a core, against ${percent(calmest)} elsewhere`;
}

export function cpuFigures({ cpu, etcd }: MasterFacts): string[] {
  return Object.entries({
    "etcd's run-queue wait": etcd?.cpuWaitPercent,
    'CPU pressure': cpu?.pressurePercent,
    steal: cpu?.stealPercent,
  }).flatMap(([name, value]) => (typeof value === 'number' ? [`${name} ${percent(value)}`] : []));
}

export const cpuStarved: Rule = {
  area: 'control-plane',
  ids: ['master-cpu-starved'],
  run(situation, earlier) {
    const { round, limits } = situation;
    const { slowThrough } = paceOf(situation);
    // Building and decoding large answers is what uses the CPU up then.
    const loaded = earlier.some(({ id, role }) => id === 'etcd-large-requests' && role !== 'incidental');
    return round.masters.flatMap((master): Draft[] => {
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
          role: loaded || (busy && level < 2) ? 'symptom' : direct && !mild ? 'cause' : 'suspected',
          summary: `${master.name} is short of CPU: ${cpuFigures(master).join(', ')}.`,
          evidence: [
            ...(busy ? [busy] : []),
            ...(direct ? [`etcd itself ran for ${percent(master.etcd?.cpuPercent ?? 0)} of the time`] : []),
            ...round.masters
              .filter((other) => other !== master && other.cpu)
              .map((other) => `${other.name}: ${cpuFigures(other).join(', ')}`),
          ],
          next: `Run \`top\` on ${master.name} to see what takes the CPU; check etcd's CPU limit, and on a VM the hypervisor's load.`,
          suspects: ['cpu'],
          weight: 65 + Math.min(4, level / 2),
        },
      ];
    });
  },
};
