import { bytes, millis, number, plural } from '../../text/format.ts';
import type { MemberFacts, SlowRequestFacts } from '../facts.ts';
import { citeSlowest, withinLog } from '../files/course.ts';
import { measureSlowRequests } from '../measure/slow-requests.ts';
import { isMemberSlow, paceOf, warnsOfSlowRequests } from '../pace.ts';
import { cite, etcdOn, groupPhrase, readsPhrase, within } from '../phrases.ts';
import type { Draft, Rule, Situation } from '../rule.ts';

function loggedBy(
  { evidence, windowMs }: Situation,
  member: MemberFacts,
  spanMs = windowMs,
): SlowRequestFacts {
  return measureSlowRequests({ evidence, spanMs }, [member]);
}

export const largeRequests: Rule = {
  area: 'control-plane',
  ids: ['etcd-large-requests'],
  run(situation) {
    const { window, round, limits, topology } = situation;
    const largeIn = ({ groups, by }: SlowRequestFacts): SlowRequestFacts['groups'] =>
      by?.range ? groups.filter(({ maxBytes }) => maxBytes >= limits.largeResponseBytes) : [];
    return window.members.flatMap((member, index): Draft[] => {
      const logged = loggedBy(situation, member);
      const large = largeIn(logged);
      const sent = round.members[index]?.clientSentBytesPerSecond ?? 0;
      const flooding = sent >= limits.clientSentBytesPerSecond;
      const traffic = flooding ? [`it sends ${bytes(sent)} a second to its clients`] : [];
      const common = {
        id: 'etcd-large-requests',
        subject: member.subject,
        suspects: ['requests'],
      } satisfies Partial<Draft>;
      const [top] = large;
      const ongoing =
        topology.origin === 'files' || flooding || largeIn(loggedBy(situation, member, 0)).length > 0;
      if (top && ongoing) {
        // Every large cluster lists a lot now and then.
        const harmful = (logged.by?.range ?? 0) >= 3 || paceOf(situation).slow === true;
        return [
          {
            ...common,
            severity: harmful || flooding ? 'warning' : 'info',
            role: harmful ? 'cause' : flooding ? 'suspected' : 'incidental',
            summary: `Large requests load ${etcdOn(member)}: ${groupPhrase(top)}.`,
            evidence: [
              ...large.map((group) => groupPhrase(group) + cite(situation, 'etcd-log', member.id)),
              ...traffic,
            ],
            next: `Find the client that lists ${top.resource} in the audit log of that master's API server, and make it page or use an informer.`,
            weight: 80 + Math.min(5, top.bytes / 1e9),
          },
        ];
      }
      if (!flooding || !(round.members[index]?.slowRequests || isMemberSlow(situation, member))) return [];
      return [
        {
          ...common,
          severity: 'warning',
          role: 'suspected',
          summary: `${etcdOn(member)} sends ${bytes(sent)} a second to its clients, which suggests large LISTs.`,
          evidence: [`${plural(member.slowRequests ?? 0, 'slow request')} ${within(window)}`],
          next: "etcd's log names the resource; a snapshot being saved looks the same from here.",
          weight: 80,
        },
      ];
    });
  },
};

export const slowRequests: Rule = {
  area: 'control-plane',
  ids: ['etcd-slow-requests'],
  run(situation, earlier) {
    const { window } = situation;
    const explained = earlier.some(({ role }) => role === 'cause' || role === 'suspected');
    return window.members
      .filter((member) => isMemberSlow(situation, member))
      .map((member) => {
        const { maxMs, by, groups } = loggedBy(situation, member);
        const { slowRequests: count, slowRequestsPerMinute: rate, reads } = member;
        const counted = `${plural(count ?? 0, 'slow request')} ${withinLog(situation.evidence, member.id) ?? within(window)}`;
        const pace = `${rate ? `, ${number(rate)} a minute` : ''}${maxMs ? `, up to ${millis(maxMs)}` : ''}`;
        return {
          id: 'etcd-slow-requests',
          subject: member.subject,
          severity: 'warning',
          role: 'symptom',
          summary: warnsOfSlowRequests(situation, member)
            ? `${etcdOn(member)} logged ${counted}.`
            : `Reads through ${etcdOn(member)} are slow.`,
          evidence: [
            count !== null && `${counted}${pace}${citeSlowest(situation.evidence, member.id)}`,
            reads && readsPhrase(reads),
            by &&
              by.disk + by.raft + by.range > 0 &&
              `${by.disk > 0 ? `waiting on the disk: ${by.disk}; ` : 'waiting '}on raft: ${by.raft}; large ranges: ${by.range}`,
            ...groups.slice(0, 3).map(groupPhrase),
          ].filter((line) => typeof line === 'string'),
          next: explained
            ? 'Deal with the findings above this one. The member that complains is often not the guilty one.'
            : 'Measure the suspects that are not ruled out. The member that complains is often not the guilty one.',
          weight: 60 + Math.min(10, Math.log10(1 + (count ?? 0))),
        };
      });
  },
};
