// Whether refused requests take the place of served ones. Those of a stray client come on top of them.
import { learned } from '../../core/baseline.ts';
import type { Baseline } from '../../core/baseline.ts';
import { figureKey } from '../../core/figure.ts';
import { sum } from '../../core/numbers.ts';
import type { Course } from '../figures/courses.ts';

/** A rate has collapsed once it is below this share of the usual. */
const collapsed = 0.25;
/** Fewer missing requests may be chance. */
const fewestMissing = 10;

interface Served {
  usual: number;
  /** Since it collapsed. */
  missing: number;
}

function servedOf(name: string, course: Course, baseline: Baseline | undefined): Served {
  const { subject, part, stretches, seconds = 0, earlier } = course;
  const usual = Math.max(0, learned(baseline, figureKey({ name, subject, part })) ?? earlier ?? 0);
  const since = stretches.length - 1 - stretches.findLastIndex((rate) => rate > usual * collapsed);
  return { usual, missing: usual * since * seconds };
}

/**
 * The share of the usual requests, in percent, that are for resources for which hardly any are served now. Each resource
 * is judged alone, since planeprobe's own reads and other work would hide the fall of a total.
 */
export function lostPercent(name: string, courses: Course[], baseline: Baseline | undefined): number {
  const all = courses.map((course) => ({ part: course.part, ...servedOf(name, course, baseline) }));
  const lost = [...new Set(all.map(({ part }) => part))].flatMap((part) => {
    const ofPart = all.filter((it) => it.part === part && it.missing > 0);
    return sum(ofPart.map(({ missing }) => missing)) >= fewestMissing ? ofPart : [];
  });
  return lost.length === 0
    ? 0
    : (100 * sum(lost.map(({ usual }) => usual))) / sum(all.map(({ usual }) => usual));
}
