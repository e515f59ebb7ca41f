import { observe } from './probe.ts';
import type { Probe } from './probe.ts';
import { timedReads } from './timed-reads.ts';

export const etcdReads: Probe = {
  name: 'etcd-reads',
  cadence: 'round',
  applies: () => true,
  start:
    () =>
    ({ access: { etcd }, topology, spanMs }) =>
      Promise.all(
        // A learner refuses linearizable reads.
        topology.members.flatMap(({ id, endpoint, learner }) =>
          endpoint === null || learner
            ? []
            : observe('etcd-reads', { subject: id }, () =>
                timedReads(
                  () => etcd.status(endpoint),
                  () => etcd.read(endpoint),
                  spanMs,
                  200,
                ),
              ),
        ),
      ),
};
