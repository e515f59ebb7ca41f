// The one judgement of a figure: near its limit, unlike its peers, or unlike its own past. It uses ratios over a
// floor, since there are three peers and a counter of errors is 0 while all is well.
import { learned } from '../../core/baseline.ts';
import type { Baseline } from '../../core/baseline.ts';
import { figureKey, units } from '../../core/figure.ts';
import type { FigureFacts, FigureType, FigureTypes, Unusual } from '../../core/figure.ts';
import { lowest, rounded } from '../../core/numbers.ts';
import type { Thresholds } from '../../core/thresholds.ts';
import type { Course, Point } from './courses.ts';

/** Fewer are a hiccup, and this many past the limit need no second look. */
const events = { fewest: 3, plenty: 10 };
/** One pause moves the mean of a short stretch. On a slow schedule there is only one, and it is long. */
const longStretchSeconds = 40;
/** Of a figure with parts, the report lists the highest few and those that are unusual. */
const listedParts = 3;

interface References {
  limit: number;
  peers: number | null;
  usual: number | null;
  /** From healthy rounds, not just from the time before the window. */
  isLearned: boolean;
}

function limitOf({ limit = Infinity }: FigureType, limits: Thresholds): number {
  return typeof limit === 'number' ? limit : ((limits as Record<string, number>)[limit] ?? Infinity);
}

/** What happens seldom is missing from many a stretch. It is over only once a few such events have failed to come. */
function isOver({ latest, window, stretches }: Course, floor: number): boolean {
  if (!latest || latest.value >= floor) return false;
  if (latest.events > 0 || window.events === Infinity) return true;
  const quiet = stretches.length - 1 - stretches.findLastIndex((value) => value >= floor);
  const before = stretches.length - quiet;
  return before < 2 || (window.events / before) * quiet >= events.fewest;
}

/** The latest round if it has enough to go by. Else the window, unless the latest rounds show that it is over. */
function presentOf(course: Course, floor: number): Point | null {
  const { latest, window } = course;
  if (isOver(course, floor)) return null;
  if (latest && latest.events >= events.fewest) return latest;
  return window.events >= events.fewest && window.value >= floor ? window : null;
}

function reasonsFor(
  type: FigureType,
  value: number,
  references: References,
  limits: Thresholds,
): Unusual['by'] {
  const { limit, peers, usual, isLearned } = references;
  // A master that has always differed from the others is as it should be.
  const isOwnHabit = isLearned && value < 2 * (usual ?? 0);
  const reasons: Unusual['by'] = [];
  // Many a cluster has a client that is refused all day.
  if (value >= limit && !(isOwnHabit && type.harm === 'refused')) reasons.push('limit');
  if (peers !== null && value >= limits.unusualPeersRatio * Math.max(peers, value / 1000) && !isOwnHabit)
    reasons.push('peers');
  if (usual !== null && value >= limits.unusualPastRatio * Math.max(usual, value / 1000))
    reasons.push('past');
  return reasons;
}

function wordsFor(
  type: FigureType,
  course: Course,
  value: number,
  by: Unusual['by'],
  { peers, usual }: References,
): string {
  const { format } = units[type.unit];
  const words: Record<string, string | undefined> = {
    value: format(value),
    part: course.part,
    note: course.note,
  };
  const clause = type.says.replace(/\{(?<name>\w+)\}/g, (_all, name: string) => words[name] ?? '');
  if (by.includes('past')) return `${clause}, usually ${format(usual ?? 0)}`;
  return by.includes('peers') ? `${clause}, against ${format(peers ?? 0)} elsewhere` : clause;
}

function judged(
  type: FigureType,
  course: Course,
  references: References,
  limits: Thresholds,
): Pick<FigureFacts, 'value' | 'unusual' | 'mayHurt'> {
  // A limit that was set lower than the floor still holds.
  const floor = Math.min(type.floor, references.limit);
  const present = presentOf(course, floor);
  const by = present ? reasonsFor(type, present.value, references, limits) : [];
  if (!present || by.length === 0) {
    const { value } = course.window;
    const isThin =
      type.harm && !present && value >= floor && reasonsFor(type, value, references, limits).length > 0;
    return { value: rounded(value), ...(isThin && { mayHurt: true }) };
  }
  const { value } = present;
  const normal = Math.max(floor, lowest([references.usual, references.peers]) ?? 0);
  const isLong = (course.seconds ?? 0) >= longStretchSeconds;
  const isPlain = by.includes('limit') && present.events >= events.plenty && (type.harm !== 'slow' || isLong);
  const unusual = {
    by,
    degree: rounded(Math.max(value / normal, value / references.limit)),
    lasting: isPlain || course.stretches.filter((it) => it >= floor).length >= 2,
    text: wordsFor(type, course, value, by, references),
  };
  return { value: rounded(value), unusual, ...(type.harm && { mayHurt: true }) };
}

function worthListing(all: FigureFacts[]): FigureFacts[] {
  const listed = new Map<string, number>();
  return all
    .toSorted((a, b) => b.value - a.value)
    .filter(({ subject, unusual }) => {
      listed.set(subject, (listed.get(subject) ?? 0) + 1);
      return unusual ?? (listed.get(subject) ?? 0) <= listedParts;
    });
}

export function judgeFigures(
  types: FigureTypes,
  read: (name: string, type: FigureType) => Course[],
  baseline: Baseline | undefined,
  limits: Thresholds,
): FigureFacts[] {
  return Object.entries(types).flatMap(([name, type]) => {
    const courses = read(name, type);
    const limit = limitOf(type, limits);
    const all = courses.map((course): FigureFacts => {
      const { subject, part, hosts } = course;
      const others = courses.filter(
        (it) => it.part === part && it.subject !== subject && !type.uneven && type.unit !== 'flag',
      );
      const peers = lowest(others.map((it) => (it.latest ?? it.window).value));
      const known = learned(baseline, figureKey({ name, subject, part }));
      const usual = type.unit === 'flag' ? null : (known ?? course.earlier);
      const verdict = judged(type, course, { limit, peers, usual, isLearned: known !== null }, limits);
      return {
        name,
        subject,
        ...(part !== undefined && { part }),
        ...(hosts && { hosts }),
        usual: usual === null ? null : rounded(usual),
        ...verdict,
      };
    });
    if (type.unit === 'flag') return all.filter(({ unusual }) => unusual);
    return all.some(({ part }) => part !== undefined) ? worthListing(all) : all;
  });
}
