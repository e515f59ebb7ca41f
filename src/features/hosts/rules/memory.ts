import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { bytes, number, percent, plural } from '../../../core/format.ts';
import type { MasterFacts } from '../../../core/facts.ts';
import { increase } from '../../../core/counters.ts';
import { highest, lowest } from '../../../core/numbers.ts';

export function availablePercent({ memory }: MasterFacts): number | null {
  return typeof memory?.availableBytes === 'number'
    ? (memory.availableBytes / memory.totalBytes) * 100
    : null;
}

export function memoryPhrase(master: MasterFacts): string {
  const { availableBytes = null, totalBytes = 0 } = master.memory ?? {};
  if (availableBytes === null) return `${bytes(totalBytes)} in all`;
  return `${bytes(availableBytes)} of ${bytes(totalBytes)} available (${percent(availablePercent(master) ?? 0)})`;
}

/** What shows that a shortage does harm. */
export function distress(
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

export const memoryLow: Rule = (situation) => {
  const { round, limits } = situation;
  return round.masters.flatMap((master): Detection[] => {
    const share = availablePercent(master) ?? 100;
    const little = (master.memory?.availableBytes ?? Infinity) < limits.memoryAvailableBytes;
    const low = share < limits.memoryAvailablePercent / (little ? 1 : 5);
    const signs = distress(situation, master);
    // A process can thrash against its own limit on a host that has plenty.
    if (!low && !(signs.stall && signs.faults)) return [];
    const killed = round.apiServers.some(
      ({ address, lastRestartAt, lastRestartReason }) =>
        address === master.address &&
        lastRestartReason === 'OOMKilled' &&
        situation.now - Date.parse(lastRestartAt ?? '') < limits.restartRecentMinutes * 60_000,
    );
    const harm = [...Object.values(signs), ...(killed ? ['its API server was OOM-killed'] : [])];
    const unconfirmed =
      master.memory?.pressurePercent === null
        ? 'pressure, major faults and OOM kills were not measured; they would confirm it'
        : 'no pressure, major faults or OOM kills so far; they would confirm it';
    return [
      {
        id: 'master-memory-low',
        subject: master.name,
        severity: 'warning',
        proof: harm.length > 0 ? 'confirmed' : 'unconfirmed',
        summary: `${master.name} is short of memory: ${low ? memoryPhrase(master) : (harm[0] ?? '')}.`,
        evidence: [
          memoryPhrase(master) + situation.evidence.cite('host-memory', master.address),
          ...(harm.length > 0 ? harm : [unconfirmed]),
          ...sizesOn(master),
        ],
        next: low
          ? `Give ${master.name} more memory, or move other workloads off it.`
          : `Raise the memory limits of etcd and the API server on ${master.name}.`,
        size: -share,
      },
    ];
  });
};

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
