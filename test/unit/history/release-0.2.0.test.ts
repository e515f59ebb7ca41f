import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { reportOf } from '../../../src/core/report.ts';
import { historyPath } from '../../../src/outputs/history/file.ts';
import { incidentFile } from '../../../src/outputs/report/html/incident.ts';
import { listed } from '../../../src/outputs/report/incidents.ts';
import { renderJson } from '../../../src/outputs/report/json.ts';
import { bundleText } from '../../../src/sources/bundle.ts';
import { folder, running, second } from './rounds.ts';

// Release 0.2.0 served three real members that lost quorum and got it back. It was restarted, and stopped while a member
// was down. The JSON holds what it answered to /report.json?at=, /bundle.json?at= and /incidents.json.
const fixture = (kind) => gunzipSync(readFileSync(`test/fixtures/history/release-0.2.0.${kind}.gz`));
const { answers, incidents } = JSON.parse(fixture('json').toString());
const last = answers.at(-1).report;
const now = Date.parse(last.observedAt) + 10 * second;

function opened() {
  const dataDir = folder();
  writeFileSync(historyPath(dataDir), fixture('db'));
  return running(dataDir, { intervalMs: 3 * second });
}

test('its reports and observations open whole', () => {
  const { store } = opened();
  for (const { report, bundle } of answers) {
    const at = Date.parse(report.observedAt);
    const [stored] = JSON.parse(renderJson(reportOf([store.at('lab', at).report]))).clusters;
    expect({ ...stored, stale: report.stale }).toMatchObject(report);
    expect(JSON.parse(bundleText(store.evidence('lab', at))).observations).toEqual(bundle.observations);
  }
});

test.each(incidents)('its incident "$title" opens whole, with its evidence and charts', (answered) => {
  const detail = opened().store.incident('lab', answered.id, now);
  const { timeline, seconds, ...facts } = answered;
  const shown = listed(detail.incident, 'lab', now);
  expect(shown).toMatchObject(answered.end ? { ...facts, seconds } : facts);
  const since = (entries) => entries.filter(({ at }) => at >= answered.start);
  expect(since(shown.timeline)).toMatchObject(since(timeline));
  expect(detail.report.observedAt).toBe(answered.worstAt);
  const page = incidentFile('lab', detail, now);
  expect(page).toContain(`<code>${answered.cause.id}</code>`);
  expect(page).toContain('id="chart-readMs"');
});

test('the incident that it left open goes on, and ends', () => {
  const { store, round } = opened();
  round(now, last);
  round(now + 3 * second, { ...last, status: 'ok', findings: [] });
  expect(store.incidents('lab', { now: now + 3 * second, limit: 9 })).toMatchObject([
    { id: 2, start: Date.parse(incidents[0].start), end: now + 3 * second, lead: { id: 'etcd-member-down' } },
    { id: 1 },
  ]);
});
