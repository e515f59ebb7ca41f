import { quantileMs } from '../../../core/counters.ts';
import { loggedWarnings } from '../../../core/etcd-warnings.ts';
import { onStalledHost, type DiskLatency, type MemberFacts } from '../../../core/facts.ts';
import { cited, millis, plural } from '../../../core/format.ts';
import { lowest, sum } from '../../../core/numbers.ts';
import { diskPhrase, etcdOn } from '../../../core/phrases.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { endingPhrase, endOf, wholeLogOf } from '../measure/whole-log.ts';

/** What the three ways to see a slow disk do not share. */
type Sign = Omit<Detection, 'id' | 'subject' | 'severity'>;

/** The two writes that etcd times. */
const writes = [
  { field: 'fsync', limit: 'fsyncSlowMs', name: 'WAL sync', one: 'a WAL sync', all: 'WAL syncs' },
  { field: 'commit', limit: 'commitSlowMs', name: 'backend commit', one: 'a commit', all: 'Backend commits' },
] as const;
type SlowWrite = (typeof writes)[number] & DiskLatency;

/** One long sample, as after a pause of the process, moves the mean but is no slow disk. */
function isSlow(latency: DiskLatency | null | undefined, limitMs: number): latency is DiskLatency {
  if (!latency || (latency.meanMs ?? 0) < limitMs) return false;
  return latency.slow >= 3 || (latency.slow >= 2 && latency.slow * 2 >= latency.count);
}

/** Slow in this round, or over the window and not over yet. */
function slowWrites({ round, limits }: Situation, member: MemberFacts): SlowWrite[] {
  return writes.flatMap((write) => {
    const latest = round.members.find(({ id }) => id === member.id)?.[write.field];
    const slow = latest?.slow && [latest, member[write.field]].find((it) => isSlow(it, limits[write.limit]));
    return slow ? { ...write, ...slow } : [];
  });
}

/** etcd logs a sync only from one second up, so the log can implicate the disk but never clear it. */
function loggedSyncs(situation: Situation, member: MemberFacts): string | undefined {
  const { count, maxMs, cite } = loggedWarnings(situation, [member], 'slowSyncs');
  const latest = situation.evidence.recent('etcd-log', member.id, situation.windowMs).at(-1);
  if (count < 2 || (!situation.past && !latest?.value.slowSyncs.count)) return undefined;
  return cited(`its log shows ${plural(count, 'slow WAL sync')}, up to ${millis(maxMs ?? 1000)}`, cite);
}

function echoMs({ evidence }: Situation, { id }: MemberFacts): number | null {
  const { ms = [] } = evidence.value('etcd-echoes', id) ?? {};
  // Without its slowest, which may be one pause of the garbage collector.
  return ms.length >= 4 ? (sum(ms) - Math.max(...ms)) / (ms.length - 1) : null;
}

/** etcd times a sync by the wall clock, so whatever holds the process up shows as a slow disk. */
function otherExplanation(situation: Situation, member: MemberFacts): string | undefined {
  if (onStalledHost(situation.round, member))
    return 'other programs on that host are held up too: it may be short of CPU or memory instead';
  const { evidence } = situation;
  if (
    evidence.latest('etcd-echoes', member.id)?.missing?.reason === 'timeout' &&
    evidence.each('host-cpu').length === 0
  )
    return 'it does not answer calls that need no disk either: it may be short of CPU or memory instead';
  const own = echoMs(situation, member);
  const quickest = lowest(situation.window.members.map((one) => echoMs(situation, one)));
  if (own === null || quickest === null || own < quickest * 2 + situation.limits.echoMs) return undefined;
  return `it also takes ${millis(own)} over calls that need no disk, against ${millis(quickest)} on a peer: it may be short of CPU or memory instead`;
}

function slowNow(situation: Situation, member: MemberFacts): Sign | undefined {
  const { id, subject } = member;
  const slow = slowWrites(situation, member);
  const [first] = slow;
  const logged = loggedSyncs(situation, member);
  if (!first && !logged) return undefined;
  const doubt = otherExplanation(situation, member);
  const figure = first ? `${first.one} takes ${millis(first.meanMs ?? 0)}` : 'WAL syncs take over a second';
  const log = wholeLogOf(situation.evidence, id);
  const doubtful = `On ${subject} ${figure}, but the disk may not be to blame.`;
  const others = situation.window.members.filter((other) => other !== member);
  return {
    proof: doubt ? 'indirect' : 'confirmed',
    summary: doubt ? doubtful : `etcd's disk on ${subject} is slow: ${figure}.`,
    ifExplained: { summary: doubtful },
    evidence: [
      ...slow.map((write) => diskPhrase(write.name, write)),
      logged,
      doubt,
      ...others.map((other) => other.fsync && `${other.subject}: ${diskPhrase('WAL sync', other.fsync)}`),
      endingPhrase(log, 'slowSyncs'),
    ],
    next: `Run \`iostat -x 1\` on ${subject} to see what else writes to that disk, or whether the volume is throttled. etcd wants an SSD of its own.`,
    size: slow.find(({ field }) => field === 'fsync')?.meanMs ?? 0,
    ended: first ? null : endOf(log, 'slowSyncs'),
  };
}

/** A write that never returns is in no histogram, so its only trace is that the member hangs. */
function blocked({ state, subject, problem, fsync }: MemberFacts): Sign | undefined {
  if (state !== 'up' || !problem) return undefined;
  return {
    proof: 'unconfirmed',
    summary: `etcd on ${subject} runs but is blocked, as when a write to its disk does not return.`,
    evidence: [problem, !fsync && 'a defrag looks the same; its metrics would tell'],
    next: `Unless a defrag is under way, run \`iostat -x 1\` and \`dmesg\` on ${subject}.`,
  };
}

/** A saved page is the only reading that there will be. A disk that stalls now and then has a good mean. */
function slowSinceStart({ evidence, limits, past }: Situation, member: MemberFacts): Sign | undefined {
  const metrics = past && !member.fsync ? evidence.value('etcd-metrics', member.id) : undefined;
  for (const { field, limit, name, all } of writes) {
    const total = metrics?.[field];
    if (!total || total.count < 20) continue;
    const meanMs = (total.sum / total.count) * 1000;
    const p99Ms = total.count >= 500 ? quantileMs(total, 0.99) : null;
    const tailMs = p99Ms ?? 0;
    if (meanMs < limits[limit] && tailMs < limits[limit] * 2) continue;
    const how =
      meanMs >= limits[limit]
        ? `averaged ${millis(meanMs)}`
        : `taken over ${millis(tailMs)} once in a hundred`;
    const figure = diskPhrase(name, { count: total.count, meanMs, p50Ms: null, p99Ms, slow: 0 });
    return {
      proof: 'unconfirmed',
      summary: `${all} of ${etcdOn(member)} have ${how} since it started.`,
      evidence: [figure + evidence.cite('etcd-metrics', member.id), 'one reading cannot say when'],
      next: "Add two readings of that member's /metrics, a minute apart, which show how the disk does now.",
    };
  }
  return undefined;
}

export const slowDisk: Rule = (situation) =>
  situation.window.members.flatMap((member) => {
    const sign = slowNow(situation, member) ?? blocked(member) ?? slowSinceStart(situation, member);
    return sign ? { id: 'etcd-slow-disk', subject: member.subject, severity: 'warning', ...sign } : [];
  });
