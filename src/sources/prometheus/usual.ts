// The usual value of each figure, by the past that a Prometheus holds.
import type { PrometheusAccess } from '../../access/access.ts';
import { withDeadline } from '../../access/failure.ts';
import { fewestRounds } from '../../core/baseline.ts';
import { applyMappings } from '../../core/mapping.ts';
import { median } from '../../core/numbers.ts';
import type { Observation, Value } from '../../core/observation.ts';
import { redactAll } from '../../core/redact.ts';
import { seriesMapping } from '../../core/series.ts';
import type { SeriesSource } from '../../core/series.ts';
import { courseOf } from '../../diagnosis/figures/courses.ts';
import type { Page } from '../../diagnosis/figures/courses.ts';
import { figureTypes } from '../../features/features.ts';
import { openLook, select } from './look.ts';
import type { Look } from './look.ts';
import { requestFor } from './readings.ts';
import type { Server, Target } from './targets.ts';

/** A whole day has its busy and its quiet hours. Each series gives 24 samples, however often it is scraped. */
const pastMs = 24 * 3_600_000;
export const stepMs = 3_600_000;

/** The median of the hours, which a fault in less than half of them does not move. */
function usualByPart(name: string, source: SeriesSource, pages: Page[]): Record<string, number> {
  const parts = new Set(pages.flatMap(({ value }) => Object.keys(value.figures[name] ?? {})));
  const entries = [...parts].flatMap((part): [string, number][] => {
    const hours = courseOf(source, name, part, pages)[0]?.stretches ?? [];
    return hours.length >= fewestRounds ? [[part, median(hours) ?? 0]] : [];
  });
  return Object.fromEntries(entries);
}

function usualFigures({ server }: Target, pages: Page[]): Value<'usual-figures'> {
  const entries = Object.entries(figureTypes).flatMap(([name, { from }]) =>
    'server' in from && from.server === server ? [[name, usualByPart(name, from, pages)] as const] : [],
  );
  return Object.fromEntries(entries.filter(([, parts]) => Object.keys(parts).length > 0));
}

async function readServer(look: Look, { target, subject }: Server): Promise<Observation[]> {
  const mapping = seriesMapping(target.server, figureTypes);
  const { queries, samplesOf } = requestFor([mapping], target);
  const end = look.at - look.windowMs;
  const everyHour = `[${pastMs / 1000}s:${stepMs / 1000}s]`;
  const answers = await Promise.all(queries.map(async (query) => look.ask(`(${query})${everyHour}`, end)));
  const source = select('', target.matchers);
  const pages = [...samplesOf(mapping, answers.flat())]
    .sort(([a], [b]) => a - b)
    .flatMap(([at, samples]) =>
      applyMappings([mapping], samples, subject).map((it) => ({ ...it, from: at, to: at, source }) as Page),
    );
  const value = usualFigures(target, pages);
  if (Object.keys(value).length === 0) return [];
  return [
    { kind: 'usual-figures', subject, peer: target.server, from: end - pastMs, to: end, source, value },
  ];
}

/**
 * It never fails: a server whose past is refused, too large or late is left out, and is then compared with its mean
 * since it started. Call it last, so that its larger queries hold up no other.
 */
export async function readUsualFigures(
  access: PrometheusAccess,
  servers: Server[],
  { at, windowMs, deadlineMs }: { at: number; windowMs: number; deadlineMs: number },
): Promise<Observation[]> {
  const look = openLook(access, { at, windowMs, scope: [] });
  const found = await Promise.allSettled(
    servers.map(async (server) => withDeadline(deadlineMs, () => readServer(look, server))),
  );
  return redactAll(found.flatMap((it) => (it.status === 'fulfilled' ? it.value : [])));
}
