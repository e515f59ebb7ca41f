import { expect, test } from 'vitest';
import { requestsMapping } from '../../../src/features/datastore/mappings.ts';
import { parseSamples } from '../../../src/parse/prometheus.ts';
import { now, server, writtenCluster } from '../../support/cluster.ts';

/** One round's writes through one API server. */
type Round = [tried: number, failed: number, ms?: number, operation?: string];

function reportOf(servers: Round[][], withEtcd = false) {
  const cluster = writtenCluster({ masters: servers.length });
  if (!withEtcd) cluster.without(/^(etcd|member|host|ping|peer)/).topology.members = [];
  for (const [index, rounds] of servers.entries()) {
    let [count, errors, seconds] = [0, 0, 0];
    for (const [tick, [tried, failed, ms = 2]] of [[500, 0] as Round, ...rounds].entries()) {
      [count, errors, seconds] = [count + tried, errors + failed, seconds + (tried * ms) / 1000];
      const labels = `{operation="${rounds[0][3] ?? 'update'}",type="pods"}`;
      const page = [
        `etcd_request_duration_seconds_count${labels} ${count}`,
        `etcd_request_duration_seconds_sum${labels} ${seconds}`,
        errors > 0 ? `etcd_request_errors_total${labels} ${errors}` : '',
      ].join('\n');
      const value = requestsMapping.map(parseSamples(page, requestsMapping.families))['datastore-requests']!;
      cluster.add('datastore-requests', server(index + 1), value, {
        at: now - (rounds.length - tick) * 15_000,
      });
    }
  }
  return cluster.report();
}

// prettier-ignore
test.each<[string, Round[][]]>([
  ['every write', [[[40, 40]]]],
  ['the few writes of an idle cluster', [[[9, 0], [1, 1], [0, 0]], [[1, 1], [2, 2]]]],
  ['since the last round', [[[400, 0], [30, 29]]]],
])('etcd refuses %s', (_, servers) => {
  const { status, headline, findings } = reportOf(servers);
  expect([status, findings[0].id, findings[0].role]).toEqual(['critical', 'datastore-refuses-writes', 'cause']);
  expect(headline).toMatch(/^The control plane is not taking writes/);
});

// prettier-ignore
test.each<[string, Round[][], boolean?]>([
  ['one write that fails', [[[1, 1]]]],
  ['a client whose objects are too large', [[[100, 60]]]],
  ['refusals that are over', [[[40, 40], [3, 0]]]],
  ['writes that time out', [[[10, 10, 7000]]]],
  ['deletes that fail', [[[10, 10, 2, 'delete']]]],
  ['one API server alone', [[[10, 10]], [[10, 0]]]],
  ['an etcd that can be asked itself', [[[10, 10]]], true],
])('it is not said for %s', (_, servers, withEtcd) => {
  expect(reportOf(servers, withEtcd).findings.map(({ id }) => id)).not.toContain('datastore-refuses-writes');
});
