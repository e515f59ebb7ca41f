import { AccessError } from '../../../access/failure.ts';
import { observe, type Probe, type ProbeContext } from '../../../access/probe.ts';
import { timedReads } from '../../../access/timed-reads.ts';
import { hasEtcdAccess } from '../../../core/config/hosts.ts';
import type { Observation } from '../../../core/observation.ts';
import type { Member } from '../../../core/topology.ts';

/** Not a multiple of the 100 ms by which the kernel rations CPU, or every call would land in the same phase. */
const everyMs = 230;

function timeMember(context: ProbeContext, member: Member): Promise<Observation>[] {
  const { access, config, report } = context;
  const { id, endpoint, learner, host } = member;
  // A learner refuses linearizable reads.
  if (endpoint === null || learner) return [];
  // Answered from memory, even while a disk hangs or a defrag runs.
  const echo = async (): Promise<void> => {
    const { memberId } = await access.etcd.memberList(endpoint);
    if (memberId !== id)
      throw new AccessError('invalid', `${endpoint} is answered by another member, ${memberId}`);
  };
  const read = (): Promise<unknown> => access.etcd.read(endpoint);
  const { slowReadMs, echoMs } = config.thresholds;
  const reads = observe('etcd-reads', { subject: id }, () =>
    timedReads(context, { read, greet: echo, everyMs, fewest: 3, quickMs: slowReadMs / 2 }),
  );
  // Echoes only stand in for the process's run-queue wait.
  const waitIsKnown =
    typeof report?.masters.find(({ address }) => address === host)?.etcd?.cpuWaitPercent === 'number';
  if (waitIsKnown) return [reads];
  const echoes = observe('etcd-echoes', { subject: id }, () =>
    timedReads(context, { read: echo, greet: echo, everyMs, fewest: 4, quickMs: echoMs }),
  );
  return [reads, echoes];
}

export const etcdReads: Probe = {
  name: 'etcd-reads',
  timed: true,
  cadence: 'round',
  applies: hasEtcdAccess,
  start: () => (context) =>
    Promise.all(context.topology.members.flatMap((member) => timeMember(context, member))),
};
