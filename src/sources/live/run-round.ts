import { withDeadline } from '../../access/failure.ts';
import { isTroubled } from '../../access/optional.ts';
import { isHeavy } from '../../access/probe.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Round } from '../../core/round.ts';
import type { Prober } from './prober.ts';

/** How long a timed probe has the thread and the servers to itself. One that needs longer has met something slow. */
const aloneMs = 300;

/** A figure is unusual a round before it is a finding, and that round must not be one of rest. */
function isQuiet(report: ClusterReport | null): boolean {
  return report?.status === 'ok' && !report.figures.some(({ unusual, mayHurt }) => unusual ?? mayHurt);
}

/**
 * One round of `serve`. A calm one runs the timed probes one after another, so that a latency holds neither our own
 * work nor the load of our other probes. It does not spread further, since that would delay the diagnosis.
 */
export async function runRound(prober: Prober): Promise<Round> {
  const { finished } = await prober.discover();
  const waiting = new Set(prober.runners.filter((runner) => !isHeavy(runner.probe) && runner.due));
  const running = [finished];
  let sparing = prober.calm && isQuiet(prober.report);
  const resting = sparing ? [...waiting].filter((runner) => runner.rest()) : [];
  for (const runner of resting) waiting.delete(runner);

  for (const runner of prober.calm ? [...waiting].filter(({ probe }) => probe.timed) : []) {
    waiting.delete(runner);
    const run = prober.run([runner], { sparing });
    running.push(run);
    const inTime = await withDeadline(aloneMs, () => run).then(
      () => runner.outcome?.success,
      () => false,
    );
    if (inTime) continue;
    sparing = false;
    break;
  }

  const woken = sparing ? [] : resting.splice(0);
  await Promise.all([...running, prober.run([...waiting, ...woken], { sparing })]);

  const before = prober.report;
  const first = prober.look();
  const isNews = first.report.findings.some(
    ({ id, subject }) => !before?.findings.some((known) => known.id === id && known.subject === subject),
  );
  const isFine = isQuiet(first.report) && !isNews;
  // What rested may hold the cause, and so may the probes that wait for trouble. The first report should have it.
  const isNewTrouble = isNews && isTroubled(first);
  const deeper = prober.runners.filter(
    ({ probe }) => isNewTrouble && (probe.optional ?? probe.explains) && !isHeavy(probe),
  );
  // A second run would end the failures of the first.
  const partial = [...waiting].filter(
    ({ probe, outcome }) => sparing && probe.takesTurns && outcome?.success,
  );
  const again = isFine ? [] : [...new Set([...resting, ...partial, ...deeper])];
  if (again.length === 0) return prober.conclude(first);
  await prober.run(again, { again: true });
  return prober.conclude();
}
