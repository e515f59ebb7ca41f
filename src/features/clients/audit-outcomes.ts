import { iso, list, millis, number, plural } from '../../core/format.ts';
import type { Outcome } from '../../core/health.ts';
import { highest, sum } from '../../core/numbers.ts';
import type { Measured } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';
import type { Thresholds } from '../../core/thresholds.ts';
import { worstBy } from '../../core/verdict.ts';
import { spentOf } from './measure.ts';
import type { Flow, Harm, HarmCount } from './observations.ts';
import { spentPhrase } from './words.ts';

type WholeLog = NonNullable<Measured<'apiserver-clients'>['value']['whole']>;

/** Fewer say nothing about health. */
const fewestGood = 20;
/** A shorter burst is spread over this long. */
const briefestSeconds = 3;
/** A longer pause ends an episode. */
const pauseMs = 120_000;
/** A log that goes on for this long without it shows that the trouble is over. */
const overMs = 300_000;

interface Judgement {
  state: 'slow' | 'failing';
  isPastLimit: (count: HarmCount, limits: Thresholds) => boolean;
  /** Every start or shutdown of a server has some of these, so they count only if they last this long. */
  lastsMs?: number;
  happened: string;
}

const over = (percent: number, { bad, count }: HarmCount): boolean => bad * 100 > percent * count;
const tooManyFail: Judgement['isPastLimit'] = (it, limits) => over(limits.apiFailedPercent, it);
const tooManySlow: Judgement['isPastLimit'] = (it, limits) => over(limits.apiSlowPercent, it);

const judgements: Record<Harm, Judgement> = {
  unanswered: { state: 'failing', isPastLimit: tooManySlow, happened: 'were received and never answered' },
  failed: { state: 'failing', isPastLimit: tooManyFail, happened: 'failed' },
  deferred: { state: 'failing', isPastLimit: tooManyFail, lastsMs: 30_000, happened: 'were turned away' },
  denied: { state: 'failing', isPastLimit: (it) => over(50, it), lastsMs: 30_000, happened: 'were denied' },
  unready: { state: 'failing', isPastLimit: (it) => over(50, it), lastsMs: 180_000, happened: 'failed' },
  slow: { state: 'slow', isPastLimit: tooManySlow, happened: 'were slow' },
  'slow-reads': {
    state: 'slow',
    isPastLimit: ({ ms = 0 }, limits) => ms >= limits.slowApiReadMs,
    happened: 'took',
  },
};

const badOf = (counts: HarmCount[]): number => sum(counts.map(({ bad }) => bad));
const totalOf = (counts: HarmCount[]): number => sum(counts.map(({ count }) => count));
const endOf = (counts: HarmCount[]): number => highest(counts.map(({ to }) => to)) ?? 0;

function episodesOf(counts: HarmCount[]): HarmCount[][] {
  const episodes: HarmCount[][] = [];
  let end = -Infinity;
  for (const count of counts) {
    if (count.from - end > pauseMs) episodes.push([]);
    episodes.at(-1)?.push(count);
    end = Math.max(end, count.to);
  }
  return episodes;
}

/** As for live traffic, a minute must hold enough bad requests. A rare request counts if most of them go wrong. */
function isSample(episode: HarmCount[], { apiBadRequests }: Thresholds): boolean {
  const byWindow = new Map<number, number>();
  for (const { window, bad } of episode) byWindow.set(window, (byWindow.get(window) ?? 0) + bad);
  const mostGoWrong = badOf(episode) * 2 > totalOf(episode);
  return (mostGoWrong ? badOf(episode) : Math.max(...byWindow.values())) >= apiBadRequests;
}

function worstEpisode(harm: Harm, log: WholeLog, limits: Thresholds): HarmCount[] | undefined {
  const { isPastLimit, lastsMs = 0 } = judgements[harm];
  // A short log may show nothing else.
  const leastMs = Math.min(lastsMs, ((log.seconds - 1) * 1000) / 2);
  // If answers stop altogether, it does not matter how many came earlier in that minute.
  const hasStopped = harm === 'unanswered' && (log.lastUnanswered ?? 0) >= limits.apiBadRequests;
  const counts = (log.harms ?? []).filter(
    (it) => it.harm === harm && (hasStopped || isPastLimit(it, limits)),
  );
  return episodesOf(counts)
    .filter((episode) => isSample(episode, limits) && endOf(episode) - (episode[0]?.from ?? 0) >= leastMs)
    .sort((a, b) => badOf(b) - badOf(a))[0];
}

/** Such as " of backup to list pods". */
function requestsPhrase(episode: HarmCount[], { request, user }: HarmCount): string {
  const whose = user && episode.every((it) => it.user === user) ? ` of ${user}` : '';
  if (request === '') return whose;
  return episode.every((it) => it.request === request)
    ? `${whose} to ${request}`
    : `${whose}, above all to ${request},`;
}

/** Such as "40 of 52 requests of backup to list pods failed with 500, from … to …". */
function episodePhrase(harm: Harm, episode: HarmCount[]): string | undefined {
  const top = worstBy(episode, ({ ms, bad }) => ms ?? bad);
  if (!top) return undefined;
  const times = `from ${iso(episode[0]?.from ?? 0)} to ${iso(endOf(episode))}`;
  const { happened } = judgements[harm];
  const bad = badOf(episode);
  if (top.ms) return `${plural(bad, 'small read')} usually ${happened} ${millis(top.ms)}, ${times}`;
  const codes = [...new Set(episode.flatMap((it) => it.codes))].map(String);
  const status = codes.length > 0 && harm !== 'slow' ? ` with ${list(codes)}` : '';
  const count =
    harm === 'unanswered'
      ? plural(bad, 'request')
      : `${number(bad)} of ${plural(totalOf(episode), 'request')}`;
  return `${count}${requestsPhrase(episode, top)} ${happened}${status}, ${times}`;
}

/** Bad requests may be too few in any one minute. And a user who pastes a few events has picked the bad ones. */
function overallPhrase(harm: Harm, log: WholeLog, limits: Thresholds): string | undefined {
  if (harm !== 'slow' && harm !== 'failed') return undefined;
  const countOf = ({ counted }: Flow): number => counted?.[harm] ?? 0;
  const bad = sum(log.flows.map(countOf));
  const percent = harm === 'slow' ? limits.apiSlowPercent : limits.apiFailedPercent;
  if (bad === 0 || bad < Math.max(Math.min(3, log.requests / 2), (log.requests * percent) / 100))
    return undefined;
  const [top] = log.flows.toSorted((a, b) => countOf(b) - countOf(a));
  const most = top?.user ? `, above all ${top.verb} ${top.resource} by ${top.user}` : '';
  return `${number(bad)} of ${plural(log.requests, 'request')} ${judgements[harm].happened}${most}`;
}

/** While the client was sending, since a flood may fill only a part of its stretch. */
function openOf({ seats, waiting, counted }: Flow): number {
  const whileSending = counted?.spanSeconds
    ? counted.seconds / Math.max(briefestSeconds, counted.spanSeconds)
    : 0;
  return Math.max(seats + waiting, whileSending);
}

type Verdict = Pick<Outcome, 'state' | 'detail' | 'ended'> & { ms?: number };

/** Any later minute past the limit keeps it open, even one that is too thin to count by itself. */
function endingOf(harm: Harm, log: WholeLog, limits: Thresholds): Pick<Outcome, 'ended'> {
  const { isPastLimit } = judgements[harm];
  const lastAt = endOf((log.harms ?? []).filter((it) => it.harm === harm && isPastLimit(it, limits)));
  return lastAt > 0 && (log.to ?? 0) - lastAt > overMs ? { ended: iso(lastAt) } : {};
}

function troublesOf(log: WholeLog, busiest: Flow[], limits: Thresholds): Verdict[] {
  const spent = spentPhrase(spentOf(log.flows.filter(({ counted }) => counted?.slow)));
  const troubles = (Object.keys(judgements) as Harm[]).flatMap((harm): Verdict[] => {
    const episode = worstEpisode(harm, log, limits);
    const phrase = episode ? episodePhrase(harm, episode) : overallPhrase(harm, log, limits);
    const where = harm === 'slow' && spent ? `; the time went to ${spent}` : '';
    const ending = episode && endingOf(harm, log, limits);
    return phrase ? [{ state: judgements[harm].state, detail: phrase + where, ...ending }] : [];
  });
  // The log does not tell how long a request queued, and a list may take 30 s. But this many lists at once must have queued.
  const crowd = busiest.find((it) => it.verb === 'list' && openOf(it) >= limits.queuedRequests);
  if (!crowd) return troubles;
  const detail = `${plural(Math.round(openOf(crowd)), 'list')} of ${crowd.resource} were open at a time`;
  return [...troubles, { state: 'slow', detail }];
}

function verdictsOf(log: WholeLog, busiest: Flow[], limits: Thresholds): Verdict[] {
  const troubles = troublesOf(log, busiest, limits);
  if (troubles.length > 0) return troubles;
  const { lastUnanswered = 0, served = log.requests } = log;
  if (lastUnanswered >= limits.apiBadRequests)
    return [{ state: 'unknown', detail: `the last ${plural(lastUnanswered, 'request')} have no answer yet` }];
  if (served < Math.max(fewestGood, log.requests / 2)) return [];
  const ms = (1000 * sum(log.flows.map(({ counted }) => counted?.seconds))) / log.requests;
  return [{ state: 'ok', ms, detail: `${plural(served, 'request')} were served in time` }];
}

/** What clients got from an API server, by its audit log. The limits are those of live traffic. */
export function auditOutcomes(
  { topology, limits }: Measurements,
  seen: Measured<'apiserver-clients'>,
): Outcome[] {
  const { flows, whole: log } = seen.value;
  if (!log) return [];
  const subject = labelOf(topology, seen.subject);
  return verdictsOf(log, flows, limits).map(({ state, detail, ms = null, ended }) => ({
    part: 'apiserver',
    subject,
    state,
    ms,
    detail: `the audit log of ${subject} shows that ${detail}`,
    ...(ended && { ended }),
  }));
}
