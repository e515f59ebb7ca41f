import { expect, test } from 'vitest';
import { renderMetrics } from '../../../src/app/server/metrics/render.ts';
import { metrics } from '../../../src/app/server/metrics/table.ts';
import { needs, program, run } from '../../lab/index.ts';
import { id, writtenCluster } from '../../support/cluster.ts';

function scrape(written = writtenCluster(), state = {}) {
  const probes = [{ name: 'ping', success: true, durationMs: 1500, lastSuccessAt: 7000 }];
  const round = { input: written.input(), added: [], report: written.report(), probes };
  const counts = { roundMs: 2000, rounds: 1, skipped: 0, stored: 0, lastStoredAt: null };
  const cluster = { name: 'prod', round, stale: false, intervalMs: 15_000, ...counts, ...state };
  return renderMetrics([{ cluster, history: { problem: null, sizeBytes: null }, reloadFailed: false }]);
}

const seriesIn = (text: string) => text.split('\n').filter((line) => line.startsWith('planeprobe_'));
const namesIn = (text: string) => [
  ...new Set(seriesIn(text).map((line) => line.slice(11, line.indexOf('{')))),
];

test('values are in base units, under the names that were promised', async () => {
  expect(seriesIn(await scrape())).toEqual(
    expect.arrayContaining([
      'planeprobe_status{cluster="prod",status="ok"} 1',
      'planeprobe_status{cluster="prod",status="critical"} 0',
      'planeprobe_suspect{cluster="prod",suspect="disk",state="ruled-out"} 1',
      'planeprobe_etcd_member_up{cluster="prod",member="etcd2"} 1',
      'planeprobe_etcd_member_leader{cluster="prod",member="etcd2"} 0',
      'planeprobe_etcd_db_size_bytes{cluster="prod",member="etcd2"} 100000000',
      'planeprobe_etcd_db_size_in_use_bytes{cluster="prod",member="etcd2"} 90000000',
      'planeprobe_etcd_slow_requests_total{cluster="prod",member="etcd2"} 0',
      'planeprobe_etcd_read_p50_seconds{cluster="prod",member="etcd2"} 0.004',
      'planeprobe_peer_rtt_seconds{cluster="prod",a="master-01",b="master-02"} 0.0003',
      'planeprobe_probe_duration_seconds{cluster="prod",probe="ping"} 1.5',
      'planeprobe_probe_last_success_timestamp_seconds{cluster="prod",probe="ping"} 7',
    ]),
  );
});

test.each([
  ['refused', ['planeprobe_etcd_member_up{cluster="prod",member="etcd2"} 0']],
  ['tls', []],
] as const)('a member that fails with %s has no sizes, and is 0 only if it is down', async (reason, up) => {
  const text = await scrape(
    writtenCluster().fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(2), reason),
  );
  const own = seriesIn(text).filter((line) => line.includes('member="etcd2"'));
  expect(
    own.filter((line) => /_(member_up|db_size_bytes|slow_requests_total|member_leader)\{/.test(line)),
  ).toEqual(up);
});

test("a stale round leaves only the service's own series", async () => {
  const text = await scrape(writtenCluster(), { stale: true });
  expect(text).toContain('planeprobe_round_stale{cluster="prod"} 1');
  expect(
    namesIn(text).filter((name) => !/^(round|last_round|history|config|probe_last_success)/.test(name)),
  ).toEqual([]);
});

test.runIf(needs('promtool'))(
  'promtool accepts every name, and a hostile label stays one label',
  async () => {
    const written = writtenCluster();
    written.topology.members[0].name = 'a"} 1\nplaneprobe_forged{x="\\';
    const text = await scrape(written);
    expect(namesIn(text)).not.toContain('forged');
    const all = metrics.map(({ name, help, labels }) => {
      const series = `${name}{${labels.map((label) => `${label}="x"`).join()}} 1`;
      return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n${series}\n`;
    });
    for (const input of [text, all.join('')]) {
      expect(await run([program('promtool'), 'check', 'metrics'], { input, check: false })).toMatchObject({
        code: 0,
        stderr: '',
      });
    }
  },
);
