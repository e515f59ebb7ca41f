import { AccessError } from '../../../access/failure.ts';
import { outputOf } from '../../../access/hosts/invocation.ts';
import { hasHostAccess } from '../../../core/config/hosts.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { readPing } from '../../../parse/ping.ts';
import { paths, type Path } from './paths.ts';
import { observe, type Probe } from '../../../access/probe.ts';

/** A run that is not clean is repeated from the other end, whose older figure would otherwise water it down. */
function isClean({ kind, value }: Observation, limitMs: number): boolean {
  return kind === 'ping' && !!value && value.received >= value.sent && (value.rttMs ?? 0) < limitMs / 2;
}

export const ping: Probe = {
  name: 'ping',
  rests: 1,
  isHint: (found, { thresholds }) => !isClean(found, thresholds.peerRttMs),
  cadence: 'round',
  applies: hasHostAccess,
  start() {
    /** Hosts whose older iputils allow an ordinary account only five packets a second. */
    const throttled = new Set<string>();

    async function send(path: Path, spanMs: number): Promise<Value<'ping'>> {
      const { hosts, about, target } = path;
      const everyMs = throttled.has(about.subject) ? 200 : 20;
      // ping's timer rounds each interval up to the kernel's tick.
      const count = Math.min(999, Math.ceil(spanMs / (everyMs + 5)));
      // An unanswered ping paces itself more slowly, and waits a second for the last reply.
      const result = await hosts.run(
        about.subject,
        'ping',
        [target, count, everyMs / 1000],
        spanMs * 1.5 + 1000,
      );
      const summary = readPing(result.stdout);
      if (summary) return summary;
      if (everyMs === 20 && result.stderr.includes('cannot flood')) {
        throttled.add(about.subject);
        return send(path, spanMs);
      }
      outputOf(result);
      throw new AccessError('invalid', 'ping printed no summary');
    }

    let turn = 0;
    return async (context) => {
      const all = paths(context);
      const run = (path: Path): Promise<Observation> =>
        observe('ping', path.about, () => send(path, context.spanMs));
      if (!context.calm) return Promise.all(all.map(run));
      // A ping crosses both directions. While all is well, the two ends of a pair take turns.
      const ascending = turn++ % 2 === 0;
      const perPair = all.map(async (path) => {
        const { subject, peer } = path.about;
        const back = all.find(({ about }) => about.subject === peer && about.peer === subject);
        if (back && subject < peer !== ascending) return [];
        const first = await run(path);
        const clean = isClean(first, context.config.thresholds.peerRttMs);
        return back && !clean ? [first, await run(back)] : [first];
      });
      return (await Promise.all(perPair)).flat();
    };
  },
};
