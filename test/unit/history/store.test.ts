import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { readQuietHour } from '../../../src/outputs/history/read-only.ts';
import { day, finding, folder, hour, member, minute, running, second, t0 } from './rounds.ts';

const observedAt = (recall) => Date.parse(recall.report.observedAt);
const valuesOf = (view, signal) => view.series.find((series) => series.signal === signal)?.values;

describe('a past moment', () => {
  test('is the round just before it, never the one after', () => {
    const { store, rounds } = running();
    rounds(t0, t0 + minute, (at) => ({
      findings: at >= t0 + 30 * second ? [finding('etcd-slow-disk')] : [],
    }));
    expect(store.at('prod', t0 + 30 * second - 1).report.status).toBe('ok');
    expect(store.at('prod', t0 + 30 * second).report.status).toBe('warning');
    expect(observedAt(store.at('prod', t0 + 50 * second))).toBe(t0 + 45 * second);
  });

  test('is not made up for a time when planeprobe was not running', () => {
    const first = running();
    first.rounds(t0, t0 + minute);
    first.store.close();
    const { store, rounds } = running(first.dataDir);
    rounds(t0 + 100 * second, t0 + 130 * second);

    const absent = { found: false, reason: 'not-running' };
    expect(store.at('prod', t0 - 1)).toEqual({ ...absent, before: null, after: t0 });
    expect(store.at('prod', t0 + 80 * second)).toEqual({
      ...absent,
      before: t0 + minute,
      after: t0 + 100 * second,
    });
    expect(store.at('prod', t0 + hour)).toEqual({ ...absent, before: t0 + 130 * second, after: null });
    expect(store.at('other', t0)).toEqual({ ...absent, before: null, after: null });
  });

  test('is not made up for a time when the process was suspended', () => {
    const { store, round } = running();
    round(t0);
    round(t0 + 10 * minute);
    expect(store.at('prod', t0 + 5 * minute).reason).toBe('not-running');
  });

  test('keeps each change of diagnosis and its evidence after full rounds have gone', () => {
    const { store, rounds } = running(folder(), { intervalMs: minute });
    const sick = (at) => at >= t0 + 62 * minute && at < t0 + 65 * minute;
    rounds(t0, t0 + 9 * hour, (at) => ({ findings: sick(at) ? [finding('etcd-slow-disk')] : [] }));

    expect(observedAt(store.at('prod', t0 + 40 * minute))).toBe(t0 + 30 * minute);
    expect(store.at('prod', t0 + 64 * minute).report.status).toBe('warning');
    expect(observedAt(store.at('prod', t0 + 70 * minute))).toBe(t0 + 65 * minute);
    expect(observedAt(store.at('prod', t0 + 8 * hour + 7 * minute))).toBe(t0 + 8 * hour + 7 * minute);
    const evidence = store.evidence('prod', t0 + 64 * minute);
    expect(evidence.now).toBe(t0 + 62 * minute);
    expect(evidence.observations).toHaveLength(4);
    expect(store.evidence('prod', t0 + day)).toBeNull();
  });
});

describe('pruning', () => {
  test('drops what is older than the retention, and says so', () => {
    const { store, rounds } = running(folder(), { retentionMs: hour, intervalMs: minute });
    const facts = (at) => ({
      findings: at === t0 ? [finding('etcd-alarm')] : [],
      members: [member({ dbSizeBytes: 5 })],
    });
    rounds(t0, t0 + 3 * hour, facts);
    expect(store.at('prod', t0 + hour)).toMatchObject({ found: false, reason: 'not-kept' });
    expect(store.at('prod', t0 + 130 * minute).found).toBe(true);
    expect(store.view('prod', '1h', t0 + hour)).toMatchObject({ series: [], incidents: [] });
  });

  test('bounds the file when the diagnosis changes in every round', () => {
    const { store, round } = running(folder(), { intervalMs: 5 * minute });
    const noise = randomBytes(100_000).toString('base64');
    const note = finding('etcd-fragmented', { severity: 'info' });
    const sizes = Array.from({ length: 400 }, (_, n) =>
      round(t0 + n * 5 * minute, { findings: n % 2 ? [note] : [] }, n % 4 ? '' : noise),
    );
    // Unbounded, 400 windows of 100 kB and what was added would take 50 MB.
    expect(sizes.at(-1)).toBeLessThan(32e6);
    expect(store.evidence('prod', t0)).toBeNull();
    expect(store.evidence('prod', t0 + 390 * 5 * minute)).not.toBeNull();
  }, 60_000);

  test('keeps the observations behind every incident, whatever their size, and drops the others', () => {
    const { store, round } = running(folder(), { intervalMs: hour });
    const noise = randomBytes(2.5e6).toString('base64');
    // Twelve incidents, whose windows together are 30 MB.
    for (let n = 0; n < 24; n++)
      round(t0 + n * hour, { findings: n % 2 ? [] : [finding('etcd-alarm')] }, n % 4 ? '' : noise);
    round(t0 + day);
    const incidents = store.incidents('prod', { now: t0 + day, limit: 50 });
    expect(incidents).toHaveLength(12);
    for (const { worstAt } of incidents) expect(store.evidence('prod', worstAt)?.now).toBe(worstAt);
    expect(store.evidence('prod', t0 + hour)).toBeNull();
  }, 60_000);

  test('keeps the evidence of an incident for as long as the incident', () => {
    const { store, round } = running(folder(), { intervalMs: hour, retentionMs: 2 * day });
    const headline = randomBytes(1e6).toString('base64');
    const standing = finding('certificate-expiring', { role: 'incidental' });
    // Together their reports are over 6 MB.
    for (let n = 0; n < 16; n++)
      round(
        t0 + n * hour,
        n % 2 ? { findings: [standing, finding('etcd-alarm')], headline } : { findings: [standing] },
      );
    const evidenceOf = (id, now) => store.incident('prod', id, now)?.report?.findings.map((it) => it.id);
    round(t0 + 16 * hour, { findings: [standing] });
    expect(evidenceOf(2, t0 + 16 * hour)).toContain('etcd-alarm');

    for (let n = 17; n < 60; n++) round(t0 + n * hour, { findings: [standing] });
    expect(evidenceOf(2, t0 + 60 * hour)).toBeUndefined();
    expect(evidenceOf(1, t0 + 60 * hour)).toEqual(['certificate-expiring']);
    expect(store.evidence('prod', t0)?.now).toBe(t0);
    expect(store.evidence('prod', t0 + hour)).toBeNull();
  });

  test('counts a clock that is a year ahead at the start, and stays so, as one day', () => {
    const options = { intervalMs: 30 * minute, retentionMs: 2 * day };
    const first = running(folder(), options);
    first.rounds(t0, t0 + 12 * hour);
    first.store.close();
    const { store, rounds } = running(first.dataDir, options);
    const ahead = t0 + 365 * day;
    rounds(ahead, ahead + 11 * hour);
    expect(store.at('prod', t0).found).toBe(true);
    rounds(ahead + 11.5 * hour, ahead + 18 * hour);
    expect(store.at('prod', t0 + 5 * hour).found).toBe(false);
    expect(store.at('prod', t0 + 7 * hour).found).toBe(true);
  });

  test('keeps the present when rounds dated to the future fill their size', () => {
    const { store, round } = running();
    const noise = randomBytes(3e6).toString('base64');
    round(t0);
    for (let n = 0; n < 3; n++) round(t0 + 365 * day + n * 15 * second, {}, noise);
    for (const minutes of [1, 58, 59, 62]) round(t0 + minutes * minute, {}, `minute ${minutes}`);
    expect(store.refill('prod', 'target', t0 + 60 * minute, 15 * second)).not.toBeNull();
  });

  test('loses nothing when the clock leaps a year ahead and back', () => {
    const { store, rounds } = running();
    rounds(t0, t0 + minute);
    rounds(t0 + 365 * day, t0 + 365 * day + 20 * minute);
    rounds(t0 + 22 * minute, t0 + 23 * minute);
    expect(observedAt(store.at('prod', t0))).toBe(t0);
    expect(observedAt(store.at('prod', t0 + 23 * minute))).toBe(t0 + 23 * minute);
    expect(store.refill('prod', 'target', t0 + 24 * minute, 15 * second).observations.at(-1).to).toBe(
      t0 + 23 * minute,
    );
  });
});

describe('the refill', () => {
  const stopped = () => {
    const first = running();
    first.rounds(t0, t0 + 16 * minute, () => ({ findings: [finding('etcd-slow-disk')] }));
    first.store.close();
    return running(first.dataDir).store;
  };

  test('is the last whole window and each observation since, once', () => {
    const { topology, observations, previous } = stopped().refill(
      'prod',
      'target',
      t0 + 17 * minute,
      15 * second,
    );
    expect(topology.cluster).toBe('prod');
    expect(observations.map(({ to }) => (to - t0) / second)).toEqual([
      855, 870, 885, 900, 915, 930, 945, 960,
    ]);
    expect(previous).toMatchObject([finding('etcd-slow-disk')]);
  });

  test('has no findings after a long pause, and nothing for other endpoints', () => {
    const store = stopped();
    expect(store.refill('prod', 'target', t0 + hour, 15 * second).previous).toEqual([]);
    expect(store.refill('prod', 'elsewhere', t0 + 17 * minute, 15 * second)).toBeNull();
  });
});

describe('charts', () => {
  const facts = (readMs, availableBytes = 9) => ({
    members: [member({ reads: readMs && { maxMs: readMs } })],
    masters: [{ name: 'master-1', memory: { availableBytes } }],
  });

  test('hold the worst of each step, and a gap where nothing was measured', () => {
    const { store, round } = running();
    round(t0, facts(200, 3));
    round(t0 + 15 * second, facts(4, 8));
    round(t0 + 30 * second, facts(null));
    round(t0 + 2 * minute, facts(5));

    const view = store.view('prod', '1h', t0 + 2 * minute);
    expect(view.from + 115 * view.stepMs).toBe(t0);
    expect(valuesOf(view, 'readMs').slice(114)).toEqual([null, 200, null, null, null, 5]);
    expect(valuesOf(view, 'memoryAvailableBytes').slice(115)).toEqual([3, 9, null, null, 9]);
    expect(valuesOf(view, 'fsyncMs')).toBeUndefined();
    expect(valuesOf(store.view('prod', '24h', t0), 'readMs')).toEqual([...Array(143).fill(null), 200]);
    expect(valuesOf(store.view('prod', '7d', t0), 'readMs')).toEqual([...Array(167).fill(null), 200]);
  });

  test('follow a point that changes between two views, and a series that comes or goes', () => {
    const { store, round } = running();
    const last = (signal) => valuesOf(store.view('prod', '7d', t0 + hour), signal).slice(-2);
    round(t0, facts(4, 8));
    round(t0 + hour, facts(null, 7));
    expect([last('readMs'), last('memoryAvailableBytes')]).toEqual([
      [4, null],
      [8, 7],
    ]);
    round(t0 + hour + minute, facts(9, 6));
    expect([last('readMs'), last('memoryAvailableBytes')]).toEqual([
      [4, 9],
      [8, 6],
    ]);
  });

  test('tell an outage, even within a step, from a time when planeprobe was not running', () => {
    const first = running();
    first.rounds(t0, t0 + minute, (at) => ({
      members: [member({ state: at === t0 + 45 * second ? 'down' : 'up' })],
    }));
    first.store.close();
    const { store, rounds } = running(first.dataDir);
    rounds(t0 + 3 * minute, t0 + 4 * minute);

    const { from, pauses, ...view } = store.view('prod', '1h', t0 + 4 * minute + 20 * second);
    expect(pauses).toEqual([
      [from, t0],
      [t0 + 75 * second, t0 + 3 * minute],
    ]);
    expect(valuesOf(view, 'etcdDown').slice(-9, -6)).toEqual([null, 1, null]);
    expect(valuesOf(store.view('prod', '7d', t0), 'etcdDown').at(-1)).toBe(1);
    expect(store.view('prod', '1h', t0 + 2 * hour).pauses).toEqual([
      [t0 + hour + 30 * second, t0 + 2 * hour],
    ]);
  });

  test('have no gaps between the rounds of a slow schedule', () => {
    const { store, rounds } = running(folder(), { intervalMs: 5 * minute });
    rounds(t0, t0 + hour, () => facts(7));
    expect(valuesOf(store.view('prod', '1h', t0 + hour), 'readMs')).toEqual(Array(120).fill(7));
  });

  test('mark restarts, elections and defrags once, across a restart of planeprobe and a silent round', () => {
    const iso = (at) => new Date(at).toISOString();
    const etcd = (more) => ({
      members: [
        member({
          startedAt: iso(t0 - day),
          defragsTotal: 0,
          defragSecondsTotal: 0,
          dbSizeBytes: 90,
          ...more,
        }),
      ],
    });
    const api = (at) => ({
      apiServers: [
        {
          id: 'x',
          subject: 'master-1',
          startedAt: iso(at),
          lastRestartAt: iso(at),
          lastRestartReason: 'OOMKilled',
        },
      ],
    });
    const first = running();
    first.round(t0, { ...etcd(), ...api(t0 - minute) });
    first.round(t0 + 15 * second, { members: [member({ role: null, term: null })], ...api(t0 - minute) });
    first.store.close();
    const { store, round } = running(first.dataDir);
    const defragged = { defragsTotal: 1, defragSecondsTotal: 1.5, dbSizeBytes: 40 };
    round(t0 + 30 * second, {
      ...etcd({ ...defragged, startedAt: iso(t0 - day + 900) }),
      ...api(t0 - minute),
    });
    round(t0 + 45 * second, etcd({ startedAt: iso(t0 + 40 * second), term: 3 }));
    round(t0 + 60 * second, etcd({ startedAt: iso(t0 + 40 * second), term: 3 }));

    expect(store.view('prod', '1h', t0 + minute).marks).toEqual([
      { kind: 'restart', at: t0 - minute, subject: 'master-1', process: 'apiserver', reason: 'OOMKilled' },
      {
        kind: 'defrag',
        at: t0 + 30 * second,
        subject: 'master-1',
        seconds: 1.5,
        beforeBytes: 90,
        afterBytes: 40,
      },
      { kind: 'restart', at: t0 + 40 * second, subject: 'master-1', process: 'etcd', reason: null },
      { kind: 'election', at: t0 + 45 * second, subject: 'master-1' },
    ]);
  });
});

describe('the quietest hour', () => {
  test('has the fewest writes, is not an outage, and is read from outside while the store is open', () => {
    const { store, dataDir, rounds } = running(folder(), { intervalMs: 10 * minute });
    let raftIndex = 0;
    const facts = (at) => {
      const hourUtc = new Date(at - 1).getUTCHours();
      const outage = hourUtc === 15 && at < t0 + day;
      raftIndex += outage ? 0 : 600 * (hourUtc === 4 ? 16 : 20);
      return { members: [member({ raftIndex })], quorum: { held: !outage } };
    };
    rounds(t0, t0 + 20 * hour, facts);
    expect(readQuietHour(dataDir, 'prod', t0 + 20 * hour)).toBeNull();
    rounds(t0 + 20 * hour + 10 * minute, t0 + 2 * day, facts);
    expect(readQuietHour(dataDir, 'prod', t0 + 2 * day)).toMatchObject({ hourUtc: 4, days: 2 });
    expect(store.quietHour('prod', t0 + 2 * day)).toEqual(readQuietHour(dataDir, 'prod', t0 + 2 * day));
  });
});
