import type { Value } from '../../../../core/observation.ts';
import { linesOf } from '../../../../parse/unwrap/lines.ts';
import { parseEtcdLine } from './events.ts';
import { Tally } from './tally.ts';

/**
 * What one member's raw log lines, in any wrapper, say about the time from `since` on. Earlier lines only show
 * whether the member had just started. A line with no time at all is left out: it may be from a past incident.
 */
export function summarizeEtcdLog(
  raw: Iterable<string>,
  since: number,
  clock = Date.now(),
): Value<'etcd-log'> {
  const tally = new Tally(since);
  for (const line of linesOf(raw, 'log', clock)) {
    const parsed = parseEtcdLine(line.text, line.unit ?? 'etcd');
    // The text format gives local time with no zone, so here, against a real clock, the wrapper's time is safer.
    if (parsed)
      tally.add(
        parsed.event,
        line.text.startsWith('{') ? (parsed.at ?? line.at) : (line.at ?? parsed.at),
        null,
      );
  }
  return tally.value();
}
