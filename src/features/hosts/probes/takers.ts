import { outputOf } from '../../../access/hosts/invocation.ts';
import { isTroubled, OptionalReads } from '../../../access/optional.ts';
import type { Probe } from '../../../access/probe.ts';
import { hasHostAccess } from '../../../core/config/hosts.ts';
import { readTakers } from '../takers.ts';

const pace = { everyMs: 10_000, holdsMs: 0 };

export const hostTakers: Probe = {
  name: 'host-takers',
  cadence: 'counters',
  optional: true,
  applies: hasHostAccess,
  start: () => {
    const reads = new OptionalReads();
    return async (context) => {
      const { hosts } = context.access;
      if (!hosts || !isTroubled(context)) return [];
      // A host that did not answer for its vitals would only make the round wait again.
      const answering =
        context.report?.masters.filter(({ address, cpu }) => cpu && hosts.reaches(address)) ?? [];
      const found = answering.map(({ address }) =>
        reads.observe('host-takers', { subject: address }, pace, async () =>
          readTakers(outputOf(await hosts.run(address, 'takers', [], 3000))),
        ),
      );
      return (await Promise.all(found)).flat();
    };
  },
};
