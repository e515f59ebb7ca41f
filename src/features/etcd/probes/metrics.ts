import { observe } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import { hasEtcdAccess } from '../../../core/config/hosts.ts';
import { etcdScraper } from './scraper.ts';

export const etcdMetrics: Probe = {
  name: 'etcd-metrics',
  cadence: 'counters',
  applies: hasEtcdAccess,
  start() {
    const scrape = etcdScraper();
    return (context) =>
      Promise.all(
        context.topology.members
          .filter(({ endpoint }) => endpoint !== null)
          .map((member) =>
            observe(
              'etcd-metrics',
              { subject: member.id },
              async () => (await scrape(context, member)).metrics,
            ),
          ),
      );
  },
};
