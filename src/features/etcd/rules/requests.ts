import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { bytes, cited, duration, millis, number, plural } from '../../../core/format.ts';
import type { MemberFacts, RequestGroup, SlowRequestFacts } from '../../../core/facts.ts';
import { endOf, timelinePhrases, wholeLogOf, type WholeLog } from '../measure/whole-log.ts';
import { measureSlowRequests } from '../measure/slow-requests.ts';
import { isMemberSlow, warnsOfSlowRequests } from '../outcomes.ts';
import { etcdOn, groupPhrase, readsPhrase, within } from '../../../core/phrases.ts';

function largeRequestsOf(
  { evidence, limits }: Situation,
  member: MemberFacts,
  spanMs: number,
): { groups: RequestGroup[]; ranges: number } {
  const { groups, by } = measureSlowRequests({ evidence, spanMs }, [member]);
  const ranges = by?.range ?? 0;
  return {
    groups: groups.filter(({ maxBytes }) => ranges > 0 && maxBytes >= limits.largeResponseBytes),
    ranges,
  };
}

/** Every large cluster lists a lot now and then. */
function harmOf(causesDelay: boolean, isFlooding: boolean): Pick<Detection, 'severity' | 'proof'> {
  if (causesDelay) return { severity: 'warning', proof: 'confirmed' };
  return isFlooding
    ? { severity: 'warning', proof: 'unconfirmed' }
    : { severity: 'info', proof: 'no-effect' };
}

export const largeRequests: Rule = (situation) =>
  situation.window.members.flatMap((member, index) => {
    const { window, round, limits, past, evidence, health } = situation;
    const common = { id: 'etcd-large-requests', subject: member.subject, severity: 'warning' } as const;
    const { clientSentBytesPerSecond, slowRequests } = round.members[index] ?? member;
    const sent = clientSentBytesPerSecond ?? 0;
    const isFlooding = sent >= limits.clientSentBytesPerSecond;
    const traffic = `sends ${bytes(sent)} a second to its clients`;
    const { groups, ranges } = largeRequestsOf(situation, member, situation.windowMs);
    const [top] = groups;
    if (top && (past || isFlooding || largeRequestsOf(situation, member, 0).groups.length > 0)) {
      return {
        ...common,
        ...harmOf(ranges >= 3 || health.slow === true, isFlooding),
        summary: `Large requests load ${etcdOn(member)}: ${groupPhrase(top)}.`,
        evidence: [
          ...groups.map((group) => groupPhrase(group) + evidence.cite('etcd-log', member.id)),
          isFlooding && `it ${traffic}`,
        ],
        next: `Find the client that lists ${top.resource} in the audit log of that master's API server, and make it page or use an informer.`,
        size: top.bytes,
      };
    }
    if (!isFlooding || !(slowRequests || isMemberSlow(situation, member))) return [];
    return {
      ...common,
      proof: 'unconfirmed',
      summary: `${etcdOn(member)} ${traffic}, which suggests large LISTs.`,
      evidence: [`${plural(member.slowRequests ?? 0, 'slow request')} ${within(window)}`],
      next: "etcd's log names the resource; a snapshot being saved looks the same from here.",
    };
  });

function withinLog({ from, to }: WholeLog): string {
  return from && to && to > from ? `in ${duration(to - from)}` : 'in its log';
}

function waitsPhrase(by: SlowRequestFacts['by']): string | undefined {
  if (!by || by.disk + by.raft + by.range === 0) return undefined;
  return `${by.disk > 0 ? `waiting on the disk: ${by.disk}; ` : 'waiting '}on raft: ${by.raft}; large ranges: ${by.range}`;
}

const caution = 'The member that complains is often not the one at fault.';

export const slowRequests: Rule = (situation) =>
  situation.window.members.flatMap((member) => {
    const { window, evidence, windowMs } = situation;
    if (!isMemberSlow(situation, member)) return [];
    const log = wholeLogOf(evidence, member.id);
    const { maxMs, by, groups } = measureSlowRequests({ evidence, spanMs: windowMs }, [member]);
    const slowest = log?.signs.find((sign) => sign.name === 'slowRequests' && sign.maxMs === maxMs);
    const { slowRequests: count, slowRequestsPerMinute: rate, reads } = member;
    const counted = `${plural(count ?? 0, 'slow request')} ${log ? withinLog(log) : within(window)}`;
    const pace = `${rate ? `, ${number(rate)} a minute` : ''}${maxMs ? `, up to ${millis(maxMs)}` : ''}`;
    return {
      id: 'etcd-slow-requests',
      subject: member.subject,
      severity: 'warning',
      proof: 'indirect',
      summary: warnsOfSlowRequests(situation, member)
        ? `${etcdOn(member)} logged ${counted}.`
        : `Reads through ${etcdOn(member)} are slow.`,
      evidence: [
        count !== null && cited(counted + pace, slowest?.cite),
        reads && readsPhrase(reads),
        waitsPhrase(by),
        ...groups.slice(0, 3).map(groupPhrase),
        ...timelinePhrases(log),
      ],
      next: `Measure the suspects that are not ruled out. ${caution}`,
      ifExplained: { next: `Deal with the findings above this one. ${caution}` },
      size: count ?? 0,
      ended: endOf(log, 'slowRequests'),
    };
  });
