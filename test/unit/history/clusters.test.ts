import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { upgraded } from '../../../src/diagnosis/diagnose.ts';
import { bundleText } from '../../../src/sources/bundle.ts';
import { reportOf } from '../../../src/core/report.ts';
import { historyPath, openFile } from '../../../src/outputs/history/file.ts';
import { recallPage } from '../../../src/outputs/report/html/pages.ts';
import { renderJson } from '../../../src/outputs/report/json.ts';
import { day, folder, hour, member, minute, running, second, t0 } from './rounds.ts';

const etcd = (clusterId, address, revision, raftIndex = revision + 100, held = true) => ({
  clusterId,
  quorum: { held },
  members: [member({ address, clientUrl: `https://${address}:2379`, revision, raftIndex })],
});
const first = etcd('a', '192.0.2.1', 90_000);
const unreachable = { clusterId: null, quorum: { held: null }, members: [] };

/** One run of the service for each of `runs`, a minute apart. Gives which of their rounds the last one can see. */
function visibleAfter(...runs) {
  const dataDir = folder();
  return runs
    .map(({ target, ...facts }, index) => {
      const { store, round } = running(dataDir, { target });
      round(t0 + index * minute, facts);
      const visible = runs.flatMap((_run, n) => (store.at('prod', t0 + n * minute).found ? n : []));
      store.close();
      return visible;
    })
    .at(-1);
}

describe('under one name', () => {
  const other = etcd('b', '192.0.2.2', 91_000);
  test.each([
    ['other endpoints of the same cluster', [{ ...first, target: 'new' }], [0, 1]],
    ['new members of the same cluster', [etcd('a', '192.0.2.9', 95_000)], [0, 1]],
    ['a member that lags, without quorum', [etcd('a', '192.0.2.1', 5, 9, false), first], [0, 1, 2]],
    ['a cluster that does not answer', [unreachable, first], [0, 1, 2]],
    ['a restore with a new ID', [etcd('c', '192.0.2.1', 30_000, 8)], [0, 1]],
    ['a restore with the same ID', [etcd('a', '192.0.2.1', 30_000, 8)], [0, 1]],
    ['a restore that raised the revision', [etcd('c', '192.0.2.1', 1e9, 8)], [0, 1]],
    [
      'a restore first seen without quorum',
      [etcd('c', '192.0.2.1', 30_000, 3, false), etcd('c', '192.0.2.1', 30_000, 8)],
      [0, 1, 2],
    ],
    [
      'a rebuild and then a restore',
      [etcd('a', '192.0.2.1', 400), etcd('c', '192.0.2.1', 80_000, 8)],
      [0, 2],
    ],
    ['another cluster', [{ ...other, target: 'new' }], [1]],
    ['another cluster behind the same endpoint', [other], [1]],
    ['another cluster without quorum', [etcd('b', '192.0.2.2', 91_000, 92_000, false)], [1]],
    ['another cluster that was once restored', [etcd('b', '192.0.2.2', 90_000, 8)], [1]],
    [
      'another cluster that answers late',
      [
        { ...unreachable, target: 'new' },
        { ...other, target: 'new' },
      ],
      [1, 2],
    ],
    ['a rebuild with a new ID', [etcd('c', '192.0.2.1', 400)], [1]],
    ['a rebuild with the same ID', [etcd('a', '192.0.2.1', 400)], [1]],
    ['a return to the first cluster', [other, first], [0, 2]],
    ['a return to the second cluster', [other, first, other], [1, 3]],
  ])('%s sees its own past and no other', (_name, later, visible) => {
    expect(visibleAfter(first, ...later)).toEqual(visible);
  });

  test('a change while the service runs ends the first record', () => {
    const { store, round } = running();
    for (const [n, facts] of [first, other, other, first].entries()) round(t0 + n * 15 * second, facts);
    expect(store.at('prod', t0 + 35 * second)).toMatchObject({ found: false, reason: 'not-running' });
  });

  test('before its first round, other endpoints see nothing', () => {
    const before = running();
    before.round(t0, first);
    before.store.close();
    const { store } = running(before.dataDir);
    expect(store.refill('prod', 'new', t0 + minute, 15 * second)).toBeNull();
    expect(store.at('prod', t0).found).toBe(false);
  });
});

describe('a history is pruned only by its own retention', () => {
  function keptAfter(retentionMs, later) {
    const before = running(folder(), { retentionMs });
    before.round(t0, first);
    before.store.close();
    const between = running(before.dataDir, { retentionMs: hour, intervalMs: 30 * minute });
    between.rounds(t0 + hour, t0 + 9 * hour, () => later);
    between.store.close();
    const { store, round } = running(before.dataDir);
    round(t0 + 10 * hour, first);
    return store.at('prod', t0).found;
  }
  const other = etcd('b', '192.0.2.2', 500);

  test.each([
    ['not by that of another name', 30 * day, { ...other, name: 'stage' }, true],
    ['not by that of another cluster of its name', 30 * day, other, true],
    ['also once it is no longer probed', 5 * hour, other, false],
    ['which may be shortened', 30 * day, first, false],
  ])('%s', (_name, retentionMs, later, kept) => {
    expect(keptAfter(retentionMs, later)).toBe(kept);
  });
});

// Release 0.1.0 served three real members while their leader was killed, started again and defragmented.
// The JSON holds what it answered to /report.json?at= and /bundle.json?at= before, during and after.
describe('history that release 0.1.0 wrote', () => {
  const fixture = (kind) => gunzipSync(readFileSync(`test/fixtures/history/release-0.1.0.${kind}.gz`));
  const answers = JSON.parse(fixture('json').toString());
  const last = answers.at(-1).report;
  const end = Date.parse(last.observedAt);

  function copy() {
    const dataDir = folder();
    writeFileSync(historyPath(dataDir), fixture('db'));
    return dataDir;
  }

  function expectWhole(store) {
    const view = store.view('lab', '1h', end);
    for (const { report, bundle } of answers) {
      const at = Date.parse(report.observedAt);
      const recall = store.at('lab', at);
      expect(JSON.parse(renderJson(reportOf([recall.report]))).clusters).toEqual([
        { ...report, stale: undefined },
      ]);
      expect(JSON.parse(bundleText(store.evidence('lab', at))).observations).toEqual(bundle.observations);
      const live = { now: end, stale: false, intervalMs: second, fleet: false, historyProblem: null };
      const shown = { ...recall, report: upgraded(recall.report) };
      expect(recallPage('lab', at, shown, view, live)).toContain(report.members[0].name);
    }
    expect(view.marks.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(['election', 'restart', 'defrag']),
    );
    expect(view.incidents.flatMap(({ findings }) => findings.map(({ id }) => id))).toContain(
      'etcd-member-down',
    );
    for (const range of ['1h', '24h', '7d']) {
      expect(
        store.view('lab', range, end).series.filter(({ signal }) => signal === 'dbSizeBytes'),
      ).toHaveLength(3);
    }
  }

  test('opens whole, refills the monitor, and goes on', () => {
    const target = last.members
      .map(({ endpoint }) => endpoint)
      .sort()
      .join();
    const { store, round } = running(copy(), { target });
    expectWhole(store);
    expect(store.refill('lab', target, end + minute, second).topology.clusterId).toBe(last.clusterId);
    round(end + minute, { ...last, observedAt: 'later' });
    expect(store.at('lab', end + minute).report.observedAt).toBe('later');
    expectWhole(store);
  });

  test('outlasts another cluster of its name with a short retention', () => {
    const dataDir = copy();
    const documents = () => {
      const database = openFile(dataDir);
      const count = database.number("SELECT count(*) FROM documents WHERE cluster = 'lab'");
      database.close();
      return count;
    };
    const before = documents();
    const between = running(dataDir, { retentionMs: hour, intervalMs: 30 * minute });
    between.rounds(end + hour, end + 9 * hour, () => ({ ...first, name: 'lab' }));
    expect(between.store.at('lab', end).found).toBe(false);
    between.store.close();
    expect(documents()).toBe(before);
  });
});
