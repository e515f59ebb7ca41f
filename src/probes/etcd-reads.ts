import type { Observation } from '../observations/observation.ts';
import type { Member } from '../topology/topology.ts';
import { observe } from './probe.ts';
import type { Probe, ProbeContext } from './probe.ts';
import { timedReads } from './timed-reads.ts';

/** Not a multiple of the 100 ms by which the kernel rations CPU, or every call would land in the same phase. */
const everyMs = 230;

function timeMember(
  { access: { etcd }, spanMs, report }: ProbeContext,
  member: Member,
): Promise<Observation>[] {
  const { id, endpoint, learner, host } = member;
  // A learner refuses linearizable reads.
  if (endpoint === null || learner) return [];
  // Answered from memory, even while a disk hangs or a defrag runs.
  const echo = (): Promise<unknown> => etcd.memberList(endpoint);
  const time = (kind: 'etcd-reads' | 'etcd-echoes', call: () => Promise<unknown>): Promise<Observation> =>
    observe(kind, { subject: id }, () => timedReads(echo, call, spanMs, everyMs));
  const reads = time('etcd-reads', () => etcd.read(endpoint));
  // Echoes only stand in for the process's run-queue wait.
  const waitIsKnown =
    typeof report?.masters.find(({ address }) => address === host)?.etcd?.cpuWaitPercent === 'number';
  return waitIsKnown ? [reads] : [reads, time('etcd-echoes', echo)];
}

export const etcdReads: Probe = {
  name: 'etcd-reads',
  cadence: 'round',
  applies: () => true,
  start: () => (context) =>
    Promise.all(context.topology.members.flatMap((member) => timeMember(context, member))),
};
