import type { Value } from '../core/observation.ts';

/** The summary of iputils' or busybox's ping. Loss follows from the counts, since ping rounds its percentage. */
export function readPing(text: string): Value<'ping'> | null {
  const counts = /\b(?<sent>\d+) packets transmitted, (?<received>\d+) (?:packets )?received/.exec(
    text,
  )?.groups;
  if (!counts) return null;
  const { rtt, max, jitter } =
    /min\/avg\/max\S* = [\d.]+\/(?<rtt>[\d.]+)\/(?<max>[\d.]+)(?:\/(?<jitter>[\d.]+))? ms/.exec(text)
      ?.groups ?? {};
  const ms = (digits: string | undefined): number | null => (digits === undefined ? null : Number(digits));
  return {
    sent: Number(counts.sent),
    received: Number(counts.received),
    rttMs: ms(rtt),
    maxMs: ms(max),
    jitterMs: ms(jitter),
  };
}
