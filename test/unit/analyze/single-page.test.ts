import { expect, test } from 'vitest';
import { report } from './support.ts';

const started = 'process_start_time_seconds 1.7e+09';
const labels = 'verb="GET",resource="pods",scope="resource"';
const apiServer = ({ failed = 0, slow = 0 }) => [
  `apiserver_request_total{${labels},code="200"} ${90_000 - failed}`,
  `apiserver_request_total{${labels},code="500"} ${failed}`,
  `apiserver_request_duration_seconds_bucket{${labels},le="1"} ${90_000 - slow}`,
  `apiserver_request_duration_seconds_count{${labels}} 90000`,
  started,
];
const etcd = ({ leader = 1, slow = 3 }) => [
  `etcd_server_has_leader ${leader}`,
  `etcd_server_slow_apply_total ${slow}`,
  'etcd_disk_wal_fsync_duration_seconds_bucket{le="0.004"} 90000',
  'etcd_disk_wal_fsync_duration_seconds_bucket{le="+Inf"} 90000',
  'etcd_disk_wal_fsync_duration_seconds_sum 180',
  'etcd_disk_wal_fsync_duration_seconds_count 90000',
  started,
];

test.each([
  ['an API server with a few bad requests', apiServer({ failed: 2, slow: 3 }), 'ok'],
  ['one whose failures may be of the last minute', apiServer({ failed: 40 }), 'unknown'],
  ['one whose slow requests may be', apiServer({ slow: 40 }), 'unknown'],
  ['a grep', apiServer({}).slice(0, -1), 'unknown'],
  ['a healthy member', etcd({}), 'ok'],
  ['a member with many slow requests', etcd({ slow: 4000 }), 'unknown'],
  ['a member with no leader', etcd({ leader: 0 }), 'warning'],
])('a single page of %s', async (_what, page, status) => {
  expect((await report({ page })).status).toBe(status);
});

test.each([0, 1])('a page with etcd_server_has_leader %i', async (value) => {
  const { findings, headline } = await report({
    'metrics.txt': [
      '# TYPE etcd_server_has_leader gauge',
      `etcd_server_has_leader ${value}`,
      'etcd_server_slow_apply_total 0',
    ],
  });
  expect(findings.some(({ id }) => id === 'etcd-no-quorum')).toBe(value === 0);
  expect(headline).not.toContain('control plane is down');
});
