import { z } from 'zod';
import { steps } from '../../core/counters.ts';
import { time } from '../../core/fields.ts';
import { median } from '../../core/numbers.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';

/** A read passes the API server and etcd. The other two are answered from one process's memory. */
const lanes = ['read', 'apiserver', 'etcd'] as const;
export type Lane = (typeof lanes)[number];

export const keptMs = 120_000;

const stall = z.object({ at: time, ms: z.number() });
export type Stall = z.infer<typeof stall>;

/** The subject is an API server's or a member's ID, and `peer` the lane. Those of the last two minutes. */
export const stallKinds = { stalls: z.array(stall) };

export interface StallFacts {
  subject: string;
  lane: Lane;
  count: number;
  /** Medians. The pause is from the start of one to the start of the next. */
  lengthMs: number;
  everyMs: number | null;
  /** The next one is not overdue. */
  goesOn: boolean;
}

/** Programs on different masters do not stop at the same moment. The way from planeprobe to all of them does. */
function isOnOurWay(stall: Stall, ofProcesses: { host: string; stalls: Stall[] }[]): boolean {
  const overlaps = ({ at, ms }: Stall): boolean => at < stall.at + stall.ms && stall.at < at + ms;
  return new Set(ofProcesses.filter(({ stalls }) => stalls.some(overlaps)).map(({ host }) => host)).size > 1;
}

export function measureStalls({ evidence, topology, now }: Measurements): StallFacts[] {
  const all = evidence.each('stalls');
  const ofProcesses = all
    .filter(({ peer }) => peer !== 'read')
    .map(({ subject, value = [] }) => ({ host: labelOf(topology, subject), stalls: value }));
  return all.flatMap(({ subject, peer, value: seen = [] }): StallFacts[] => {
    const value = seen.filter((stall) => !isOnOurWay(stall, ofProcesses));
    const [lane, last] = [lanes.find((it) => it === peer), value.at(-1)];
    if (!lane || !last) return [];
    const everyMs = median(steps(value).map(([before, after]) => after.at - before.at));
    return [
      {
        subject: labelOf(topology, subject),
        lane,
        count: value.length,
        lengthMs: median(value.map(({ ms }) => ms)) ?? 0,
        everyMs,
        goesOn: now - last.at - last.ms < 1.5 * (everyMs ?? keptMs) + 1000,
      },
    ];
  });
}
