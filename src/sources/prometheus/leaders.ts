import type { Series } from '../../access/access.ts';
import { matching } from '../../core/config/selector.ts';
import { steps } from '../../core/counters.ts';
import { median } from '../../core/numbers.ts';
import type { Observation } from '../../core/observation.ts';
import { timestamp } from '../../core/words.ts';
import { changesMs, components } from '../../core/controllers.ts';
import { select } from './look.ts';
import type { Look } from './look.ts';
import { lacking } from './readings.ts';
import { hasVanished, hostOfInstance } from './targets.ts';

/** A leader that cannot renew its lease exits within this, so one that says that it leads has renewed it. */
const durationSeconds = 15;

interface Candidate {
  host: string;
  points: Series['points'];
  silent: boolean;
}

/** One for each host, however many jobs and replicas scrape it. */
function candidatesOf(series: Series[], end: number): Candidate[] {
  const lastAt = ({ points }: Pick<Series, 'points'>): number => points.at(-1)?.at ?? 0;
  const byHost = series
    .toSorted((a, b) => lastAt(a) - lastAt(b))
    .map(({ labels, points }) => [hostOfInstance(labels), points] as const);
  return [...new Map(byHost)].map(([host, points]) => {
    const intervalMs = median(steps(points).map(([a, b]) => b.at - a.at)) ?? 60_000;
    return { host, points, silent: hasVanished({ triedAt: lastAt({ points }), intervalMs }, end) };
  });
}

function leaseOf(subject: string, source: string, candidates: Candidate[], end: number): Observation[] {
  const leading = candidates
    .flatMap(({ host, points }) => points.flatMap(({ at, value }) => (value ? { host, at } : [])))
    .sort((a, b) => a.at - b.at);
  const last = leading.at(-1);
  const holder = candidates.find(({ host }) => host === last?.host);
  const leads = holder && !holder.silent && holder.points.at(-1)?.value === 1;
  const silent = candidates.find((it) => it.silent);
  // One that is not scraped may well lead, and so may one that never was.
  if (!last || (!leads && silent)) {
    const since = timestamp(silent?.points.at(-1)?.at ?? end);
    const detail = `none that is scraped leads${silent ? `, and the one on ${silent.host} has not been scraped since ${since}` : ''}`;
    return lacking(['controller-lease'], { subject, source, at: end }, { reason: 'unreachable', detail });
  }
  const takeovers = steps(leading).filter(([before, after]) => {
    const own = candidates.find(({ host }) => host === after.host)?.points;
    return before.host !== after.host || own?.findLast(({ at }) => at < after.at)?.value === 0;
  });
  const seen = (at: number, renewedAt: number, transitions: number): Observation => {
    const acquiredAt = takeovers.at(-1)?.[1].at ?? null;
    const lease = { holder: last.host, durationSeconds, createdAt: null, acquiredAt, renewedAt, transitions };
    return { kind: 'controller-lease', subject, source, from: at, to: at, value: { lease } };
  };
  const firstAt = leading[0]?.at ?? last.at;
  const [idleFrom, idleTo] = [holder?.points.find(({ at }) => at > last.at), holder?.points.at(-1)];
  const idle = idleFrom && idleTo ? [idleFrom.at, idleTo.at] : [];
  return [seen(firstAt, firstAt, 0), ...[last.at, ...idle].map((at) => seen(at, last.at, takeovers.length))];
}

/** The leases, as the controller managers and schedulers themselves tell of them. Nothing where they are not scraped. */
export async function findLeases(look: Look, end: number): Promise<Observation[]> {
  const found = components.map(async (name) => {
    const selector = (lastMs?: number): string =>
      select('leader_election_master_status', [matching('name', name), ...look.scope], lastMs);
    const series = await look.ask(selector(changesMs));
    return series.length > 0 ? leaseOf(name, selector(), candidatesOf(series, end), end) : [];
  });
  return (await Promise.all(found)).flat();
}
