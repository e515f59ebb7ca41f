import type { Sample } from '../../core/mapping.ts';
import { sum } from '../../core/numbers.ts';
import type { Line } from '../../parse/reader.ts';

/** All or part of an API server's /metrics, as it was pasted. */
export interface ApiServerPage {
  samples: Sample[];
  first: Line;
  /** The server that was asked, where the input says so. It may be a load balancer. */
  asked: string | undefined;
}

export function seriesOf({ name, labels }: Sample): string {
  return name + JSON.stringify(labels);
}

const startOf = ({ samples }: ApiServerPage): number | undefined =>
  samples.find(({ name }) => name === 'process_start_time_seconds')?.value;
const isCounter = ({ name }: Sample): boolean => /_(?:total|count)$/.test(name);
const counted = ({ samples }: ApiServerPage): number =>
  sum(samples.filter(isCounter).map(({ value }) => value));
const familyOf = ({ name }: Sample): string => name.replace(/_(?:sum|count|bucket)$/, '');

/** Greps of different series, one after another, are one reading. */
function joinGreps(pages: readonly ApiServerPage[]): ApiServerPage[] {
  const readings: ApiServerPage[] = [];
  let seen = new Set<string>();
  for (const page of pages) {
    const last = readings.at(-1);
    const series = page.samples.map(seriesOf);
    const isPart = last && last.asked === page.asked && last.first.block.file === page.first.block.file;
    if (isPart && !series.some((one) => seen.has(one))) last.samples = last.samples.concat(page.samples);
    else {
      readings.push({ ...page });
      seen = new Set();
    }
    for (const one of series) seen.add(one);
  }
  return readings;
}

/** Whether `later` can be the same grep of the same process: it has the same families, and no counter fell or left. */
function follows(earlier: ApiServerPage, later: ApiServerPage): boolean {
  const values = new Map(later.samples.map((sample) => [seriesOf(sample), sample.value]));
  const families = new Set(earlier.samples.map(familyOf));
  // A whole page gains a family with its first sample. In a grep, that is as likely another pattern.
  const alike = startOf(earlier) !== undefined || later.samples.every((it) => families.has(familyOf(it)));
  return (
    alike && earlier.samples.every((it) => !isCounter(it) || (values.get(seriesOf(it)) ?? -1) >= it.value)
  );
}

/**
 * Each server's readings, oldest first. A paste has no time, and a load balancer may give each from another server.
 * So only the same start time, or else the same file or address, makes two pages readings of one process.
 */
export function readingsByServer(pages: readonly ApiServerPage[]): ApiServerPage[][] {
  const servers = new Map<string, ApiServerPage[][]>();
  for (const page of joinGreps(pages).sort((a, b) => counted(a) - counted(b))) {
    const start = startOf(page);
    const key = start === undefined ? (page.asked ?? page.first.block.file) : `${page.asked ?? ''} ${start}`;
    const known = servers.get(key) ?? [];
    const same = known.find((readings) => readings.slice(-1).every((last) => follows(last, page)));
    if (same) same.push(page);
    else servers.set(key, [...known, [page]]);
  }
  return [...servers.values()].flat();
}
