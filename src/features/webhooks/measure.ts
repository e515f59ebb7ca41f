import { rounded, sum } from '../../core/numbers.ts';
import type { Measurements } from '../../core/rule.ts';
import type { Thresholds } from '../../core/thresholds.ts';
import { keyOf, lastCalled, spanOf, stepsOf, tally } from './calls.ts';
import type { Step, Tally } from './calls.ts';
import type { Backend, Counts, Settings } from './observations.ts';

/** Worst first. `unsettled`: it was slow or failed before, and too few calls have ended since to tell. */
const states = ['failing', 'slow', 'unsettled', 'ok', 'idle'] as const;

export interface WebhookFacts extends Tally, Pick<Counts, 'name' | 'type'> {
  state: (typeof states)[number];
  /** The time that the figures cover. Null if the readings have no times. */
  spanSeconds: number | null;
  /** Its time as a share of the time of all writes. Null for a conversion, which serves reads too. */
  writeSharePercent: number | null;
  servers: (Tally & { subject: string })[];
  /** Since the API servers started. */
  record: Tally;
  /** One name may stand in several configurations. Empty if they were not read. */
  settings: Settings[];
  backend: Backend | null;
}

export interface WebhooksFacts {
  /** There was one reading, so every figure counts from the API server's start. */
  sinceStart: boolean;
  /** Null with no two readings to compare, or no times. */
  spanSeconds: number | null;
  /** How long the window must be for a call that may be hanging to end in it. Null if there is no sign of one. */
  settledInSeconds: number | null;
  /** Worst first. */
  all: WebhookFacts[];
}

/** The API server's default for an admission webhook. */
const usualTimeoutSeconds = 10;
/** What Kubernetes allows a whole write. */
export const writeLimitMs = 1000;
/** One dead pod may convert hundreds of CRDs. Only the worst get a finding, and have their Service looked up. */
export const mostNamed = 10;

export function isFaulty({ state }: WebhookFacts): boolean {
  return state === 'failing' || state === 'slow';
}

export function isDead(backend: Backend | null): boolean {
  return backend === 'no-endpoints' || backend === 'no-service';
}

/** Many quick calls for one resource hide slow ones for another in the mean. */
function hasTail({ overLimit, calls }: Tally, limits: Thresholds): boolean {
  return overLimit * 100 > calls * limits.apiSlowPercent;
}

export function isSlow(it: Tally, limits: Thresholds): boolean {
  return (
    (it.meanMs ?? 0) >= limits.slowWebhookMs || (hasTail(it, limits) && it.overLimit >= limits.apiBadRequests)
  );
}

/** The resources whose writes were seen to run for long. Only samples of the requests under way show those. */
export function stuckWrites({ round }: Measurements): string[] {
  return round.clients
    .filter(
      ({ verb, runningMs }) =>
        /^(?:create|update|patch|delete)$/.test(verb) && (runningMs ?? 0) >= writeLimitMs,
    )
    .map(({ resource }) => resource);
}

/** One failure, or one slow call, is a pod's restart, unless it cost much or has many before it. */
function judged(counted: Tally, record: Tally, limits: Thresholds): 'failing' | 'slow' | undefined {
  const { calls, failed } = counted;
  const cost = ((counted.seconds ?? 0) * 1000) / limits.slowWebhookMs;
  const lasting = failed > 1 || (failed === calls && (cost >= 10 || record.failed >= 3));
  if (failed > 0 && lasting && failed * 100 >= calls * limits.webhookFailedPercent) return 'failing';
  return isSlow(counted, limits) && cost >= (calls > 1 ? 4 : 10) ? 'slow' : undefined;
}

function measureWebhook(
  { evidence, limits }: Measurements,
  counted: ReturnType<typeof stepsOf>,
  { name, type }: Pick<Counts, 'name' | 'type'>,
): WebhookFacts | undefined {
  const key = keyOf({ name, type });
  const latest = lastCalled(counted.window, key);
  const listing = evidence.latest('webhook-settings', 'cluster', type === 'conversion' ? name : type);
  const settings = listing?.value?.filter((it) => it.name === name) ?? [];
  // Its counters outlive it. Only a list from before its last calls may lack it because it is new.
  const listedSince = listing?.value && latest.every(({ from, to }) => listing.to >= (from + to) / 2);
  if (listedSince && settings.length === 0) return undefined;

  const [record, last, whole] = [tally(counted.record, key), tally(latest, key), tally(counted.window, key)];
  const troubled = (it: Tally): boolean => it.failed > 0 || isSlow(it, limits) || hasTail(it, limits);
  // The last round comes first: many quick calls before it would hide a fault, and old slow ones a repair.
  const now = judged(last, record, limits);
  const fault = now ?? (troubled(last) ? judged(whole, record, limits) : undefined);
  const backends = settings.map(({ service }) => evidence.value('webhook-backend', 'cluster', service ?? ''));
  const backend =
    backends.find((it) => !isDead(it ?? null)) ?? (backends.every(Boolean) ? backends[0] : null) ?? null;
  // A controller that backs off may not call for many minutes, while its pods still cannot be created.
  const dead = isDead(backend) && record.failed > 0 && last.failed === last.calls;
  const open =
    last.calls === 0
      ? troubled(record)
      : last.failed === last.calls || isSlow(last, limits) || hasTail(last, limits);
  const quiet = open ? 'unsettled' : last.calls > 0 ? 'ok' : 'idle';

  // The figures are those that its state rests on.
  const shown = Boolean(fault) === Boolean(judged(whole, record, limits)) ? counted.window : latest;
  const figures = tally(shown, key);
  const writeSeconds = sum(shown.map((step) => step.writeSeconds));
  const on = (subject: string): Step[] => shown.filter(({ server }) => server === subject);
  return {
    name,
    type,
    state: dead ? 'failing' : (fault ?? quiet),
    ...figures,
    spanSeconds: spanOf(shown) / 1000 || null,
    writeSharePercent:
      type === 'conversion' || figures.seconds === null || writeSeconds === 0
        ? null
        : rounded(Math.min(100, (figures.seconds / writeSeconds) * 100)),
    servers: [...new Set(shown.map(({ server }) => server))]
      .map((subject) => ({ subject, ...tally(on(subject), key) }))
      .filter(({ calls }) => calls > 0),
    record,
    settings,
    backend,
  };
}

/** A call is counted when it ends, so a short window can miss a webhook that hangs. */
function settledIn(measurements: Measurements, all: WebhookFacts[]): number | null {
  const { evidence, limits } = measurements;
  const pluralOf = (resource: string): string => resource.replace(/[./].*/, '');
  const guards = ({ settings }: WebhookFacts, stuck: string): boolean =>
    settings.some(({ resources }) => resources.some((one) => ['*', pluralOf(stuck)].includes(pluralOf(one))));
  const unexplained = stuckWrites(measurements).filter(
    (stuck) => !all.some((it) => isFaulty(it) && guards(it, stuck)),
  );
  const waiting = evidence.each('webhook-calls').some(({ value }) => value && value.executing !== 1);
  const timeouts = all.flatMap((it) => {
    const { state, settings, record, calls } = it;
    const seconds = settings[0]?.timeoutSeconds ?? usualTimeoutSeconds;
    const hasHung = isSlow(record, limits) || (record.failed > 0 && (record.seconds ?? 0) >= seconds * 0.9);
    const mayHoldOne = calls === 0 && unexplained.some((stuck) => guards(it, stuck));
    return mayHoldOne || (waiting && state === 'unsettled' && hasHung) ? [seconds + 1] : [];
  });
  return timeouts.length > 0 ? Math.max(...timeouts) : null;
}

/** Null if no API server's counters were read. */
export function measureWebhooks(measurements: Measurements): WebhooksFacts | null {
  const counted = stepsOf(measurements);
  if (counted.record.length === 0) return null;
  const known = [
    ...counted.record.flatMap(({ webhooks }) => [...webhooks.values()]),
    ...measurements.evidence.each('webhook-settings').flatMap(({ value }) => value ?? []),
  ];
  const rank = ({ state }: WebhookFacts): number => states.indexOf(state);
  const all = [...new Map(known.map((it) => [keyOf(it), it])).values()]
    .flatMap((it) => measureWebhook(measurements, counted, it) ?? [])
    .sort(
      (a, b) =>
        rank(a) - rank(b) || (b.seconds ?? 0) - (a.seconds ?? 0) || a.name.localeCompare(b.name, 'en'),
    );
  return {
    sinceStart: counted.sinceStart,
    spanSeconds: spanOf(counted.window) / 1000 || null,
    settledInSeconds: measurements.past ? null : settledIn(measurements, all),
    all,
  };
}
