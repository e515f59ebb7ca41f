import { setTimeout as sleep } from 'node:timers/promises';
import { AccessError } from '../../../access/failure.ts';
import { measured, observe, type Probe, type ProbeContext } from '../../../access/probe.ts';
import { hasEtcdAccess } from '../../../core/config/hosts.ts';
import type { Value } from '../../../core/observation.ts';
import type { Member } from '../../../core/topology.ts';
import { Metrics } from '../../../parse/prometheus.ts';
import { ofAnotherCluster } from '../observations.ts';
import { etcdScraper } from './scraper.ts';
import { Witnesses } from './witnesses.ts';

type Status = Value<'etcd-status'>;

const received = 'etcd_network_peer_received_bytes_total';

async function statusOf({ access, topology }: ProbeContext, { id, endpoint }: Member): Promise<Status> {
  if (endpoint === null)
    throw new AccessError('absent', 'it has no client URL that planeprobe can use: set hosts[].etcdEndpoint');
  const { memberId, ...status } = await access.etcd.status(endpoint);
  if (status.clusterId !== (topology.clusterId ?? status.clusterId))
    throw new AccessError('invalid', ofAnotherCluster);
  if (memberId !== id)
    throw new AccessError('invalid', `${endpoint} is answered by another member, ${memberId}`);
  return status;
}

export const etcdStatus: Probe = {
  name: 'etcd-status',
  cadence: 'counters',
  applies: hasEtcdAccess,
  start() {
    const scrape = etcdScraper([received]);
    const witnesses = new Witnesses();
    return async (context) => {
      const { members } = context.topology;
      const answered = new Map<string, Status>();
      const asked = Promise.all(
        members.map((member) =>
          observe('etcd-status', { subject: member.id }, async () => {
            const status = await statusOf(context, member);
            answered.set(member.id, status);
            return status;
          }),
        ),
      );
      await Promise.race([asked, sleep(context.config.timeout / 3)]);
      const [statuses, verdicts] = await Promise.all([
        asked,
        witnesses.listen({
          members,
          answered,
          receivedBytes: async (member) => new Metrics(await scrape(context, member)).sumBy(received, 'From'),
          // Leaves the last scrape its time within the round.
          limitMs: context.config.timeout * 2.2,
        }),
      ]);
      const heard = [...verdicts].filter(([id]) => !answered.has(id));
      return [...statuses, ...heard.map(([subject, value]) => measured('etcd-heard', { subject }, value))];
    };
  },
};
