import { AccessError } from '../../../access/failure.ts';
import { observe, type Probe, type ProbeContext } from '../../../access/probe.ts';
import { timedReads } from '../../../access/timed-reads.ts';
import { hasEtcdAccess } from '../../../core/config/hosts.ts';

/** Not a multiple of the 100 ms by which the kernel rations CPU, or every call would land in the same phase. */
const everyMs = 230;

interface Voter {
  subject: string;
  host: string | null;
  read: () => Promise<unknown>;
  /** Answered from memory, even while a disk hangs or a defrag runs. */
  echo: () => Promise<void>;
}

/** A learner refuses linearizable reads. */
function votersOf({ access: { etcd }, topology }: ProbeContext): Voter[] {
  return topology.members.flatMap(({ id, endpoint, learner, host }) => {
    if (endpoint === null || learner) return [];
    const echo = async (): Promise<void> => {
      const { memberId } = await etcd.memberList(endpoint);
      if (memberId !== id)
        throw new AccessError('invalid', `${endpoint} is answered by another member, ${memberId}`);
    };
    return { subject: id, host, read: () => etcd.read(endpoint), echo };
  });
}

export const etcdReads: Probe = {
  name: 'etcd-reads',
  timed: true,
  cadence: 'round',
  applies: hasEtcdAccess,
  start: () => (context) => {
    const pace = {
      everyMs,
      fewest: context.sparing ? 2 : 3,
      quickMs: context.config.thresholds.slowReadMs / 2,
    };
    const series = votersOf(context).map(({ subject, read, echo }) =>
      observe('etcd-reads', { subject }, () => timedReads(context, { ...pace, read, greet: echo })),
    );
    return Promise.all(series);
  },
};

/** Echoes only stand in for the process's run-queue wait, which tells why a member is slow. */
export const etcdEchoes: Probe = {
  name: 'etcd-echoes',
  timed: true,
  rests: 3,
  cadence: 'round',
  applies: hasEtcdAccess,
  start: () => (context) => {
    const pace = { everyMs, fewest: 4, quickMs: context.config.thresholds.echoMs };
    const waitIsKnown = ({ host }: Voter): boolean =>
      typeof context.report?.masters.find(({ address }) => address === host)?.etcd?.cpuWaitPercent ===
      'number';
    const series = votersOf(context)
      .filter((voter) => !waitIsKnown(voter))
      .map(({ subject, echo }) =>
        observe('etcd-echoes', { subject }, () => timedReads(context, { ...pace, read: echo, greet: echo })),
      );
    return Promise.all(series);
  },
};
