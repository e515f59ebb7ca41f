import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { millis, plural } from '../../../core/format.ts';
import type { DiskLatency, MemberFacts } from '../../../core/facts.ts';
import { endingPhrase, endOf, wholeLogOf } from '../measure/whole-log.ts';
import { slowSinceStart } from './disk-since-start.ts';
import { highest, lowest, sum } from '../../../core/numbers.ts';
import { diskPhrase } from '../../../core/phrases.ts';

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
function loggedSyncs({ evidence, windowMs, past }: Situation, { id }: MemberFacts): string | undefined {
  const syncs = evidence.recent('etcd-log', id, windowMs).map(({ value }) => value.slowSyncs);
  const count = sum(syncs.map((events) => events.count));
  if (count < 2 || (!past && !syncs.at(-1)?.count)) return undefined;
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
function otherExplanation(situation: Situation, member: MemberFacts): string | undefined {
  const { window, limits } = situation;
  const [own, quickest] = [
    echoMs(situation, member),
    lowest(window.members.map((one) => echoMs(situation, one))),
  ];
  if (own === null || quickest === null || own < quickest * 2 + limits.echoMs) return undefined;
  return `it also takes ${millis(own)} over calls that need no disk, against ${millis(quickest)} on a peer: it may be short of CPU or memory instead`;
}

function slowSyncs(situation: Situation, member: MemberFacts): Detection[] {
  const { id, subject } = member;
  const [fsync, commit] = [slowIn(situation, member, 'fsync'), slowIn(situation, member, 'commit')];
  const logged = loggedSyncs(situation, member);
  if (!fsync && !commit && !logged) return [];
  const doubt = otherExplanation(situation, member);
  const figure = fsync
    ? `a WAL sync takes ${millis(fsync.meanMs ?? 0)}`
    : commit
      ? `a commit takes ${millis(commit.meanMs ?? 0)}`
      : 'WAL syncs take over a second';
  const log = wholeLogOf(situation.evidence, id);
  const doubtful = `On ${subject} ${figure}, but the disk may not be to blame.`;
  const others = situation.window.members.filter((other) => other !== member);
  return [
    {
      id: 'etcd-slow-disk',
      subject,
      severity: 'warning',
      proof: doubt ? 'indirect' : 'confirmed',
      summary: doubt ? doubtful : `etcd's disk on ${subject} is slow: ${figure}.`,
      ifExplained: { summary: doubtful },
      evidence: [
        fsync && diskPhrase('WAL sync', fsync),
        commit && diskPhrase('backend commit', commit),
        logged,
        doubt,
        ...others.map((other) => other.fsync && `${other.subject}: ${diskPhrase('WAL sync', other.fsync)}`),
        endingPhrase(log, 'slowSyncs'),
      ],
      next: `Run \`iostat -x 1\` on ${subject} to see what else writes to that disk, or whether the volume is throttled. etcd wants an SSD of its own.`,
      size: fsync?.meanMs ?? 0,
      ended: (fsync ?? commit) ? null : endOf(log, 'slowSyncs'),
    },
  ];
}

/** A write that never returns is in no histogram, so its only trace is that the member hangs. */
function blocked({ state, subject, problem, fsync }: MemberFacts): Detection[] {
  if (state !== 'up' || !problem) return [];
  return [
    {
      id: 'etcd-slow-disk',
      subject,
      severity: 'warning',
      proof: 'unconfirmed',
      summary: `etcd on ${subject} runs but is blocked, as when a write to its disk does not return.`,
      evidence: [problem, !fsync && 'a defrag looks the same; its metrics would tell'],
      next: `Unless a defrag is under way, run \`iostat -x 1\` and \`dmesg\` on ${subject}.`,
    },
  ];
}

export const slowDisk: Rule = (situation) =>
  situation.window.members.flatMap((member) => [
    ...slowSyncs(situation, member),
    ...blocked(member),
    ...slowSinceStart(situation, member),
  ]);
