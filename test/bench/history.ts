import { join } from 'node:path';
import { traitsOf } from '../../src/outputs/history/entry.ts';
import { sizeOf } from '../../src/outputs/history/file.ts';
import { readingsOf } from '../../src/outputs/history/signals.ts';
import { Store } from '../../src/outputs/history/store.ts';
import { ranges } from '../../src/outputs/history/types.ts';
import { bytes, millis } from '../../src/core/format.ts';
import { startLab } from '../lab/index.ts';
import { check, etcdAccess } from '../support/cli.ts';
import { day, hour, id, minute, now as writtenAt, writtenCluster } from '../support/cluster.ts';
import { Served } from '../support/served.ts';
import { median, ratioRow, timed, type Row } from './benchmark.ts';

const changeEveryMs = 30 * minute;

/** Written rounds repeat themselves, and would compress better than real ones. */
function roughen<T>(value: T): T {
  const vary = (number: number) =>
    number > 1e12
      ? number + Math.round(Math.random() * 2000)
      : Number(
          (number * (1 + Math.random() / 10)).toPrecision(
            Number.isInteger(number) ? String(number).length : 6,
          ),
        );
  return JSON.parse(JSON.stringify(value), (key, item) =>
    typeof item === 'number' && key !== 'term' ? vary(item) : item,
  );
}

/** A round of three masters with every kind of access, and a window as full as the service's gets. */
function roundOf(sick: boolean, clusterId: string | null) {
  const cluster = writtenCluster({ rounds: 6 });
  cluster.topology.cluster = 'lab';
  if (sick) cluster.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(3), 'refused');
  const report = roughen(cluster.report());
  // The service must take this history for that of its own, new cluster, and date each fault by its round.
  report.clusterId = clusterId;
  for (const member of report.members) member.revision &&= 1;
  for (const finding of report.findings) finding.began = null;
  const { observations } = cluster.input();
  const last = observations.filter(({ to }) => to === writtenAt);
  const trend = last.flatMap((item) =>
    Array(
      { 'etcd-status': 105, 'etcd-metrics': 6, 'host-memory': 12, 'apiserver-process': 14 }[item.kind] ?? 0,
    ).fill(item),
  );
  return {
    report,
    readings: readingsOf(report),
    traits: traitsOf(report),
    added: { target: '', topology: cluster.topology, observations: roughen(last) },
    input: roughen(cluster.input({ observations: [...observations, ...trend] })),
  };
}

/**
 * Of a round more than six hours old, only a change, a quarter-hourly report and chart points remain. So older
 * rounds are written further apart, which leaves the same file far sooner.
 */
function fill(dataDir: string, spanMs: number, clusterId: string | null): number {
  const store = new Store({ dataDir, retentionMs: 30 * day });
  const rounds = [0, 1].map((sick) => Array.from({ length: 3 }, () => roundOf(sick === 1, clusterId)));
  const end = Date.now();
  let [lastAt, largest] = [0, 0];
  for (let at = end - spanMs, n = 0; at < end; n++) {
    const crossed = (everyMs: number) => Math.floor(at / everyMs) > Math.floor(lastAt / everyMs);
    const intervalMs = end - at > 6 * hour ? 10 * minute : 15_000;
    const { input, ...round } = rounds[Math.floor(at / changeEveryMs) % 2][n % 3];
    const changed = crossed(changeEveryMs);
    // Only the latest quarter-hourly window is kept, so the others need not be compressed.
    const window = changed ? input : crossed(15 * minute) ? { ...input, observations: [] } : null;
    const follows = n > 0 && end - at < 3 * day;
    largest = Math.max(largest, store.record({ at, intervalMs, follows, changed, ...round, input: window }));
    [lastAt, at] = [at, at + intervalMs];
  }
  store.close();
  return Math.max(largest, sizeOf(dataDir));
}

export async function run(): Promise<Row[]> {
  const lab = await startLab();
  try {
    const [old, young] = ['old', 'young'].map((name) => join(lab.dir, name));
    const { clusterId } = (await check(lab, etcdAccess(lab), ['--window', '1s'])).report;
    const size = fill(old, 30 * day, clusterId);
    fill(young, hour, clusterId);

    const both = await Promise.all(
      [old, young].map((dataDir) => new Served(lab, { dataDir, schedule: '*/15 * * * * *' }).start()),
    );
    const { incidents } = JSON.parse(await both[0].text('/incidents.json?limit=1000'));
    if (incidents.length < 700) throw new Error(`The service shows only ${incidents.length} incidents.`);

    const pages: Row[] = [];
    for (const range of Object.keys(ranges)) {
      const path = `/report?range=${range}`;
      const times: number[][] = [[], []];
      for (let view = 0; view < 100; view++) {
        for (const [index, served] of both.entries()) times[index].push(await timed(() => served.text(path)));
      }
      const what = `\`${path}\` with 30 days of history`;
      pages.push(ratioRow(what, median(times[0]), median(times[1]), 'that with one hour', 2, millis));
    }
    return [
      ...pages,
      {
        what: 'history of 30 days, with 48 changes of diagnosis a day',
        measured: bytes(size),
        goal: 'at most 100 MB',
        met: size <= 100e6,
      },
    ];
  } finally {
    await lab.stop();
  }
}
