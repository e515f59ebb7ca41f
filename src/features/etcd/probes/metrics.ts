import { measured, unmeasured, type Probe, type ProbeContext } from '../../../access/probe.ts';
import { hasEtcdAccess } from '../../../core/config/hosts.ts';
import { applyMappings, familiesOf } from '../../../core/mapping.ts';
import type { Observation } from '../../../core/observation.ts';
import type { Member } from '../../../core/topology.ts';
import { etcdScraper } from './scraper.ts';

/** One scrape of each member feeds the mappings of every feature. */
export const etcdMetrics: Probe = {
  name: 'etcd-metrics',
  rests: 1,
  cadence: 'counters',
  applies: hasEtcdAccess,
  start(all) {
    const mappings = all.filter(({ server }) => server === 'etcd');
    const scrape = etcdScraper(familiesOf(mappings));
    async function read(context: ProbeContext, member: Member): Promise<Observation[]> {
      const [about, from] = [{ subject: member.id }, Date.now()];
      try {
        const samples = await scrape(context, member);
        return applyMappings(mappings, samples, member.id).map(({ kind, value }) =>
          measured(kind, about, value, from),
        );
      } catch (error) {
        return (['etcd-metrics', 'etcd-series'] as const).map((kind) => unmeasured(kind, about, error));
      }
    }
    return async (context) => {
      const reachable = context.topology.members.filter(({ endpoint }) => endpoint !== null);
      return (await Promise.all(reachable.map((member) => read(context, member)))).flat();
    };
  },
};
