import type { Rule } from '../../../core/rule.ts';
import { highest, median, sum } from '../../../core/numbers.ts';
import { cited, millis, number, plural } from '../../../core/format.ts';

export const clockDrift: Rule = ({ window, limits, evidence, windowMs, topology }) => {
  const common = {
    id: 'etcd-clock-drift',
    severity: 'warning',
    proof: 'no-effect',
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
        cited(plural(count, 'warning'), warnings[0]?.cite),
        'a stalled peer causes the same warning',
      ],
    },
  ];
};
