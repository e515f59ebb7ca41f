import type { MasterFacts } from '../../../core/facts.ts';
import { percent } from '../../../core/format.ts';
import { busyApiServer } from '../../../core/phrases.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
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
  const throttled = (etcd?.cpuQuota?.throttledPercent ?? 0) / limits.cpuThrottledPercent;
  // Steal or a quota alone can implicate, but cannot clear.
  const taken = Math.max(stolen, throttled);
  return waiting === null && taken < 1 ? null : Math.max(waiting ?? 0, taken);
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

function quotaPhrase({ etcd }: MasterFacts): string | undefined {
  if (!etcd?.cpuQuota) return undefined;
  const { cores, throttledPercent } = etcd.cpuQuota;
  if ((throttledPercent ?? 100) < 10) return undefined;
  const often =
    throttledPercent === null ? '' : `, which ran out in ${percent(throttledPercent)} of its periods`;
  return `a cgroup quota holds etcd to ${percent(cores * 100)} of a core${often}`;
}

const liftQuota = (name: string): string =>
  `Lift the quota on ${name}: the pod's CPU limit, a unit's CPUQuota, or the limit of the container that the host is.`;

/** Too starved to give two readings of its own. */
function stalledHost(master: MasterFacts): Detection {
  const { name } = master;
  const quota = (master.etcd?.cpuQuota?.cores ?? Infinity) < 0.5 ? quotaPhrase(master) : undefined;
  return {
    id: 'master-cpu-starved',
    subject: name,
    severity: 'warning',
    proof: quota ? 'confirmed' : 'unconfirmed',
    summary: `${name} is short of CPU${quota ? `: ${quota}` : ', or of memory: its kernel answers at once, but its programs hardly run'}.`,
    evidence: [
      'pings from the other masters come back at once',
      'sshd takes the connection, and then takes seconds over a few files',
      'etcd is far slower than its peers over calls that need no disk',
    ],
    next: quota
      ? liftQuota(name)
      : `Look at ${name} from its console or its hypervisor: a CPU quota or cap, a runaway process, or swapping.`,
  };
}

/** A starved process is slow to answer. One that refuses connections is gone. */
function isGone({ round, evidence }: Situation, { id, subject }: Detection): boolean {
  const refuses = (
    kind: 'etcd-status' | 'apiserver-ready',
    all: { id: string; subject: string }[],
  ): boolean =>
    all.some((it) => it.subject === subject && evidence.latest(kind, it.id)?.missing?.reason === 'refused');
  if (id === 'etcd-member-down') return refuses('etcd-status', round.members);
  return id === 'apiserver-down' && refuses('apiserver-ready', round.apiServers);
}

export const cpuStarved: Rule = (situation) => {
  const { round, limits } = situation;
  const { slowThrough } = situation.health;
  // Heavy traffic may be large answers, whose building and decoding is then what uses the CPU up.
  const loaded = round.members.some(
    (it) => (it.clientSentBytesPerSecond ?? 0) >= limits.clientSentBytesPerSecond,
  );
  const accountsFor = (effect: Detection): boolean => !isGone(situation, effect);
  return round.masters.flatMap((master): Detection[] => {
    const level = starvation(master, limits) ?? 0;
    if (master.stalled && level < 1 && typeof master.etcd?.cpuWaitPercent !== 'number')
      return [{ ...stalledHost(master), accountsFor }];
    if (level < (slowThrough.includes(master.name) || master.stalled ? 1 : 2)) return [];
    const quota = quotaPhrase(master);
    const mild = level < 2 && onlyStolen(master, limits);
    const asStarved = (other: MasterFacts): boolean =>
      !slowThrough.includes(other.name) && (starvation(other, limits) ?? 0) >= level * 0.8;
    // A peer that lacks as much and is not slow shows that the trouble lies elsewhere.
    if (level < 2 && !quota && !master.stalled && round.masters.some(asStarved)) return [];
    const busy = busyApiServer(round, master);
    const direct = typeof master.etcd?.cpuWaitPercent === 'number';
    return [
      {
        id: 'master-cpu-starved',
        subject: master.name,
        severity: 'warning',
        proof: busy && level < 2 ? 'indirect' : direct && !mild && !loaded ? 'confirmed' : 'unconfirmed',
        summary: `${master.name} is short of CPU: ${quota ?? cpuFigures(master).join(', ')}.`,
        evidence: [
          quota && cpuFigures(master).join(', '),
          ...(busy ? [busy] : []),
          ...(direct ? [`etcd itself ran for ${percent(master.etcd?.cpuPercent ?? 0)} of the time`] : []),
          ...round.masters
            .filter((other) => other !== master && other.cpu)
            .map((other) => `${other.name}: ${cpuFigures(other).join(', ')}`),
        ],
        next: quota
          ? liftQuota(master.name)
          : `Run \`top\` on ${master.name} to see what takes the CPU; check etcd's CPU limit, and on a VM the hypervisor's load.`,
        accountsFor,
        // A quota is a cause by itself, and a wait for the CPU may be an effect.
        size: quota ? level * 100 : level,
      },
    ];
  });
};
