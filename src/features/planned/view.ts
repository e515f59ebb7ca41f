import { list } from '../../core/format.ts';
import { epochSeconds, oneOf, reported } from '../../core/metric.ts';
import type { Metric } from '../../core/metric.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Section } from '../../core/view.ts';
import { preflightsOf, verdictTones, verdictWords } from './preflight/preflight.ts';
import { verdicts } from './preflight/types.ts';
import type { Preflight } from './preflight/types.ts';

/** The reasons behind each verdict, once for all the masters that share them. */
function reasonLines(answers: Preflight[]): string[] {
  const mastersByReason = new Map<string, string[]>();
  for (const { master, verdict, checks } of answers) {
    const decisive = checks.flatMap(({ reasons }) => reasons).filter((it) => it.verdict === verdict);
    for (const { text } of verdict === 'safe' ? [] : decisive) {
      mastersByReason.set(text, [...(mastersByReason.get(text) ?? []), master]);
    }
  }
  return [...mastersByReason].map(
    ([text, masters]) => `For ${masters.length === answers.length ? 'each' : list(masters)}: ${text}`,
  );
}

export function preflightSection(report: ClusterReport): Section {
  const answers = preflightsOf(report);
  const rows = answers.map(({ master, verdict }) => [
    master,
    // A risk of planned work is no warning about the cluster.
    { text: verdictWords[verdict], tone: verdict === 'risky' ? ('info' as const) : verdictTones[verdict] },
  ]);
  const blocks: Section['blocks'] = [
    {
      only: 'page',
      label: 'Whether each master may be taken down',
      table: { head: ['Master', 'Taking it down is'], rows },
    },
    { only: 'page', bullets: reasonLines(answers) },
    { only: 'page', note: ['`planeprobe preflight MASTER` measures again, and gives every check.'] },
  ];
  return { id: 'preflight', title: 'May a master go down?', blocks: rows.length > 0 ? blocks : [] };
}

export const plannedMetrics: Metric[] = [
  reported(
    'preflight',
    '1 for the answer to "may this master go down now?"',
    ['subject', 'verdict'],
    (report) =>
      preflightsOf(report).flatMap(({ master, verdict }) =>
        oneOf('verdict', verdicts, verdict, { subject: master }),
      ),
  ),
  reported(
    'master_in_maintenance',
    'For a cordoned master: 1 while its being down needs no page, else 0',
    ['subject'],
    ({ maintenance = [] }) => maintenance.map(({ master, excused }) => [{ subject: master }, excused]),
  ),
  reported(
    'etcd_backup_timestamp_seconds',
    'When the latest backup that can be seen was made',
    [],
    ({ planned }) => [[{}, epochSeconds(planned.backup?.at ?? null)]],
  ),
];
