import { millis, number, plural } from '../../text/format.ts';
import { highest, median, sum } from '../measure/numbers.ts';
import { cite, etcdOn } from '../phrases.ts';
import type { Draft, Rule } from '../rule.ts';

export const lagging: Rule = {
  area: 'control-plane',
  ids: ['etcd-member-lagging'],
  run: (situation) =>
    situation.window.members
      .filter(({ lagEntries, state }) => state === 'up' && (lagEntries ?? 0) >= situation.limits.lagEntries)
      .map((member) => ({
        id: 'etcd-member-lagging',
        subject: member.subject,
        // A learner is there to catch up.
        severity: member.learner ? 'info' : 'warning',
        role: member.learner ? 'incidental' : 'symptom',
        summary: `${etcdOn(member)} is ${number(member.lagEntries ?? 0)} entries behind.`,
        evidence: [`raft index ${number(member.raftIndex ?? 0)}${cite(situation, 'etcd-status', member.id)}`],
        next: `Look at ${member.subject}'s disk, CPU and link to the leader. Do not defragment or restart other members meanwhile.`,
        weight: 75,
      })),
};

export const leaderFlapping: Rule = {
  area: 'control-plane',
  ids: ['etcd-leader-flapping'],
  run: ({ window: { quorum }, topology, limits }) =>
    (quorum.elections ?? 0) >= limits.elections
      ? [
          {
            id: 'etcd-leader-flapping',
            subject: topology.cluster,
            severity: 'warning',
            role: 'symptom',
            summary: `etcd has held ${plural(quorum.elections ?? 0, 'election')} within ten minutes.`,
            evidence: [
              quorum.leader ? `the leader is now ${quorum.leader}` : 'no leader is known',
              'writes stop during each election',
            ],
            next: "Unless members are being restarted on purpose, look at the former leaders' disk, CPU and network.",
            weight: 80,
          },
        ]
      : [],
};

export const clockDrift: Rule = {
  area: 'control-plane',
  ids: ['etcd-clock-drift'],
  run({ window, limits, evidence, windowMs, topology }): Draft[] {
    const common = {
      id: 'etcd-clock-drift',
      severity: 'warning',
      role: 'incidental',
      next: 'Check time synchronisation on the masters: `chronyc tracking` or `timedatectl`.',
    } as const;
    const clocks = window.masters.flatMap(({ name, clock }) => (clock ? [{ name, ...clock }] : []));
    if (clocks.length > 1) {
      // Against each other, since planeprobe's own clock may be the wrong one.
      const middle = median(clocks.map(({ offsetMs }) => offsetMs)) ?? 0;
      const slack = clocks.find(({ offsetMs }) => offsetMs === middle)?.uncertaintyMs ?? 0;
      return clocks
        .filter(
          ({ offsetMs, uncertaintyMs }) =>
            Math.abs(offsetMs - middle) - uncertaintyMs - slack >= limits.clockDriftMs,
        )
        .map(({ name, offsetMs }) => ({
          ...common,
          subject: name,
          summary: `The clock of ${name} is ${millis(Math.abs(offsetMs - middle))} ${offsetMs > middle ? 'ahead of' : 'behind'} the other masters'.`,
          evidence: clocks.map(
            (clock) =>
              `${clock.name}: ${number(clock.offsetMs)} ms from planeprobe's clock, give or take ${millis(clock.uncertaintyMs)}`,
          ),
        }));
    }
    const logs = window.members.flatMap(({ id }) => evidence.recent('etcd-log', id, windowMs));
    const warnings = logs.map(({ value }) => value.clockDrift).filter(({ count }) => count > 0);
    const count = sum(warnings.map((events) => events.count));
    if (count === 0) return [];
    return [
      {
        ...common,
        subject: topology.cluster,
        summary: `etcd warns that its members' clocks differ by up to ${millis(highest(warnings.map(({ maxMs }) => maxMs)) ?? 1000)}.`,
        evidence: [
          `${plural(count, 'warning')}${warnings[0]?.cite ? ` (${warnings[0].cite})` : ''}`,
          'a stalled peer causes the same warning',
        ],
      },
    ];
  },
};
