import { loggedWarnings } from '../../../core/etcd-warnings.ts';
import { cited, millis, number, plural } from '../../../core/format.ts';
import type { Rule } from '../../../core/rule.ts';

const common = {
  id: 'etcd-clock-drift',
  severity: 'warning',
  proof: 'no-effect',
  next: 'Check time synchronisation on the masters: `chronyc tracking` or `timedatectl`.',
} as const;

const fromLogs: Rule = (situation) => {
  const { count, maxMs, cite } = loggedWarnings(situation, situation.window.members, 'clockDrift');
  if (count === 0) return [];
  const summary = `etcd warns that its members' clocks differ by up to ${millis(maxMs ?? 1000)}.`;
  const evidence = [cited(plural(count, 'warning'), cite), 'a stalled peer causes the same warning'];
  return [{ ...common, subject: situation.topology.cluster, summary, evidence }];
};

export const clockDrift: Rule = (situation) => {
  const clocks = situation.window.masters.flatMap(({ name, clock }) => (clock ? { name, ...clock } : []));
  // The masters are compared with each other, since planeprobe's own clock may be wrong. It only breaks a tie.
  const [middle] = clocks
    .toSorted((a, b) => a.offsetMs - b.offsetMs)
    .filter((_, index) => Math.abs(index - (clocks.length - 1) / 2) < 1)
    .sort((a, b) => Math.abs(a.offsetMs) - Math.abs(b.offsetMs));
  if (!middle || clocks.length === 1) return fromLogs(situation);
  const evidence = clocks.map(
    (it) =>
      `${it.name}: ${number(it.offsetMs)} ms from planeprobe's clock, give or take ${millis(it.uncertaintyMs)}`,
  );
  return clocks.flatMap(({ name, offsetMs, uncertaintyMs }) => {
    const apartMs = Math.abs(offsetMs - middle.offsetMs);
    if (apartMs - uncertaintyMs - middle.uncertaintyMs < situation.limits.clockDriftMs) return [];
    const side = offsetMs > middle.offsetMs ? 'ahead of' : 'behind';
    const summary = `The clock of ${name} is ${millis(apartMs)} ${side} the other masters'.`;
    return { ...common, subject: name, summary, evidence };
  });
};
