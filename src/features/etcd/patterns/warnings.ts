import { loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';

const measure = 'Measure the suspects that are not ruled out.';

/** etcd's reader counts these lines itself, since they can fill a log. Its rule reports them if they are many. */
export const slowRequests: LogPattern = {
  name: 'slowRequests',
  from: ['etcd'],
  says: [],
  finding: 'etcd-slow-requests',
  weight: 'note',
  quietSeconds: 120,
  summary:
    'etcd[ on {host}] logged a slow request {times}[, of up to {took}], which is too little to show trouble.',
  next: 'If this is a part of the log, analyze the whole of it.',
};

/** The `etcd-log` observation counts some of these too, under the same names. */
export const etcdWarnings: LogPattern[] = loggedBy(
  ['etcd'],
  [
    {
      name: 'slowSyncs',
      says: ['slow fdatasync', 'sync duration of'],
      captures: [/(?:"took":"?|duration of )(?<took>[^\s",]+)[",]/],
      finding: 'etcd-slow-disk',
      weight: 'suspect',
      atLeast: 2,
      quietSeconds: 120,
      summary:
        'A WAL sync of etcd[ on {host}] took[ {took},] over a second. A pause of the whole host looks the same.',
      next: "Add two readings of that member's /metrics, a minute apart, which show how the disk does now.",
    },
    {
      name: 'lateHeartbeats',
      says: ['failed to send out heartbeat on time'],
      captures: [/(?:"exceeded-duration":"?|timeout for )(?<took>[^\s",)}]+)[",)}]/],
      finding: 'etcd-slow-requests',
      weight: 'symptom',
      atLeast: 6,
      routine: true,
      quietSeconds: 120,
      summary: 'etcd[ on {host}] sent a heartbeat late {times}[, by up to {took}].',
      next: measure,
    },
    {
      name: 'readIndexWaits',
      says: ['waiting for ReadIndex response took', 'timed out waiting for read index'],
      finding: 'etcd-slow-requests',
      weight: 'symptom',
      atLeast: 3,
      routine: true,
      quietSeconds: 120,
      summary: 'Reads of etcd[ on {host}] waited too long for the leader {times}.',
      next: measure,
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
      endedBy: ['alarm-disarmed'],
    },
  ],
);
