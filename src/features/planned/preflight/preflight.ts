import { mastersOf } from '../../../core/masters.ts';
import type { Master } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { backupExists, clientsHaveAnotherWay, whatIsHit, willStartAgain } from './checks.ts';
import { othersCarryOn } from './others.ts';
import { verdicts } from './types.ts';
import type { Check, CheckId, Preflight, Question, Reason, Verdict } from './types.ts';
import { upgradeIsSupported } from './upgrade.ts';

export const verdictWords: Record<Verdict, string> = {
  safe: 'safe',
  risky: 'safe, with risks',
  unsafe: 'not safe',
  unknown: 'cannot tell',
};

export const verdictTones = { safe: 'ok', risky: 'warning', unsafe: 'critical', unknown: 'unknown' } as const;

function worst(items: { verdict: Verdict }[]): Verdict {
  return verdicts.find((verdict) => items.some((item) => item.verdict === verdict)) ?? 'unknown';
}

function check(id: CheckId, title: string, reasons: Reason[]): Check {
  const worstFirst = reasons.toSorted((a, b) => verdicts.indexOf(a.verdict) - verdicts.indexOf(b.verdict));
  return { id, title, verdict: worst(reasons), reasons: worstFirst };
}

/** Pure. `upgrade` is the minor version of Kubernetes that the master is to get. */
export function preflightOf(report: ClusterReport, master: Master, upgrade?: number): Preflight {
  const others = mastersOf(report).filter(({ address }) => address !== master.address);
  const question: Question = { report, master, others, now: Date.parse(report.observedAt) };
  const checks = [
    check('others', 'The rest can carry on', othersCarryOn(question)),
    check('clients', 'Clients have another way', clientsHaveAnotherWay(question)),
    check('restart', 'It will start again', willStartAgain(question)),
    check('impact', 'What will be hit', whatIsHit(question)),
    check('backup', 'A backup exists', backupExists(question)),
    ...(upgrade === undefined
      ? []
      : [check('upgrade', 'The upgrade is supported', upgradeIsSupported(question, upgrade))]),
  ];
  const { name: cluster, observedAt } = report;
  return { schemaVersion: 1, cluster, master: master.name, observedAt, verdict: worst(checks), checks };
}

/** Files tell of the past, and no work is planned by them. */
export function preflightsOf(report: ClusterReport): Preflight[] {
  return report.origin === 'live' ? mastersOf(report).map((master) => preflightOf(report, master)) : [];
}
