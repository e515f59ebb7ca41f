import type { Series } from '../../access/access.ts';
import { matching } from '../../core/config/selector.ts';
import { steps } from '../../core/counters.ts';
import { lowest, median } from '../../core/numbers.ts';
import type { Observation } from '../../core/observation.ts';
import { timestamp } from '../../core/words.ts';
import { changesMs, components } from '../../core/controllers.ts';
import { masterOf } from './hosts.ts';
import type { Master } from './hosts.ts';
import { select } from './look.ts';
import type { Look } from './look.ts';
import { lacking } from './readings.ts';
import { hasVanished, hostOfInstance } from './targets.ts';

/** A leader that cannot renew its lease exits within this, so one that says that it leads has renewed it. */
const durationSeconds = 15;

/** One series. Several may be one process, scraped by several jobs or under several names. */
interface Candidate {
  host: string;
  points: Series['points'];
  /** The times at which it said that it leads. */
  ledAt: number[];
  intervalMs: number;
  silent: boolean;
}

function candidateOf({ labels, points }: Series, end: number): Candidate {
  const intervalMs = median(steps(points).map(([a, b]) => b.at - a.at)) ?? 60_000;
  return {
    host: hostOfInstance(labels),
    points,
    ledAt: points.filter(({ value }) => value === 1).map(({ at }) => at),
    intervalMs,
    silent: hasVanished({ triedAt: points.at(-1)?.at ?? 0, intervalMs }, end),
  };
}

const leadsNow = ({ points, silent }: Candidate): boolean => !silent && points.at(-1)?.value === 1;

/** Whether it led at its scrapes before and after that time. */
function leadsThrough(candidate: Candidate, time: number): boolean {
  const before = candidate.points.findLast(({ at }) => at < time);
  const after = candidate.points.find(({ at }) => at >= time);
  if (before?.value !== 1) return false;
  if (!after) return leadsNow(candidate);
  return after.value === 1 && after.at - before.at < 2.5 * candidate.intervalMs;
}

/**
 * When the lease changed hands. It has one holder at a time, so a candidate that begins to lead while another goes on
 * is the same process under another name, or holds another lease.
 */
function takeoversOf(candidates: Candidate[], firstAt: number): number[] {
  const times = candidates.flatMap((candidate) => {
    const others = candidates.filter((it) => it !== candidate);
    const begins = candidate.points.filter(({ at, value }, index) => {
      if (value !== 1 || at <= firstAt) return false;
      const before = candidate.points[index - 1];
      if (before?.value === 0) return true;
      // It may have started and won between two scrapes.
      const unseenFrom = (before?.at ?? firstAt) + 1.5 * candidate.intervalMs;
      if (at <= unseenFrom) return false;
      const from = before ? unseenFrom : 0;
      return others.some(
        ({ host, ledAt }) => host !== candidate.host && ledAt.some((it) => it > from && it < at),
      );
    });
    return begins.map(({ at }) => at).filter((at) => !others.some((it) => leadsThrough(it, at)));
  });
  return [...new Set(times)].sort((a, b) => a - b);
}

function leaseOf(subject: string, source: string, candidates: Candidate[], end: number): Observation[] {
  const lastLedAt = ({ ledAt }: Candidate): number => ledAt.at(-1) ?? 0;
  const holder = candidates.find(leadsNow) ?? candidates.toSorted((a, b) => lastLedAt(b) - lastLedAt(a))[0];
  const silent = candidates.find(({ host }) => candidates.every((it) => it.host !== host || it.silent));
  const firstAt = lowest(candidates.map(({ ledAt }) => ledAt[0]));
  // One that is not scraped may well lead, and so may one that never was.
  if (!holder || firstAt === null || (!leadsNow(holder) && silent)) {
    const since = timestamp(silent?.points.at(-1)?.at ?? end);
    const gap = silent ? `, and the one on ${silent.host} has not been scraped since ${since}` : '';
    const detail = `none that is scraped leads${gap}`;
    return lacking(['controller-lease'], { subject, source, at: end }, { reason: 'unreachable', detail });
  }
  const takeovers = takeoversOf(candidates, firstAt);
  const seen = (at: number, renewedAt: number, transitions: number): Observation => {
    const acquiredAt = takeovers.at(-1) ?? null;
    const lease = {
      holder: holder.host,
      durationSeconds,
      createdAt: null,
      acquiredAt,
      renewedAt,
      transitions,
    };
    return { kind: 'controller-lease', subject, source, from: at, to: at, value: { lease } };
  };
  const renewedAt = lastLedAt(holder);
  const [idleFrom, idleTo] = [holder.points.find(({ at }) => at > renewedAt), holder.points.at(-1)];
  const idle = idleFrom && idleTo ? [idleFrom.at, idleTo.at] : [];
  return [
    seen(firstAt, firstAt, 0),
    ...[renewedAt, ...idle].map((at) => seen(at, renewedAt, takeovers.length)),
  ];
}

/** The leases, as the controller managers and schedulers themselves report them. Nothing where they are not scraped. */
export async function findLeases(look: Look, masters: Master[], end: number): Promise<Observation[]> {
  const found = components.map(async (name) => {
    const selector = (lastMs?: number): string =>
      select('leader_election_master_status', [matching('name', name), ...look.scope], lastMs);
    const all = (await look.ask(selector(changesMs))).map((series) => candidateOf(series, end));
    // A second scheduler reports its own lease under the same name, but runs in a pod with an address of its own.
    const onMasters = all.filter(({ host }) => masterOf(masters, host));
    const candidates = onMasters.some(({ ledAt }) => ledAt.length > 0) ? onMasters : all;
    return all.length > 0 ? leaseOf(name, selector(), candidates, end) : [];
  });
  return (await Promise.all(found)).flat();
}
