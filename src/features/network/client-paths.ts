import { list } from '../../core/format.ts';
import type { Assess } from '../../core/verdict.ts';

/** Clean paths between the members say nothing of the ports that clients use. */
export function withClientPaths(assess: Assess): Assess {
  return (situation) => {
    const verdict = assess(situation);
    const { routes } = situation.window;
    const doubtful = routes.filter(({ lost }) => lost > 0).map(({ address }) => address);
    if (doubtful.length > 0) {
      const because =
        `A new connection to ${list(doubtful)} lost its first packet. ${verdict.because}`.trim();
      return { ...verdict, state: 'inconclusive', because };
    }
    const caveat =
      "the ports of etcd's and the API servers' clients were tested only from planeprobe's host, and only for heavy loss";
    return routes.length > 0 && verdict.state === 'ruled-out'
      ? { ...verdict, gaps: [...verdict.gaps, caveat] }
      : verdict;
  };
}
