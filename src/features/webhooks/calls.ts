// What the API servers' counters say of each webhook, step by step.
import { restarted, steps } from '../../core/counters.ts';
import { highest, rounded, sum } from '../../core/numbers.ts';
import type { Value } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';
import type { Counts } from './observations.ts';

/** What one API server counted between two readings, or since it started. */
export interface Step {
  server: string;
  from: number;
  to: number;
  writeSeconds: number | null;
  webhooks: Map<string, Counts>;
}

export interface Tally extends Omit<Counts, 'name' | 'type'> {
  overLimit: number;
  meanMs: number | null;
}

type Reading = Value<'webhook-calls'>;

export function keyOf({ type, name }: Pick<Counts, 'name' | 'type'>): string {
  return `${type} ${name}`;
}

function grown(before: Reading | undefined, after: Reading): Pick<Step, 'writeSeconds' | 'webhooks'> {
  const base = before && !restarted(before, after) ? before : undefined;
  const earlier = new Map(base?.webhooks.map((it) => [keyOf(it), it]));
  const less = (now: number, then: number | null | undefined): number => Math.max(0, now - (then ?? 0));
  const webhooks = after.webhooks.map((now): [string, Counts] => {
    const found = earlier.get(keyOf(now));
    const then = found && found.calls <= now.calls ? found : undefined;
    const [failed, denied] = [less(now.failed, then?.failed), less(now.denied, then?.denied)];
    const counts = {
      // A scrape may fall between the two counters of one call.
      calls: Math.max(less(now.calls, then?.calls), failed + denied),
      seconds: now.seconds === null ? null : less(now.seconds, then?.seconds),
      failedOpen: less(now.failedOpen, then?.failedOpen),
      overLimit: then && then.overLimit === undefined ? 0 : less(now.overLimit ?? 0, then?.overLimit),
    };
    return [keyOf(now), { ...now, ...counts, failed, denied }];
  });
  return {
    writeSeconds: after.writeSeconds === null ? null : less(after.writeSeconds, base?.writeSeconds),
    webhooks: new Map(webhooks.filter(([, { calls }]) => calls > 0)),
  };
}

export interface Steps {
  window: Step[];
  /** All since each server started. */
  record: Step[];
  /** The files hold one reading only, so `record` stands in for the window. */
  sinceStart: boolean;
}

export function stepsOf({ evidence, topology, windowMs, past }: Measurements): Steps {
  const servers = evidence.each('webhook-calls').map(({ subject }) => ({
    server: labelOf(topology, subject),
    samples: evidence.samples('webhook-calls', subject, windowMs),
  }));
  const window = servers.flatMap(({ server, samples }) =>
    steps(samples).map(([a, b]) => ({ server, from: a.to, to: b.to, ...grown(a.value, b.value) })),
  );
  const record = servers.flatMap(({ server, samples }) =>
    samples.slice(-1).map(({ to, value }) => ({ server, from: to, to, ...grown(undefined, value) })),
  );
  const sinceStart = past && window.length === 0;
  return { window: sinceStart ? record : window, record, sinceStart };
}

export function tally(all: readonly Step[], key: string): Tally {
  const parts = all.flatMap(({ webhooks }) => webhooks.get(key) ?? []);
  const total = (field: keyof Omit<Tally, 'meanMs'>): number => sum(parts.map((part) => part[field]));
  const seconds = parts.some((part) => part.seconds === null) ? null : rounded(total('seconds'));
  const calls = total('calls');
  return {
    calls,
    seconds,
    meanMs: seconds === null || calls === 0 ? null : rounded((total('seconds') / calls) * 1000),
    failed: total('failed'),
    failedOpen: total('failedOpen'),
    denied: total('denied'),
    overLimit: total('overLimit'),
  };
}

/** Each server's step in the last round in which it was called. */
export function lastCalled(all: readonly Step[], key: string): Step[] {
  const last = highest(all.map(({ webhooks, to }) => (webhooks.has(key) ? to : null))) ?? Infinity;
  return all.filter(({ from, to }) => Math.abs(to - last) <= (to - from) / 2);
}

/** The longest time that one server's steps cover. */
export function spanOf(all: readonly Step[]): number {
  const own = (name: string): Step[] => all.filter(({ server }) => server === name);
  return highest(all.map(({ server }) => sum(own(server).map(({ from, to }) => to - from)))) ?? 0;
}
