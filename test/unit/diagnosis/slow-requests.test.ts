import { expect, test } from 'vitest';
import { troubles } from '../../support/cli.ts';
import { events, id, writtenCluster } from '../../support/cluster.ts';

function reportOf(counted: number, logged: number, maxMs: number, range = 0) {
  return writtenCluster()
    .set('etcd-metrics', id(1), { slowRequests: counted })
    .set('etcd-log', id(1), {
      slowRequests: events(logged, maxMs),
      slowBy: { disk: 0, raft: logged - range, range },
    })
    .report();
}

test.each([
  ['six that one short pause delayed', 6, 6, 190],
  ['nineteen that were barely slow', 19, 19, 240],
  ['four long ones', 4, 4, 900],
])('no warning for %s', (_name, counted, logged, maxMs) => {
  expect(reportOf(counted, logged, maxMs)).toMatchObject({ status: 'ok', slow: false });
});

test.each([
  ['twenty that were barely slow', 20, 20, 120, 0],
  ['five, of which one was long', 5, 5, 250, 0],
  ['five large ranges', 5, 5, 120, 5],
  ['five that the log does not hold, beside one that it does', 6, 1, 120, 0],
])('a warning for %s, and the headline counts them', (_name, counted, logged, maxMs, range) => {
  const report = reportOf(counted, logged, maxMs, range);
  expect(troubles(report)).toContain('etcd-slow-requests@master-01');
  expect(report.headline).toContain(`Worst: etcd on master-01 logged ${counted} slow requests.`);
});
