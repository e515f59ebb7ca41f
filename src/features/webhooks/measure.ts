import { uniqueBy } from '../../core/collections.ts';
import { groupBy } from '../../core/group.ts';
import { shareOf } from '../../core/figure.ts';
import { rounded, sum } from '../../core/numbers.ts';
import type { Measurements } from '../../core/rule.ts';
import type { Thresholds } from '../../core/thresholds.ts';
import { keyOf, lastCalled, spanOf, stepsOf, tally } from './calls.ts';
import type { Step, Steps, Tally } from './calls.ts';
import type { Backend, Counts, Settings } from './observations.ts';

/** Worst first. `unsettled`: it was slow or failed before, and too few calls have ended since to tell. */
const states = ['failing', 'slow', 'unsettled', 'ok', 'idle'] as const;

type Named = Pick<Counts, 'name' | 'type'>;

export interface WebhookFacts extends Tally, Named {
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

/** One failed or slow call may be a pod's restart. It counts only if it took very long, or if many failed before. */
function faultIn(counted: Tally, record: Tally, limits: Thresholds): 'failing' | 'slow' | undefined {
  const { calls, failed } = counted;
  const cost = ((counted.seconds ?? 0) * 1000) / limits.slowWebhookMs;
  const lasting = failed > 1 || (failed === calls && (cost >= 10 || record.failed >= 3));
  if (failed > 0 && lasting && failed * 100 >= calls * limits.webhookFailedPercent) return 'failing';
  return isSlow(counted, limits) && cost >= (calls > 1 ? 4 : 10) ? 'slow' : undefined;
}

function wasTroubled(it: Tally, limits: Thresholds): boolean {
  return it.failed > 0 || isSlow(it, limits) || hasTail(it, limits);
}

function stateWithoutFault(last: Tally, record: Tally, limits: Thresholds): WebhookFacts['state'] {
  if (last.calls === 0) return wasTroubled(record, limits) ? 'unsettled' : 'idle';
  return last.failed === last.calls || isSlow(last, limits) || hasTail(last, limits) ? 'unsettled' : 'ok';
}

/** One name may have several Services, and is dead only if all of them are. */
function backendOf({ evidence }: Measurements, settings: Settings[]): Backend | null {
  const all = settings.map(
    ({ service }) => evidence.value('webhook-backend', 'cluster', service ?? '') ?? null,
  );
  const alive = all.findIndex((it) => !isDead(it));
  return all[Math.max(0, alive)] ?? null;
}

/** Null for a webhook that was removed: its counters outlive it. */
function settingsOf({ evidence }: Measurements, { name, type }: Named, latest: Step[]): Settings[] | null {
  const listing = evidence.latest('webhook-settings', 'cluster', type === 'conversion' ? name : type);
  if (!listing?.value) return [];
  const own = listing.value.filter((it) => it.name === name);
  // A list from before its last calls may lack it because it is new.
  const isListCurrent = latest.every(({ from, to }) => listing.to >= (from + to) / 2);
  return isListCurrent && own.length === 0 ? null : own;
}

function figuresOver(
  all: Step[],
  webhook: Named,
): Omit<WebhookFacts, keyof Named | 'state' | 'record' | 'settings' | 'backend'> {
  const key = keyOf(webhook);
  const figures = tally(all, key);
  const writeSeconds = sum(all.map((step) => step.writeSeconds));
  const share = webhook.type === 'conversion' ? null : shareOf(figures.seconds, writeSeconds);
  return {
    ...figures,
    spanSeconds: spanOf(all) / 1000 || null,
    writeSharePercent: share === null ? null : rounded(Math.min(100, share)),
    servers: [...groupBy(all, ({ server }) => server)]
      .map(([subject, own]) => ({ subject, ...tally(own, key) }))
      .filter(({ calls }) => calls > 0),
  };
}

function measureWebhook(
  measurements: Measurements,
  counted: Steps,
  webhook: Named,
): WebhookFacts | undefined {
  const { limits } = measurements;
  const key = keyOf(webhook);
  const latest = lastCalled(counted.window, key);
  const settings = settingsOf(measurements, webhook, latest);
  if (!settings) return undefined;

  const [record, last] = [tally(counted.record, key), tally(latest, key)];
  const inWindow = faultIn(tally(counted.window, key), record, limits);
  // The last round comes first: many quick calls before it would hide a fault, and old slow ones a repair.
  const fault = faultIn(last, record, limits) ?? (wasTroubled(last, limits) ? inWindow : undefined);
  const backend = backendOf(measurements, settings);
  // A controller that backs off may not call for many minutes, while its pods still cannot be created.
  const dead = isDead(backend) && record.failed > 0 && last.failed === last.calls;
  return {
    name: webhook.name,
    type: webhook.type,
    state: dead ? 'failing' : (fault ?? stateWithoutFault(last, record, limits)),
    // The figures are those that its state rests on.
    ...figuresOver(Boolean(fault) === Boolean(inWindow) ? counted.window : latest, webhook),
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
  const all = uniqueBy(known, keyOf)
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
