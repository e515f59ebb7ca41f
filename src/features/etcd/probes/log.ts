import { AccessError, explain } from '../../../access/failure.ts';
import { measured, unmeasured, type Probe, type ProbeContext } from '../../../access/probe.ts';
import { distributions, eventsSuffix, podLogPath } from '../../../core/config/distributions.ts';
import { etcdLogPathOf, hasHostAccess } from '../../../core/config/hosts.ts';
import { hostAt, type Member } from '../../../core/topology.ts';
import { summarizeEtcdLog } from '../readers/log/summarize.ts';
import { hostTail, podTail, type Tail } from './log-tails.ts';

const searchAgainMs = 120_000;
/** After a longer break, what was missed is history, and must not pass for one round's worth. */
const maxBreakMs = 10 * 60_000;

/** Where the log may be, likeliest first. SSH comes before the pod's log, which needs a working API server. */
function candidates(
  { config, access: { hosts, kube }, topology }: ProbeContext,
  { host, name }: Member,
): Tail[] {
  const { source, unit } = config.etcd.log;
  const path = etcdLogPathOf(config, host);
  const preset = config.distribution && distributions[config.distribution].etcdLog;
  const wants = (kind: typeof source): boolean => source === 'auto' || source === kind;
  const named = path !== undefined || unit !== undefined;
  const usual =
    source === 'auto' && preset ? [preset] : [{ path: podLogPath }, { unit: 'etcd' }, { unit: 'k3s' }];
  const places: { path?: string | undefined; unit?: string | undefined }[] = named
    ? [{ path }, { unit }]
    : usual.map((place) => ('unit' in place ? { unit: place.unit + eventsSuffix(name) } : place));
  const onHost = places.flatMap((place) => {
    if (!host || !hosts?.reaches(host)) return [];
    if (place.path && wants('file')) return [hostTail(hosts, host, 'file', place.path)];
    return place.unit && wants('journal') ? [hostTail(hosts, host, 'journal', place.unit)] : [];
  });
  const node = hostAt(topology, host)?.node;
  return kube && node && wants('pod') ? [...onHost, podTail(kube, node)] : onHost;
}

async function search(tails: Tail[]): Promise<Tail> {
  const results = await Promise.allSettled(tails.map((tail) => tail()));
  const found = tails[results.findIndex(({ status }) => status === 'fulfilled')];
  if (found) return found;
  const failures = results.flatMap((result) =>
    result.status === 'rejected' ? [explain(result.reason)] : [],
  );
  const { reason, detail } = failures.find((failure) => failure.reason !== 'absent') ?? {
    reason: 'absent',
    detail: "etcd's log was not found: set etcd.log.path or etcd.log.unit",
  };
  throw new AccessError(reason, detail);
}

export const etcdLog: Probe = {
  name: 'etcd-log',
  rests: 3,
  cadence: 'counters',
  applies: (config) =>
    config.etcd.log.source !== 'off' && (hasHostAccess(config) || Boolean(config.kubernetes)),
  start() {
    const cursors = new Map<string, { tail: Promise<Tail>; at: number; retryAt: number }>();
    return async (context) => {
      const { members } = context.topology;
      for (const id of cursors.keys()) if (!members.some((member) => member.id === id)) cursors.delete(id);
      const read = members.map(async (member) => {
        const about = { subject: member.id };
        const known = cursors.get(member.id);
        const usable = known && Date.now() < known.retryAt ? known : undefined;
        const tails = usable ? [] : candidates(context, member);
        if (!usable && tails.length === 0) return [];
        const cursor = usable ?? { tail: search(tails), at: Date.now(), retryAt: 0 };
        cursors.set(member.id, cursor);
        try {
          const tail = await cursor.tail;
          const from = cursor.at;
          const lines = usable ? await tail() : null;
          Object.assign(cursor, { at: Date.now(), retryAt: Infinity });
          // The cursor has picked the lines, so the host's clock need not agree with ours.
          return lines ? [measured('etcd-log', about, summarizeEtcdLog(lines), from)] : [];
        } catch (error) {
          const lasting = ['absent', 'denied'].includes(explain(error).reason);
          if (!usable && lasting) cursor.retryAt = Date.now() + searchAgainMs;
          if (usable) cursor.retryAt = Math.min(cursor.retryAt, Date.now() + maxBreakMs);
          return [unmeasured('etcd-log', about, error)];
        }
      });
      return (await Promise.all(read)).flat();
    };
  },
};
