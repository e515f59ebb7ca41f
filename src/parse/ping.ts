import type { Value } from '../core/observation.ts';

/** The summary of iputils' or busybox's ping. Loss follows from the counts, since ping rounds its percentage. */
export function readPing(text: string): Value<'ping'> | null {
  const counts = /\b(\d+) packets transmitted, (\d+) (?:packets )?received/.exec(text);
  if (!counts) return null;
  const [, rtt, max, jitter] =
    /min\/avg\/max\S* = [\d.]+\/([\d.]+)\/([\d.]+)(?:\/([\d.]+))? ms/.exec(text) ?? [];
  const ms = (digits: string | undefined): number | null => (digits === undefined ? null : Number(digits));
  return {
    sent: Number(counts[1]),
    received: Number(counts[2]),
    rttMs: ms(rtt),
    maxMs: ms(max),
    jitterMs: ms(jitter),
  };
}
