import { list, millis, plural } from '../../core/format.ts';
import { highest, sum } from '../../core/numbers.ts';
import type { Situation } from '../../core/rule.ts';
import { clearIf, notMeasured, reasons, uncovered } from '../../core/verdict.ts';
import type { Assess } from '../../core/verdict.ts';
import { measureWebhooks, stuckWrites, writeLimitMs } from './measure.ts';
import type { WebhookFacts, WebhooksFacts } from './measure.ts';
import { spanPhrase } from './words.ts';

/** A cluster that is known to have none, or of which nothing is known, has no such suspect. */
export function hasWebhooks({ evidence }: Situation): boolean {
  return (
    evidence.each('webhook-settings').some(({ value }) => value?.length) ||
    evidence.each('webhook-calls').some(({ value }) => value?.webhooks.length)
  );
}

function callsSentence({ limits }: Situation, called: WebhookFacts[], span: string): string {
  if (called.length === 0) return `No call to a webhook ended ${span}.`;
  const calls = plural(sum(called.map((it) => it.calls)), 'call');
  const counts = `${calls} to ${plural(called.length, 'webhook')} ${span}, ${sum(called.map((it) => it.failed))} failed`;
  const slowest = highest(called.map(({ meanMs }) => meanMs));
  if (slowest === null) return `${counts}.`;
  return `${counts}; the slowest takes ${millis(slowest)} (slow is ${millis(limits.slowWebhookMs)}).`;
}

/** What keeps webhooks from being ruled out, although none has a fault. */
function doubtsOf(situation: Situation, called: WebhookFacts[], sinceStart: boolean): string[] {
  // Mutating webhooks are called one after another, and validating ones side by side.
  const meansOf = (wanted: string): (number | null)[] =>
    called.filter(({ type }) => type === wanted).map(({ meanMs }) => meanMs);
  const chainMs = sum(meansOf('mutating')) + (highest(meansOf('validating')) ?? 0);
  const etcdIsSlow = situation.health.outcomes.some(({ part, state }) => part === 'etcd' && state !== 'ok');
  const stuck = new Set(etcdIsSlow ? [] : stuckWrites(situation));
  return [
    chainMs >= writeLimitMs && `a write that passes all of them waits ${millis(chainMs)}`,
    stuck.size > 0 && `writes of ${list(stuck)} run for long, and may be waiting for one`,
    ...uncovered(situation, situation.window.apiServers.length),
    sinceStart && 'a mean since the start hides a recent fault: add a second reading',
  ].filter((it) => it !== false);
}

function caveatsOf({ all, spanSeconds }: WebhooksFacts): string[] {
  const unsettled = all.flatMap(({ state, name }) => (state === 'unsettled' ? name : [])).slice(0, 5);
  const mayHangUnseen = all.some(
    ({ calls, settings }) => calls === 0 && (settings[0]?.timeoutSeconds ?? 0) > (spanSeconds ?? Infinity),
  );
  return [
    unsettled.length > 0 && `slow or failed before, with too few calls since to tell: ${list(unsettled)}`,
    mayHangUnseen &&
      'a call is counted when it ends, so a webhook that has just begun to hang is not seen yet',
  ].filter((it) => it !== false);
}

export const assessWebhooks: Assess = (situation) => {
  const { evidence, window, windowMs, past } = situation;
  const facts = measureWebhooks(situation);
  const unread = window.apiServers
    .filter(({ id }) => evidence.samples('webhook-calls', id, windowMs).length < (past ? 1 : 2))
    .map(({ id, subject }) => ({ label: subject, subject: id }));
  const gaps = reasons(situation, 'apiserver-started', unread, 'its counters were not read twice');
  if (!facts || (!past && facts.spanSeconds === null)) return notMeasured(gaps);

  const { all, spanSeconds, settledInSeconds, sinceStart } = facts;
  const called = all.filter(({ calls }) => calls > 0);
  const mayHang = (settledInSeconds ?? 0) - 1 > (spanSeconds ?? Infinity);
  return clearIf(
    !mayHang && all.every(({ state, calls }) => state === 'ok' || (calls === 0 && state !== 'failing')),
    callsSentence(situation, called, spanPhrase(spanSeconds, sinceStart)),
    [...gaps, ...doubtsOf(situation, called, sinceStart)],
    caveatsOf(facts),
  );
};
