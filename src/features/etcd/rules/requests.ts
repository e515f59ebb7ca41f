import type { Detection, Rule, Situation } from '../../../core/rule.ts';
import { bytes, cited, duration, millis, number, plural } from '../../../core/format.ts';
import type { MemberFacts, SlowRequestFacts } from '../../../core/facts.ts';
import { endOf, timelinePhrases, wholeLogOf, type WholeLog } from '../measure/whole-log.ts';
import { measureSlowRequests } from '../measure/slow-requests.ts';
import { isMemberSlow, warnsOfSlowRequests } from '../outcomes.ts';
import { etcdOn, groupPhrase, readsPhrase, within } from '../../../core/phrases.ts';

function loggedBy(
  { evidence, windowMs }: Situation,
  member: MemberFacts,
  spanMs = windowMs,
): SlowRequestFacts {
  return measureSlowRequests({ evidence, spanMs }, [member]);
}

/** Every large cluster lists a lot now and then. */
function harmOf(
  { health }: Situation,
  { by }: SlowRequestFacts,
  flooding: boolean,
): Pick<Detection, 'severity' | 'proof'> {
  if ((by?.range ?? 0) >= 3 || health.slow === true) return { severity: 'warning', proof: 'confirmed' };
  return flooding ? { severity: 'warning', proof: 'unconfirmed' } : { severity: 'info', proof: 'no-effect' };
}

export const largeRequests: Rule = (situation) => {
  const { window, round, limits, past } = situation;
  const largeIn = ({ groups, by }: SlowRequestFacts): SlowRequestFacts['groups'] =>
    by?.range ? groups.filter(({ maxBytes }) => maxBytes >= limits.largeResponseBytes) : [];
  return window.members.flatMap((member, index): Detection[] => {
    const logged = loggedBy(situation, member);
    const large = largeIn(logged);
    const sent = round.members[index]?.clientSentBytesPerSecond ?? 0;
    const flooding = sent >= limits.clientSentBytesPerSecond;
    const traffic = flooding ? [`it sends ${bytes(sent)} a second to its clients`] : [];
    const common = {
      id: 'etcd-large-requests',
      subject: member.subject,
    } satisfies Partial<Detection>;
    const [top] = large;
    const ongoing = past || flooding || largeIn(loggedBy(situation, member, 0)).length > 0;
    if (top && ongoing) {
      return [
        {
          ...common,
          ...harmOf(situation, logged, flooding),
          summary: `Large requests load ${etcdOn(member)}: ${groupPhrase(top)}.`,
          evidence: [
            ...large.map((group) => groupPhrase(group) + situation.evidence.cite('etcd-log', member.id)),
            ...traffic,
          ],
          next: `Find the client that lists ${top.resource} in the audit log of that master's API server, and make it page or use an informer.`,
          size: top.bytes,
        },
      ];
    }
    if (!flooding || !(round.members[index]?.slowRequests || isMemberSlow(situation, member))) return [];
    return [
      {
        ...common,
        severity: 'warning',
        proof: 'unconfirmed',
        summary: `${etcdOn(member)} sends ${bytes(sent)} a second to its clients, which suggests large LISTs.`,
        evidence: [`${plural(member.slowRequests ?? 0, 'slow request')} ${within(window)}`],
        next: "etcd's log names the resource; a snapshot being saved looks the same from here.",
      },
    ];
  });
};

function withinLog({ from, to }: WholeLog): string {
  return from && to && to > from ? `in ${duration(to - from)}` : 'in its log';
}

function waitsPhrase(by: SlowRequestFacts['by']): string | undefined {
  if (!by || by.disk + by.raft + by.range === 0) return undefined;
  return `${by.disk > 0 ? `waiting on the disk: ${by.disk}; ` : 'waiting '}on raft: ${by.raft}; large ranges: ${by.range}`;
}

const caution = 'The member that complains is often not the guilty one.';

export const slowRequests: Rule = (situation) =>
  situation.window.members.flatMap((member): Detection[] => {
    const { window, evidence } = situation;
    if (!isMemberSlow(situation, member)) return [];
    const log = wholeLogOf(evidence, member.id);
    const { maxMs, by, groups } = loggedBy(situation, member);
    const slowest = log?.signs.find((sign) => sign.name === 'slowRequests' && sign.maxMs === maxMs);
    const { slowRequests: count, slowRequestsPerMinute: rate, reads } = member;
    const counted = `${plural(count ?? 0, 'slow request')} ${log ? withinLog(log) : within(window)}`;
    const pace = `${rate ? `, ${number(rate)} a minute` : ''}${maxMs ? `, up to ${millis(maxMs)}` : ''}`;
    return [
      {
        id: 'etcd-slow-requests',
        subject: member.subject,
        severity: 'warning',
        proof: 'indirect',
        summary: warnsOfSlowRequests(situation, member)
          ? `${etcdOn(member)} logged ${counted}.`
          : `Reads through ${etcdOn(member)} are slow.`,
        evidence: [
          count !== null && cited(counted + pace, slowest?.cite ?? null),
          reads && readsPhrase(reads),
          waitsPhrase(by),
          ...groups.slice(0, 3).map(groupPhrase),
          ...timelinePhrases(log),
        ],
        next: `Measure the suspects that are not ruled out. ${caution}`,
        ifExplained: { next: `Deal with the findings above this one. ${caution}` },
        size: count ?? 0,
        ended: endOf(log, 'slowRequests'),
      },
    ];
  });
