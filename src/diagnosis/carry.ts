// What one round hands to the next.
import type { Baseline } from '../core/baseline.ts';
import { Evidence } from '../core/evidence.ts';
import { figureKey } from '../core/figure.ts';
import type { FigureFacts } from '../core/figure.ts';
import { isBad } from '../core/health.ts';
import type { DiagnosisInput } from '../core/input.ts';
import type { ClusterReport } from '../core/report.ts';
import { figureTypes, listed } from '../features/features.ts';
import { settingsKey } from './changes.ts';

export type Carried = Pick<DiagnosisInput, 'previous' | 'baseline' | 'changes'>;

/** A lasting shift becomes the usual value in about this time, as long as nobody suffers. */
const adaptMs = 3_600_000;
/** What has not been learned for this long is forgotten. So a state that nobody mends does not warn for ever. */
const forgetMs = 7 * 24 * 3_600_000;

/**
 * A fault is not learned as normal, nor is the time in which it clears. But many a cluster lives with a warning for
 * months. Beside one that has stood for long, the figures that it leaves alone are learned.
 */
function normalFigures({ outcomes, findings, figures }: ClusterReport, now: number): FigureFacts[] {
  const harmful = findings.filter(
    ({ area, severity, role }) => area === 'control-plane' && severity !== 'info' && role !== 'incidental',
  );
  // While requests are refused, a fall in those that are served may be the harm.
  const displaced = figures.flatMap(({ name, mayHurt }) =>
    mayHurt ? (figureTypes[name]?.displaces ?? []) : [],
  );
  if (harmful.length === 0)
    return outcomes.some(isBad) ? [] : figures.filter(({ name }) => !displaced.includes(name));
  const isStanding = harmful.every(({ since }) => now - Date.parse(since) > adaptMs);
  return isStanding ? figures.filter(({ unusual, mayHurt }) => !unusual && !mayHurt) : [];
}

function learn(known: Baseline['figures'], report: ClusterReport, now: number): Baseline['figures'] {
  const figures = Object.fromEntries(Object.entries(known).filter(([, [, , at]]) => now - at < forgetMs));
  for (const figure of normalFigures(report, now)) {
    const type = figureTypes[figure.name];
    const key = figureKey(figure);
    const [usual = figure.value, rounds = 0, at = now] = figures[key] ?? [];
    // A jump may be a fault that is setting in, so it only nudges the usual value.
    const jumped = figure.unusual?.by.includes('past') ?? false;
    const isThin = figure.mayHurt && !figure.unusual;
    if (!type || isThin || (jumped && rounds === 0)) continue;
    const value = Math.min(figure.value, Math.max(2 * usual, type.floor));
    const weight = Math.max(jumped ? 0 : 1 / (rounds + 1), Math.min(0.1, (now - at) / adaptMs));
    figures[key] = [Number((usual + weight * (value - usual)).toPrecision(4)), rounds + 1, now];
  }
  return figures;
}

export function carriedOver(input: DiagnosisInput, report: ClusterReport): Carried {
  const { baseline, now, topology, observations } = input;
  const evidence = new Evidence(observations, now);
  const seen = listed((feature) => feature.settings?.({ topology, evidence }));
  return {
    previous: report.findings,
    changes: report.changes,
    baseline: {
      since: baseline?.since ?? now,
      figures: learn(baseline?.figures ?? {}, report, now),
      settings: {
        ...baseline?.settings,
        ...Object.fromEntries(seen.map((it) => [settingsKey(it), it.values])),
      },
    },
  };
}
