import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { bytes, number, percent, plural } from '../../../core/format.ts';
import type { ApiServerFacts, MasterFacts } from '../../../core/facts.ts';
import { shareOf } from '../../../core/figure.ts';
import { increase } from '../../../core/counters.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import { highest, lowest } from '../../../core/numbers.ts';

export function availablePercent({ memory }: MasterFacts): number | null {
  return shareOf(memory?.availableBytes, memory?.totalBytes);
}

export function memoryPhrase(master: MasterFacts): string {
  const { availableBytes = null, totalBytes = 0 } = master.memory ?? {};
  if (availableBytes === null) return `${bytes(totalBytes)} in all`;
  return `${bytes(availableBytes)} of ${bytes(totalBytes)} available (${percent(availablePercent(master) ?? 0)})`;
}

/** What shows that a shortage does harm. */
export function signsOfHarm(
  { limits, evidence }: Situation,
  master: MasterFacts,
): Partial<Record<'stall' | 'faults' | 'kills', string>> {
  const pressure = master.memory?.pressurePercent ?? 0;
  const faults = highest([master.etcd?.majorFaultsPerSecond, master.apiServer?.majorFaultsPerSecond]) ?? 0;
  const lately = evidence.recent('host-memory', master.address, 15 * 60_000);
  const kills = increase(lately, (value) => value.oomKills)?.amount;
  return {
    ...(pressure >= limits.memoryPressurePercent && {
      stall: `tasks stall on memory ${percent(pressure)} of the time`,
    }),
    ...(faults >= limits.majorFaultsPerSecond && {
      faults: `etcd or the API server has ${number(faults)} major faults a second`,
    }),
    ...(kills ? { kills: `${plural(kills, 'OOM kill')} in the last 15 minutes` } : {}),
  };
}

function sizesOn({ etcd, apiServer }: MasterFacts): string[] {
  return Object.entries({ etcd, 'the API server': apiServer }).flatMap(([name, size]) => {
    const anonymous = size?.anonymousBytes ? `, of which ${bytes(size.anonymousBytes)} anonymous` : '';
    return size?.residentBytes ? [`${name} holds ${bytes(size.residentBytes)}${anonymous}`] : [];
  });
}

export function oomKilledServers({ window, limits, now }: Situation): ApiServerFacts[] {
  return window.apiServers.filter(
    ({ lastRestartAt, lastRestartReason }) =>
      lastRestartReason === 'OOMKilled' &&
      now - Date.parse(lastRestartAt ?? '') < limits.restartRecentMinutes * 60_000,
  );
}

/** On a host with gigabytes to spare, a small share matters only when it is far smaller. */
function isLow(master: MasterFacts, limits: Thresholds): boolean {
  const hasLittle = (master.memory?.availableBytes ?? Infinity) < limits.memoryAvailableBytes;
  return (availablePercent(master) ?? 100) < limits.memoryAvailablePercent / (hasLittle ? 1 : 5);
}

export const memoryLow: Rule = (situation) =>
  situation.round.masters.flatMap((master) => {
    const { name, address, memory } = master;
    const low = isLow(master, situation.limits);
    const signs = signsOfHarm(situation, master);
    // A process can thrash against its own limit on a host that has plenty.
    if (!low && !(signs.stall && signs.faults)) return [];
    const harm = Object.values(signs);
    if (oomKilledServers(situation).some((it) => it.address === address))
      harm.push('its API server was OOM-killed');
    const unconfirmed =
      memory?.pressurePercent === null
        ? 'pressure, major faults and OOM kills were not measured; they would confirm it'
        : 'no pressure, major faults or OOM kills so far; they would confirm it';
    return {
      id: 'master-memory-low',
      subject: name,
      severity: 'warning',
      proof: harm.length > 0 ? 'confirmed' : 'unconfirmed',
      summary: `${name} is short of memory: ${low ? memoryPhrase(master) : (harm[0] ?? '')}.`,
      evidence: [
        memoryPhrase(master) + situation.evidence.cite('host-memory', address),
        ...(harm.length > 0 ? harm : [unconfirmed]),
        ...sizesOn(master),
      ],
      next: low
        ? `Give ${name} more memory, or move other workloads off it.`
        : `Raise the memory limits of etcd and the API server on ${name}.`,
      size: -(availablePercent(master) ?? 100),
    };
  });

export const memoryUneven: Rule = ({ window, limits }) => {
  const common = { severity: 'info', proof: 'no-effect' } as const;
  // Hosts of external etcd are rightly sized apart from those of the API servers.
  const peersOf = (master: MasterFacts): MasterFacts[] =>
    window.masters.filter(({ members }) => members.length > 0 === master.members.length > 0);
  const ramOf = ({ memory }: MasterFacts): number | undefined => memory?.totalBytes;
  // The mapped database file counts as resident, but the kernel can drop it.
  const byAnonymous = window.masters.every(({ etcd }) => !etcd || etcd.anonymousBytes !== null);
  const etcdOf = ({ etcd }: MasterFacts): number | null | undefined =>
    byAnonymous ? etcd?.anonymousBytes : etcd?.residentBytes;
  const compared = (master: MasterFacts, pick: typeof etcdOf): string[] =>
    peersOf(master).flatMap((peer) => (pick(peer) ? [`${peer.name}: ${bytes(pick(peer) ?? 0)}`] : []));

  return window.masters.flatMap((master) => {
    const found: Detection[] = [];
    const [ram, most] = [ramOf(master), highest(peersOf(master).map(ramOf))];
    if (ram && most && most >= ram * limits.memoryUnevenRatio) {
      found.push({
        ...common,
        id: 'master-memory-uneven',
        subject: master.name,
        summary: `${master.name} has ${bytes(ram)} of memory, against ${bytes(most)} on the largest master.`,
        evidence: compared(master, ramOf),
        next: 'Size the masters alike: each must be able to carry the leader and the full API load.',
      });
    }
    const [size, least] = [etcdOf(master), lowest(window.masters.map(etcdOf))];
    if (size && least && size >= least * limits.memoryUnevenRatio && size - least >= 200e6) {
      found.push({
        ...common,
        id: 'etcd-memory-outlier',
        subject: master.name,
        summary: `etcd on ${master.name} holds ${bytes(size)}, against ${bytes(least)} on its smallest peer.`,
        evidence: [
          byAnonymous ? 'anonymous memory' : 'resident memory, the mapped database included',
          ...compared(master, etcdOf),
        ],
        next: "Look for large LISTs through that master's API server: etcd builds each answer in memory.",
      });
    }
    return found;
  });
};
