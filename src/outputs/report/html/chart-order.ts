// Which charts are open, which are folded, and which are left out.
import { median } from '../../../core/numbers.ts';
import { worstWithin } from './charts.ts';
import type { Chart, Line } from './charts.ts';

export interface Focus {
  /** The first and last point of the incident that the page is about. */
  span: readonly [first: number, last: number] | undefined;
  /** The incident's cause, if it is no master and not the cluster: those are in nearly every chart. */
  cause: string | undefined;
  /** The signals that the diagnosis found unusual, most unusual first. */
  unusual: readonly string[];
}

/** A line is unusual once it is this many times worse than outside the incident. */
const unusualRatio = 2;
const mostLeading = 6;

/** How many times worse than usual it got within the span. Below the chart's floor, nothing counts. */
function ratioOf(
  line: Line,
  { floor, lowest, further }: Chart,
  [first, last]: readonly [number, number],
): number {
  const [point, down] = worstWithin(line, lowest, first, last);
  if (down !== undefined && !further) return Number.MAX_VALUE;
  const worst = line.values[point] ?? null;
  const usual = median(line.values.filter((_, at) => at < first || at > last));
  if (worst === null) return 0;
  return lowest ? (usual ?? 0) / Math.max(worst, floor / 100) : worst / Math.max(usual ?? 0, floor);
}

function isFlat({ lines, floor, lowest }: Chart): boolean {
  return !lowest && lines.every(({ values, worst }) => (values[worst] ?? 0) < floor);
}

/** The charts that left their usual level within the span, the farthest first. */
function departing(all: Chart[], span: Focus['span']): string[] {
  if (!span) return [];
  return all
    .map((chart) => ({ chart, ratio: Math.max(...chart.lines.map((line) => ratioOf(line, chart, span))) }))
    .filter(({ ratio }) => ratio >= unusualRatio)
    .sort((a, b) => b.ratio - a.ratio)
    .map(({ chart }) => chart.name);
}

export function ordered(all: Chart[], { span, cause, unusual }: Focus): { open: Chart[]; folded: Chart[] } {
  const departed = departing(all, span);
  // A figure's line is labelled with its master and its part, such as a service's address.
  const isOfCause = ({ label }: Line): boolean => cause !== undefined && ` ${label}`.endsWith(` ${cause}`);
  const ofCause = all.filter(({ lines }) => lines.some(isOfCause)).map(({ name }) => name);
  const names = [...new Set([...ofCause, ...unusual, ...departed])];
  const notable = names.flatMap((name) => all.find((it) => it.name === name) ?? []);
  const usual = all.filter(({ further }) => !further);
  // The report's charts keep their places from one refresh to the next.
  const leading = notable.slice(0, mostLeading);
  const open = [...new Set(span ? [...leading, ...usual] : [...usual, ...leading])];
  const folded = all.filter((it) => !open.includes(it) && (notable.includes(it) || !isFlat(it)));
  return { open, folded };
}
