import type { MasterFacts } from '../../../core/facts.ts';
import { percent } from '../../../core/format.ts';
import type { Kind } from '../../../core/observation.ts';
import { busyApiServer } from '../../../core/phrases.ts';
import type { Detection, Proof, Rule, Situation } from '../../../core/rule.ts';
import type { Thresholds } from '../../../core/thresholds.ts';

function waitIsKnown({ etcd }: MasterFacts): boolean {
  return typeof etcd?.cpuWaitPercent === 'number';
}

/** The limit of the figure by which a master's wait is judged: etcd's own wait outranks the host's pressure. */
export function waitLimit(master: MasterFacts, limits: Thresholds): number {
  return waitIsKnown(master) ? limits.cpuWaitPercent : limits.cpuPressurePercent;
}

/** The worst of a master's CPU figures, as a multiple of its limit. */
export function starvation(master: MasterFacts, limits: Thresholds): number | null {
  const { cpu, etcd } = master;
  const stolen = (cpu?.stealPercent ?? 0) / limits.cpuStealPercent;
  const throttled = (etcd?.cpuQuota?.throttledPercent ?? 0) / limits.cpuThrottledPercent;
  const taken = Math.max(stolen, throttled);
  const wait = etcd?.cpuWaitPercent ?? cpu?.pressurePercent;
  if (typeof wait === 'number') return Math.max(wait / waitLimit(master, limits), taken);
  // Steal or a quota alone can implicate, but cannot clear.
  return taken < 1 ? null : taken;
}

export function cpuPhrase({ cpu, etcd }: MasterFacts): string {
  const figures = Object.entries({
    "etcd's run-queue wait": etcd?.cpuWaitPercent,
    'CPU pressure': cpu?.pressurePercent,
    steal: cpu?.stealPercent,
  }).flatMap(([name, value]) => (typeof value === 'number' ? [`${name} ${percent(value)}`] : []));
  return figures.join(', ');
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

type Shortage = Omit<Detection, 'id' | 'subject' | 'severity'>;

/** Too starved to give two readings of its own. */
function stalledHost(master: MasterFacts): Shortage {
  const { name, etcd } = master;
  const evidence = [
    'pings from the other masters come back at once',
    'sshd takes the connection, and then takes seconds over a few files',
    'etcd or the API server is far slower to answer than on the other masters',
  ];
  const quota = (etcd?.cpuQuota?.cores ?? Infinity) < 0.5 && quotaPhrase(master);
  if (quota)
    return {
      proof: 'confirmed',
      summary: `${name} is short of CPU: ${quota}.`,
      evidence,
      next: liftQuota(name),
    };
  return {
    proof: 'unconfirmed',
    summary: `${name} is short of CPU, or of memory: its kernel answers at once, but its programs hardly run.`,
    evidence,
    next: `Look at ${name} from its console or its hypervisor: a CPU quota or cap, a runaway process, swapping, or a system disk that hangs.`,
  };
}

/**
 * Several masters are under pressure and all serve well, or one that is under as much does. Here etcd then waits more
 * only because it has more to do.
 */
function isPressureHarmless({ round, limits, health }: Situation, master: MasterFacts): boolean {
  const isTaken =
    quotaPhrase(master) !== undefined || (master.cpu?.stealPercent ?? 0) >= limits.cpuStealPercent;
  const pressure = master.cpu?.pressurePercent ?? 0;
  if (isTaken || master.stalled || pressure < limits.cpuPressurePercent) return false;
  const serves = ({ name }: MasterFacts): boolean => {
    const own = health.outcomes.filter(({ subject }) => subject === name);
    return own.length > 0 && own.every(({ state }) => state === 'ok');
  };
  const pressed = round.masters.filter(
    (it) => it !== master && (it.cpu?.pressurePercent ?? 0) >= limits.cpuPressurePercent,
  );
  if (pressed.length > 0 && round.masters.every(serves)) return true;
  return pressed.some((it) => serves(it) && (it.cpu?.pressurePercent ?? 0) >= pressure * 0.9);
}

/**
 * From three times a limit it always counts, and from twice unless the pressure is shown to be harmless. Below that, it
 * counts only where it explains slowness.
 */
function isStarved(situation: Situation, master: MasterFacts, level: number): boolean {
  const { round, limits, health } = situation;
  if (level < 3 && isPressureHarmless(situation, master)) return false;
  if (level >= 2 || level < 1 || master.stalled) return level >= 1;
  const isSlow = ({ name }: MasterFacts): boolean => health.slowThrough.includes(name);
  // A peer that lacks as much and is not slow shows that the trouble lies elsewhere.
  const peerCopes = round.masters.some((it) => !isSlow(it) && (starvation(it, limits) ?? 0) >= level * 0.8);
  return isSlow(master) && (!peerCopes || quotaPhrase(master) !== undefined);
}

function proofOf({ round, limits }: Situation, master: MasterFacts, level: number): Proof {
  if (level < 2 && busyApiServer(round, master)) return 'indirect';
  // Some steal slows everything a little, and cannot hold etcd up for long.
  const isMildSteal = level < 2 && (starvation(master, { ...limits, cpuStealPercent: Infinity }) ?? 0) < 1;
  // Heavy traffic may be large answers, whose building and decoding is then what uses the CPU up.
  const isLoaded = round.members.some(
    (it) => (it.clientSentBytesPerSecond ?? 0) >= limits.clientSentBytesPerSecond,
  );
  return waitIsKnown(master) && !isMildSteal && !isLoaded ? 'confirmed' : 'unconfirmed';
}

function shortageOf(situation: Situation, master: MasterFacts): Shortage | undefined {
  const { round, limits } = situation;
  const level = starvation(master, limits) ?? 0;
  if (!isStarved(situation, master, level))
    return master.stalled && !waitIsKnown(master) ? stalledHost(master) : undefined;
  const quota = quotaPhrase(master);
  const others = round.masters.filter((other) => other !== master && other.cpu);
  return {
    proof: proofOf(situation, master, level),
    summary: `${master.name} is short of CPU: ${quota ?? cpuPhrase(master)}.`,
    evidence: [
      quota && cpuPhrase(master),
      busyApiServer(round, master),
      waitIsKnown(master) && `etcd itself ran for ${percent(master.etcd?.cpuPercent ?? 0)} of the time`,
      ...others.map((other) => `${other.name}: ${cpuPhrase(other)}`),
    ],
    next: quota
      ? liftQuota(master.name)
      : `Run \`top\` on ${master.name} to see what takes the CPU; check etcd's CPU limit, and on a VM the hypervisor's load.`,
    // A quota is a cause by itself, and a wait for the CPU may be an effect.
    size: quota ? level * 100 : level,
  };
}

/** A starved process is slow to answer. One that refuses connections is gone. */
function isGone({ round, evidence }: Situation, { id, subject }: Detection): boolean {
  const refuses = (kind: Kind, all: { id: string; subject: string }[]): boolean =>
    all.some((it) => it.subject === subject && evidence.latest(kind, it.id)?.missing?.reason === 'refused');
  if (id === 'etcd-member-down') return refuses('etcd-status', round.members);
  return id === 'apiserver-down' && refuses('apiserver-ready', round.apiServers);
}

export const cpuStarved: Rule = (situation) =>
  situation.round.masters.flatMap((master) => {
    const shortage = shortageOf(situation, master);
    const accountsFor = (effect: Detection): boolean => !isGone(situation, effect);
    const common = { id: 'master-cpu-starved', subject: master.name, severity: 'warning' } as const;
    return shortage ? { ...common, ...shortage, accountsFor } : [];
  });
