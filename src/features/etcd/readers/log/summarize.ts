import type { Value } from '../../../../core/observation.ts';
import { linesOf } from '../../../../parse/unwrap/lines.ts';
import { parseEtcdLine, repeatsRequest } from './events.ts';
import { Tally } from './tally.ts';

/** What one member's raw log lines say, in any wrapper. A line with no time is left out: it may be from a past incident. */
export function summarizeEtcdLog(raw: Iterable<string>): Value<'etcd-log'> {
  const tally = new Tally();
  for (const line of linesOf(raw, 'log', Date.now())) {
    const parsed = parseEtcdLine(line.text, line.unit ?? 'etcd');
    if (!parsed) continue;
    // The text format gives local time with no zone, so here, against a real clock, the wrapper's time is safer.
    const at = line.text.startsWith('{') ? (parsed.at ?? line.at) : (line.at ?? parsed.at);
    if (at !== null || repeatsRequest(parsed.event)) tally.add(parsed.event, at, null);
  }
  return tally.value();
}
