import type { LogPattern } from './pattern.ts';

/** The names are fields of the `etcd-log` observation. */
// prettier-ignore
export const etcdWarnings = [
  { name: 'slowSyncs', log: 'etcd', finding: 'etcd-slow-disk', says: ['slow fdatasync', 'sync duration of'],
    captures: [/(?:"took":"?|duration of )(?<took>[^\s",]+)[",]/] },
  { name: 'lateHeartbeats', log: 'etcd', finding: 'etcd-slow-requests', says: ['failed to send out heartbeat on time'],
    captures: [/(?:"exceeded-duration":"?|timeout for )(?<took>[^\s",)}]+)[",)}]/, /(?:"to":"|, to )(?<peer>[\da-f]{1,16})[") ]/] },
  { name: 'readIndexWaits', log: 'etcd', finding: 'etcd-slow-requests',
    says: ['waiting for ReadIndex response took', 'timed out waiting for read index'] },
  { name: 'clockDrift', log: 'etcd', finding: 'etcd-clock-drift', says: ['prober found high clock drift', 'the clock difference against peer'],
    captures: [/(?:"clock-drift":"?|too high \[)(?<took>[^\s",]+)[", ]/] },
  // From 3.6 an alarm is not logged when it is raised, so a refused write may be the only sign of it.
  { name: 'quotaExceeded', log: 'etcd', finding: 'etcd-alarm',
    says: ['exceeded backend quota', 'database space exceeded', '"etcdserver: no space"', 'alarm:NOSPACE', 'alarm NOSPACE raised', 'raised","alarm":"NOSPACE'] },
] as const satisfies readonly LogPattern[];

export const etcdPatterns: readonly LogPattern[] = etcdWarnings;
