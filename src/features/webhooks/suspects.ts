import { list, millis, plural } from '../../core/format.ts';
import { highest, sum } from '../../core/numbers.ts';
import type { Situation } from '../../core/rule.ts';
import { clearIf, notMeasured, reasons, uncovered } from '../../core/verdict.ts';
import type { Assess } from '../../core/verdict.ts';
import { measureWebhooks, stuckWrites, writeLimitMs } from './measure.ts';
import { spanPhrase } from './words.ts';

/** A cluster that is known to have none, or of which nothing is known, has no such suspect. */
export function hasWebhooks({ evidence }: Situation): boolean {
  return (
    evidence.each('webhook-settings').some(({ value }) => value?.length) ||
    evidence.each('webhook-calls').some(({ value }) => value?.webhooks.length)
  );
}

export const assessWebhooks: Assess = (situation) => {
  const { evidence, window, windowMs, limits, past, health } = situation;
  const facts = measureWebhooks(situation);
  const unread = window.apiServers
    .filter(({ id }) => evidence.samples('webhook-calls', id, windowMs).length < (past ? 1 : 2))
    .map(({ id, subject }) => ({ label: subject, subject: id }));
  const gaps = reasons(situation, 'apiserver-started', unread, 'its counters were not read twice');
  if (!facts || (!past && facts.spanSeconds === null)) return notMeasured(gaps);

  const { all, spanSeconds, settledInSeconds, sinceStart } = facts;
  const called = all.filter(({ calls }) => calls > 0);
  const span = spanPhrase(spanSeconds, sinceStart);
  const slowest = highest(called.map(({ meanMs }) => meanMs));
  const because =
    called.length === 0
      ? `No call to a webhook ended ${span}.`
      : `${plural(sum(called.map(({ calls }) => calls)), 'call')} to ${plural(called.length, 'webhook')} ${span}, ${sum(called.map(({ failed }) => failed))} failed${slowest === null ? '' : `; the slowest takes ${millis(slowest)} (slow is ${millis(limits.slowWebhookMs)})`}.`;
  const unsettled = all.filter(({ state }) => state === 'unsettled');
  const mayHang = (settledInSeconds ?? 0) - 1 > (spanSeconds ?? Infinity);
  const silent = all.some(
    ({ calls, settings }) => calls === 0 && (settings[0]?.timeoutSeconds ?? 0) > (spanSeconds ?? Infinity),
  );
  // Mutating webhooks are called one after another, and validating ones side by side.
  const meansOf = (wanted: string): (number | null)[] =>
    called.filter(({ type }) => type === wanted).map(({ meanMs }) => meanMs);
  const chainMs = sum(meansOf('mutating')) + (highest(meansOf('validating')) ?? 0);
  const etcdIsSlow = health.outcomes.some(({ part, state }) => part === 'etcd' && state !== 'ok');
  const stuck = etcdIsSlow ? [] : [...new Set(stuckWrites(situation))];
  return clearIf(
    !mayHang && all.every(({ state, calls }) => state === 'ok' || (calls === 0 && state !== 'failing')),
    because,
    [
      ...gaps,
      ...(chainMs >= writeLimitMs ? [`a write that passes all of them waits ${millis(chainMs)}`] : []),
      ...(stuck.length > 0 ? [`writes of ${list(stuck)} run for long, and may be waiting for one`] : []),
      ...uncovered(situation, window.apiServers.length),
      ...(sinceStart ? ['a mean since the start hides a recent fault: add a second reading'] : []),
    ],
    [
      ...(unsettled.length > 0
        ? [
            `slow or failed before, with too few calls since to tell: ${list(unsettled.slice(0, 5).map(({ name }) => name))}`,
          ]
        : []),
      ...(silent
        ? ['a call is counted when it ends, so a webhook that has just begun to hang is not seen yet']
        : []),
    ],
  );
};
