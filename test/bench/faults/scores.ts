import { claims, judge, verdicts, type Verdict } from './judge.ts';
import type { Scenario } from './scenarios.ts';
import { views, type Trial, type View } from './trial.ts';

export interface Run extends Trial {
  scenario: Scenario;
}

const row = (cells: readonly unknown[]) => `| ${cells.join(' | ')} |`;
export const header = (cells: readonly string[]) => `${row(cells)}\n${row(cells.map(() => '---'))}`;

const judged = (run: Run, view: View) => judge(run.reports[view], run.causes, run.scenario.alsoTrue);
export const count = (runs: Run[], view: View, verdict: Verdict) =>
  runs.filter((run) => judged(run, view).verdict === verdict).length;

/** How long `serve` took to name the cause. */
export function secondsOf(run: Run): number | undefined {
  const { verdict, report } = judged(run, 'serve');
  return verdict === 'right' ? Math.round((Date.parse(report!.observedAt) - run.since) / 1000) : undefined;
}

function cell(run: Run, view: View): string {
  const { verdict, report } = judged(run, view);
  if (verdict === 'right') return view === 'serve' ? `right, ${secondsOf(run)} s` : verdict;
  const first = report && (claims(report)[0] ?? report.findings[0]);
  return first ? `${verdict} (${first.id} on ${first.subject})` : verdict;
}

function alertsOf({ alerts, since }: Run): string {
  const first = alerts.toSorted((a, b) => b.firesAt - a.firesAt);
  const times = new Map(first.map(({ labels, firesAt }) => [labels.alertname, firesAt]));
  return [...times].map(([name, at]) => `${name}, ${Math.round((at - since) / 60_000)} min`).join('; ');
}

export const trialHeader = header(['Scenario', 'Injected', ...views, 'Alerts of --rules']);
export const trialRow = (run: Run) =>
  row([run.scenario.name, run.what, ...views.map((view) => cell(run, view)), alertsOf(run)]);

export function scoreTable(faults: Run[], harmless: Run[]): string {
  const rows = views.map((view) => [
    view,
    ...verdicts.map((verdict) => count(faults, view, verdict)),
    count(harmless, view, 'false alarm'),
  ]);
  const first = `Of ${faults.length} faults`;
  return [header([first, ...verdicts, `false alarms, of ${harmless.length}`]), ...rows.map(row)].join('\n');
}

/** What the alerts of `--rules` noticed, beside `serve`. */
export function alertScore(faults: Run[]): { text: string; missed: Run[] } {
  const noticed = faults.filter(({ alerts }) => alerts.length > 0);
  const minutes = noticed
    .map(({ alerts, since }) => (Math.min(...alerts.map(({ firesAt }) => firesAt)) - since) / 60_000)
    .sort((a, b) => a - b);
  const median = minutes[Math.floor(minutes.length / 2)]?.toFixed(0) ?? '-';
  const missed = noticed.filter((run) => judged(run, 'serve').verdict === 'false OK');
  const text = `The alerts noticed ${noticed.length} of ${faults.length}, and fire after a median of ${median} min. serve said OK to ${missed.length} of those.`;
  return { text, missed };
}
