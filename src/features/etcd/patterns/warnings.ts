import { loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';

/** etcd's rules weigh these. The names are fields of the `etcd-log` observation. */
export const etcdWarnings: LogPattern[] = loggedBy(
  ['etcd'],
  [
    {
      name: 'slowSyncs',
      says: ['slow fdatasync', 'sync duration of'],
      captures: [/(?:"took":"?|duration of )(?<took>[^\s",]+)[",]/],
      finding: 'etcd-slow-disk',
    },
    {
      name: 'lateHeartbeats',
      says: ['failed to send out heartbeat on time'],
      captures: [
        /(?:"exceeded-duration":"?|timeout for )(?<took>[^\s",)}]+)[",)}]/,
        /(?:"to":"|, to )(?<peer>[\da-f]{1,16})[") ]/,
      ],
      finding: 'etcd-slow-requests',
    },
    {
      name: 'readIndexWaits',
      says: ['waiting for ReadIndex response took', 'timed out waiting for read index'],
      finding: 'etcd-slow-requests',
    },
    {
      name: 'clockDrift',
      says: ['prober found high clock drift', 'the clock difference against peer'],
      captures: [/(?:"clock-drift":"?|too high \[)(?<took>[^\s",]+)[", ]/],
      finding: 'etcd-clock-drift',
    },
    // From 3.6 an alarm is not logged when it is raised, so a refused write may be the only sign of it.
    {
      name: 'quotaExceeded',
      says: [
        'exceeded backend quota',
        'database space exceeded',
        '"etcdserver: no space"',
        'alarm:NOSPACE',
        'alarm NOSPACE raised',
        'raised","alarm":"NOSPACE',
      ],
      finding: 'etcd-alarm',
    },
  ],
);
