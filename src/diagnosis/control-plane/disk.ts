import { bytes, millis, percent, plural } from '../../text/format.ts';
import type { DiskLatency, MemberFacts } from '../facts.ts';
import { highest, lowest, sum } from '../measure/numbers.ts';
import { diskPhrase } from '../phrases.ts';
import type { Draft, Rule, Situation } from '../rule.ts';

/** One long sample, as after a pause of the process, moves the mean but is no slow disk. */
function isSlow(latency: DiskLatency | null | undefined, limitMs: number): boolean {
  if (!latency || (latency.meanMs ?? 0) < limitMs) return false;
  return latency.slow >= 3 || (latency.slow >= 2 && latency.slow * 2 >= latency.count);
}

function slowIn(
  { round, limits }: Situation,
  member: MemberFacts,
  what: 'fsync' | 'commit',
): DiskLatency | null | undefined {
  const limitMs = what === 'fsync' ? limits.fsyncSlowMs : limits.commitSlowMs;
  const latest = round.members.find(({ id }) => id === member.id)?.[what];
  if (isSlow(latest, limitMs)) return latest;
  const overall = member[what];
  return isSlow(overall, limitMs) && latest?.slow ? overall : undefined;
}

/** etcd logs a sync only from one second up, so the log can implicate the disk but never clear it. */
function loggedSyncs({ evidence, windowMs, topology }: Situation, { id }: MemberFacts): string | undefined {
  const syncs = evidence.recent('etcd-log', id, windowMs).map(({ value }) => value.slowSyncs);
  const count = sum(syncs.map((events) => events.count));
  if (count < 2 || (topology.origin === 'live' && !syncs.at(-1)?.count)) return undefined;
  const place = syncs.find((events) => events.cite)?.cite;
  const worst = millis(highest(syncs.map(({ maxMs }) => maxMs)) ?? 1000);
  return `its log shows ${plural(count, 'slow WAL sync')}, up to ${worst}${place ? ` (${place})` : ''}`;
}

function echoMs({ evidence }: Situation, { id }: MemberFacts): number | null {
  const { ms = [] } = evidence.value('etcd-echoes', id) ?? {};
  // Without its slowest, which may be one pause of the garbage collector.
  return ms.length >= 4 ? (sum(ms) - Math.max(...ms)) / (ms.length - 1) : null;
}

/** etcd times a sync by the wall clock, so whatever holds the process up shows as a slow disk. */
function otherExplanation(
  situation: Situation,
  member: MemberFacts,
  earlier: readonly Draft[],
): string | undefined {
  const { window, limits } = situation;
  const stalling = ['master-cpu-starved', 'master-memory-low', 'etcd-member-defragmenting'];
  const found = earlier.find(
    ({ id, subject, role }) => subject === member.subject && role !== 'suspected' && stalling.includes(id),
  );
  if (found) return `this may be the effect of ${found.id} on the same host`;
  const [own, quickest] = [
    echoMs(situation, member),
    lowest(window.members.map((one) => echoMs(situation, one))),
  ];
  if (own === null || quickest === null || own < quickest * 2 + limits.echoMs) return undefined;
  return `it also takes ${millis(own)} over calls that need no disk, against ${millis(quickest)} on a peer: it may be short of CPU or memory instead`;
}

export const slowDisk: Rule = {
  area: 'control-plane',
  ids: ['etcd-slow-disk'],
  run(situation, earlier) {
    const { members } = situation.window;
    return members.flatMap((member): Draft[] => {
      const [fsync, commit] = [slowIn(situation, member, 'fsync'), slowIn(situation, member, 'commit')];
      const logged = loggedSyncs(situation, member);
      if (!fsync && !commit && !logged) return [];
      const doubt = otherExplanation(situation, member, earlier);
      const figure = fsync
        ? `a WAL sync takes ${millis(fsync.meanMs ?? 0)}`
        : commit
          ? `a commit takes ${millis(commit.meanMs ?? 0)}`
          : 'WAL syncs take over a second';
      const others = members.filter((other) => other !== member);
      return [
        {
          id: 'etcd-slow-disk',
          subject: member.subject,
          severity: 'warning',
          role: doubt ? 'symptom' : 'cause',
          summary: doubt
            ? `On ${member.subject} ${figure}, but the disk may not be to blame.`
            : `etcd's disk on ${member.subject} is slow: ${figure}.`,
          evidence: [
            fsync && diskPhrase('WAL sync', fsync),
            commit && diskPhrase('backend commit', commit),
            logged,
            doubt,
            ...others.map(
              (other) => other.fsync && `${other.subject}: ${diskPhrase('WAL sync', other.fsync)}`,
            ),
          ].filter((line) => typeof line === 'string'),
          next: `Run \`iostat -x 1\` on ${member.subject} to see what else writes to that disk, or whether the volume is throttled. etcd wants an SSD of its own.`,
          suspects: ['disk'],
          weight: 73 + Math.min(3, (fsync?.meanMs ?? 0) / 1000),
        },
      ];
    });
  },
};

/** A write that never returns is in no histogram, so its only trace is that the member hangs. */
export const stalled: Rule = {
  area: 'control-plane',
  ids: ['etcd-slow-disk'],
  run: ({ window }, earlier) =>
    window.members
      .filter(
        ({ state, problem, subject }) =>
          state === 'up' &&
          problem &&
          !earlier.some((found) => found.subject === subject && found.role === 'cause'),
      )
      .map(({ subject, problem, fsync }) => ({
        id: 'etcd-slow-disk',
        subject,
        severity: 'warning',
        role: 'suspected',
        summary: `etcd on ${subject} runs but is blocked, as when a write to its disk does not return.`,
        evidence: [problem ?? '', ...(fsync ? [] : ['a defrag looks the same; its metrics would tell'])],
        next: `Unless a defrag is under way, run \`iostat -x 1\` and \`dmesg\` on ${subject}.`,
        suspects: ['disk'],
        weight: 73,
      })),
};

export const diskFull: Rule = {
  area: 'control-plane',
  ids: ['master-disk-full'],
  run: ({ window, limits }) =>
    window.masters.flatMap(({ name, disk }): Draft[] => {
      const share = disk ? (disk.freeBytes / disk.totalBytes) * 100 : 100;
      // On a very large disk, a small share is still room for any database that etcd supports.
      if (!disk || share >= limits.diskFreePercent || disk.freeBytes > 16e9) return [];
      // etcd allocates each WAL file whole, at 64 MB.
      const exhausted = disk.freeBytes < 128e6;
      return [
        {
          id: 'master-disk-full',
          subject: name,
          severity: exhausted ? 'critical' : 'warning',
          role: exhausted ? 'suspected' : 'incidental',
          summary: `Only ${bytes(disk.freeBytes)} is free under etcd's data folder on ${name}.`,
          evidence: [`${disk.path}: ${percent(share)} of ${bytes(disk.totalBytes)} free`],
          next: "Free space there: old snapshots, images and logs. Delete nothing inside etcd's member folder.",
          suspects: ['disk'],
          weight: 50,
        },
      ];
    }),
};
