import { plural } from '../../text/format.ts';
import { cite } from '../phrases.ts';
import type { Draft, Rule } from '../rule.ts';
import { clockTime, disarmedAt, logged } from './course.ts';
import { fewWarnings, lostContact } from './etcd-log.ts';
import { supervisorLostNetwork, supervisorTimeouts } from './supervisor.ts';

/** A paste does not say when it was taken, so an OOM kill that is not within the hour may still be the incident. */
const earlierOomKill: Rule = {
  area: 'control-plane',
  ids: ['apiserver-oom-killed'],
  run: (situation) =>
    situation.window.apiServers
      .filter(({ lastRestartReason }) => lastRestartReason === 'OOMKilled')
      .map(({ id, subject, lastRestartAt }): Draft => {
        const at = lastRestartAt === null ? null : Date.parse(lastRestartAt);
        const isHistory = at !== null && situation.now - at > 24 * 3_600_000;
        return {
          id: 'apiserver-oom-killed',
          subject,
          severity: isHistory ? 'info' : 'warning',
          role: isHistory ? 'incidental' : 'symptom',
          summary: `The API server on ${subject} was last OOM-killed${at === null ? '' : ` at ${clockTime(at)}`}.`,
          evidence: [`its last container ended with OOMKilled${cite(situation, 'apiserver-pod', id)}`],
          next: "If that is when the trouble was, add etcd's log of the same minutes and `free` from that host.",
          suspects: ['memory', 'apiserver'],
        };
      }),
};

/** Raised only if the alarm no longer stands: it was disarmed, or a status shows none. */
const pastAlarm: Rule = {
  area: 'control-plane',
  ids: ['etcd-alarm'],
  run(situation): Draft[] {
    const { evidence, topology } = situation;
    const seen = topology.members
      .map(({ id }) => logged(evidence, id, 'quotaExceeded'))
      .find(({ count }) => count > 0);
    if (!seen) return [];
    const at = disarmedAt(situation);
    return [
      {
        id: 'etcd-alarm',
        subject: topology.cluster,
        severity: 'warning',
        role: 'incidental',
        summary: `etcd had exceeded its quota and refused writes; ${at === null ? 'its status shows no alarm' : `the alarm was disarmed at ${clockTime(at)}`}.`,
        evidence: [`${plural(seen.count, 'log line')} of an exceeded quota (${seen.cite ?? ''})`],
        next: 'Find out what filled the database, or it will fill again.',
        suspects: ['database'],
      },
    ];
  },
};

function forFiles(rule: Rule): Rule {
  return {
    ...rule,
    run: (situation, earlier) => (situation.topology.origin === 'files' ? rule.run(situation, earlier) : []),
  };
}

/** They come last: where a rule for live clusters has raised the same finding, that one stands. */
export const fileRules: readonly Rule[] = [
  lostContact,
  pastAlarm,
  fewWarnings,
  earlierOomKill,
  supervisorTimeouts,
  supervisorLostNetwork,
].map(forFiles);
