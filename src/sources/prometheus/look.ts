import type { PrometheusAccess, Series } from '../../access/access.ts';
import { matching } from '../../core/config/selector.ts';

/** One look at one time: what every query of it shares. */
export interface Look {
  at: number;
  windowMs: number;
  /** The label matchers that pick the cluster. */
  scope: string[];
  ask: (query: string, at?: number) => Promise<Series[]>;
}

/** A server that has not been scraped for this long is forgotten. */
export const memoryMs = 3_600_000;
const sideBySide = 4;

export function openLook(access: PrometheusAccess, look: Omit<Look, 'ask'>): Look {
  const lanes: Promise<Series[]>[] = [];
  let asked = 0;
  return {
    ...look,
    // A query that fails takes those behind it along, so a Prometheus in trouble is not asked on and on.
    ask: (query, at = look.at) => {
      const lane = asked++ % sideBySide;
      return (lanes[lane] = Promise.resolve(lanes[lane]).then(async () => access.query(query, at)));
    },
  };
}

export function select(name: string, matchers: readonly string[], lastMs?: number): string {
  return `${name}{${[...new Set(matchers)].join(',')}}${lastMs ? `[${Math.ceil(lastMs / 1000)}s]` : ''}`;
}

/** Matches any of these values, each as it is, followed by the pattern `tail`. */
export function anyOf(label: string, values: readonly string[], tail = ''): string {
  const literals = [...new Set(values)].map((value) => value.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&'));
  return matching(label, `(${literals.join('|')})${tail}`, '=~');
}
