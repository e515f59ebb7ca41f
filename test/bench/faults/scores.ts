import { claims, judge, nameable, placeOf, verdicts, type Judged, type Verdict } from './judge.ts';
import { views, type Recording, type Replayed, type View } from './recording.ts';
import type { Scenario } from './scenario.ts';

export interface Run extends Omit<Recording, 'bundle' | 'alone' | 'rounds'> {
  scenario: Scenario;
  /** How many rounds before the injection were not OK, which shows a disturbed recording or a false alarm. */
  earlyWarnings: number;
  judged: Partial<Record<View, Judged>>;
}

const row = (cells: readonly unknown[]) => `| ${cells.join(' | ')} |`;
export const header = (cells: readonly string[]) => `${row(cells)}\n${row(cells.map(() => '---'))}`;

export function runOf(scenario: Scenario, recording: Recording, { healthy, reports }: Replayed): Run {
  const { what, causes, since, load, harm, alerts } = recording;
  const answer = { ...scenario, causes };
  const judged = Object.entries(reports).map(([view, seen]) => [view, judge(seen, answer)]);
  return {
    ...{ what, causes, since, load, harm, alerts },
    scenario,
    earlyWarnings: healthy.filter(({ status }) => status !== 'ok').length,
    judged: Object.fromEntries(judged),
  };
}

const isFault = ({ causes }: Run) => causes.length > 0;

/** A fault that did not hurt its user, or a look-alike that did, proves nothing. */
export const counts = (run: Run) => run.harm === undefined || run.harm.harmed === isFault(run);

const seenBy = (runs: Run[], view: View) => runs.filter((run) => counts(run) && run.judged[view]);

/** How long `serve` took to find the cause. */
function secondsOf({ judged: { serve }, since }: Run): number | undefined {
  if (serve?.verdict !== 'found') return undefined;
  return Math.round((Date.parse(serve.report!.observedAt) - since!) / 1000);
}

function outcome({ verdict, named, located }: Judged): string {
  if (verdict !== 'found') return verdict;
  if (named && located) return 'named and located';
  return located ? 'located only' : 'named only';
}

function notes(run: Run): string {
  const all = [
    run.load !== undefined && `load ${run.load.toFixed(1)}`,
    run.earlyWarnings > 0 && `${run.earlyWarnings} rounds warned before the injection`,
    !counts(run) && `not counted, for the user had ${run.harm!.text}`,
  ];
  return all.filter(Boolean).join('; ');
}

export function progressLine(run: Run): string {
  const outcomes = Object.entries(run.judged).map(([view, judged]) => `${view}: ${outcome(judged)}`);
  const alerts = [...new Set(run.alerts?.map(({ labels }) => labels.alertname))].join(', ');
  const parts = [run.what, run.harm?.text, ...outcomes, alerts, notes(run)];
  return `${run.scenario.name}: ${parts.filter(Boolean).join(' | ')}`;
}

/** One line for each miss. With the general judgement alone, nothing can be named. */
export function missLines(run: Run, general: boolean): string[] {
  const mustName = !general && nameable(run.causes);
  return Object.entries(run.judged).flatMap(([view, judged]) => {
    const { verdict, named, located, report } = judged;
    if (verdict === 'quiet' || (located && (named || !mustName))) return [];
    const first = report && (claims(report)[0] ?? report.findings[0]);
    const leader = first ? `${first.id} on ${first.subject}, ${placeOf(first)}` : 'no finding';
    const answer = [run.scenario.places?.join(' or '), run.what].filter(Boolean).join(', ');
    const wanted = isFault(run) ? `; wanted ${answer}` : '';
    const line = `${run.scenario.name}, ${view}: ${outcome(judged)} (${leader}${wanted})`;
    return `- ${line} "${report?.headline}" [${notes(run)}]`;
  });
}

function tally(runs: Run[], view: View) {
  const seen = seenBy(runs, view);
  const faults = seen.filter(isFault);
  const count = (test: (judged: Judged) => boolean) => seen.filter((run) => test(run.judged[view]!)).length;
  return {
    faults: faults.length,
    harmless: seen.length - faults.length,
    nameable: faults.filter(({ causes }) => nameable(causes)).length,
    named: count(({ named }) => named),
    located: count(({ located }) => located),
    with: (wanted: Verdict) => count(({ verdict }) => verdict === wanted),
  };
}

export function scoreTable(runs: Run[]): string {
  const misses = verdicts.filter((verdict) => verdict !== 'found');
  const rows = views
    .filter((view) => seenBy(runs, view).length > 0)
    .map((view) => {
      const it = tally(runs, view);
      const [located, named] = [`${it.located} of ${it.faults}`, `${it.named} of ${it.nameable}`];
      const alarms = `${it.with('false alarm')} of ${it.harmless}`;
      return row([view, located, named, ...misses.map(it.with), alarms]);
    });
  return [header(['View', 'located', 'named', ...misses, 'false alarms']), ...rows].join('\n');
}

export function missedGoals(runs: Run[], general: boolean): string[] {
  const goals = (['serve', 'check'] as const).flatMap((view): [string, boolean][] => {
    const it = tally(runs, view);
    return [
      [`${view} locates 80%`, it.located >= 0.8 * it.faults],
      [`${view} names 95%`, general || it.named >= 0.95 * it.nameable],
      [`${view} gives no false OK`, it.with('false OK') === 0],
      [`${view} gives no wrong cause`, general || it.with('wrong cause') === 0],
      [`${view} gives no false alarm`, it.with('false alarm') === 0],
    ];
  });
  const inTime = (run: Run) => (secondsOf(run) ?? 0) <= (run.scenario.kind === 'outage' ? 30 : 60);
  goals.push(['serve finds an outage within 30 s, and the rest within 60 s', runs.every(inTime)]);
  return goals.flatMap(([goal, met]) => (met ? [] : goal));
}

/** What the alerts of `--rules` noticed, beside `serve`. */
export function alertScore(runs: Run[]): string {
  const faults = seenBy(runs, 'serve').filter(isFault);
  const noticed = faults.filter(({ alerts }) => alerts?.length);
  const minutes = noticed
    .map(({ alerts, since }) => (Math.min(...alerts!.map(({ firesAt }) => firesAt)) - since!) / 60_000)
    .sort((a, b) => a - b);
  const median = minutes[Math.floor(minutes.length / 2)]?.toFixed(0) ?? '-';
  const missed = noticed.filter(({ judged }) => judged.serve!.verdict === 'false OK').length;
  return `The alerts noticed ${noticed.length} of ${faults.length}, and fire after a median of ${median} min. serve said OK to ${missed} of those.`;
}
