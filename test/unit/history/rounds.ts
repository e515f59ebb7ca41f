import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { upgraded } from '../../../src/diagnosis/diagnose.ts';
import { Entries } from '../../../src/outputs/history/entry.ts';
import { Store } from '../../../src/outputs/history/store.ts';
import { emptyTopology } from '../../../src/core/topology.ts';

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;
export const t0 = Date.parse('2026-03-01T00:00:00Z');

export function finding(id, more = {}) {
  const said = { id, subject: 'master-1', summary: `${id} stands` };
  const where = { area: 'control-plane', hosts: [more.subject ?? said.subject], suspects: [] };
  return { ...said, ...where, severity: 'warning', role: 'cause', evidence: [], cleanRounds: 0, ...more };
}

export function member(more = {}) {
  const unknown = { startedAt: null, defragsTotal: null, defragSecondsTotal: null, dbSizeBytes: null };
  return {
    id: 'a1',
    name: 'etcd1',
    subject: 'master-1',
    role: 'leader',
    term: 2,
    raftIndex: null,
    ...unknown,
    ...more,
  };
}

/** The parts of a report that history reads. */
function report(at, { findings = [], ...more } = {}) {
  const status = ['critical', 'warning'].find((level) => findings.some(({ severity }) => severity === level));
  return upgraded({
    name: 'prod',
    observedAt: new Date(at).toISOString(),
    status: status ?? 'ok',
    headline: `headline of ${findings.map(({ id }) => id).join(' and ') || 'nothing'}`,
    quorum: { held: true },
    members: [member()],
    masters: [],
    links: [],
    apiServers: [],
    findings,
    ...more,
  });
}

export function folder() {
  const dir = mkdtempSync(join(tmpdir(), 'planeprobe-history-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** One run of the service: a store, and `round` to feed it. Each round observes one thing, stamped with its time. */
export function running(
  dataDir = folder(),
  { retentionMs = 30 * day, intervalMs = 15 * second, target = 'target', ...more } = {},
) {
  const store = new Store({ dataDir, retentionMs, ...more });
  const entries = new Entries();
  let window = [];
  const round = (at, facts = {}, note = '') => {
    const added = [
      { kind: 'throughput', subject: 'a', from: at, to: at, source: note, value: { bitsPerSecond: 1 } },
    ];
    window = [...window.slice(-3), ...added];
    const input = { topology: emptyTopology('prod', 'live'), observations: window, previous: [], now: at };
    return store.record(entries.next({ input, added, report: report(at, facts) }, target, intervalMs));
  };
  const rounds = (from, to, facts = () => ({})) => {
    for (let at = from; at <= to; at += intervalMs) round(at, facts(at));
  };
  return { store, dataDir, round, rounds };
}
