import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Documents } from '../../../src/outputs/history/documents.ts';
import { upgradedIncident } from '../../../src/outputs/history/upgrade.ts';
import { historyPath, isDamage, openFile } from '../../../src/outputs/history/file.ts';
import { readQuietHour } from '../../../src/outputs/history/read-only.ts';
import { migrations } from '../../../src/outputs/history/schema.ts';
import { folder, minute, running, t0 } from './rounds.ts';

function withFixture(version) {
  const dir = folder();
  copyFileSync(`test/fixtures/history/version-${version}.db`, historyPath(dir));
  return dir;
}

function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
}

test.each(migrations.map((_step, index) => index + 1))(
  'a file of version %i is read and written',
  (version) => {
    const { store, round } = running(withFixture(version));
    expect(store.at('prod', t0 + minute).report.findings[0].id).toBe('etcd-slow-disk');
    const { incidents, series } = store.view('prod', '1h', t0 + 2 * minute);
    expect(incidents).toMatchObject([{ id: 1, start: t0 + minute, end: null }]);
    expect(series).toMatchObject([{ signal: 'dbSizeBytes', subject: 'etcd1' }]);
    round(t0 + 3 * minute);
    expect(store.view('prod', '1h', t0 + 3 * minute).incidents).toMatchObject([
      { end: t0 + 2 * minute, endedBy: t0 + 3 * minute },
    ]);
  },
);

test('an upgrade keeps the data, and a failed one changes nothing', () => {
  const dir = withFixture(1);
  const added = 'ALTER TABLE marks ADD note TEXT';
  expect(() => openFile(dir, [...migrations, `${added}; SELECT nonsense`])).toThrow('nonsense');
  const upgraded = openFile(dir, [...migrations, added]);
  expect(upgraded.number('PRAGMA user_version')).toBe(migrations.length + 1);
  expect(upgraded.number('SELECT count(*) FROM incidents')).toBe(1);
});

test('a file from a newer version is left untouched', () => {
  const dir = withFixture(1);
  const bytes = readFileSync(historyPath(dir));
  bytes.writeInt32BE(99, 60);
  writeFileSync(historyPath(dir), bytes);
  const error = thrownBy(() => running(dir));
  expect(error.message).toMatch(/format 99, from a newer planeprobe/);
  expect(isDamage(error)).toBe(false);
  expect(readdirSync(dir)).toEqual(['history.db', 'history.lock']);
  expect(readQuietHour(dir, 'prod')).toBeNull();
  expect(readFileSync(historyPath(dir)).equals(bytes)).toBe(true);
});

test.each([
  ['is no database', (bytes) => bytes.fill('x')],
  ['was overwritten in the middle', (bytes) => bytes.fill(0xff, 6000)],
  ['was cut short', (bytes) => bytes.subarray(0, 5000)],
])('a file that %s is known as damaged, and set aside whole', (_name, spoil) => {
  const [dir, again] = [withFixture(1), folder()];
  const bytes = spoil(readFileSync(historyPath(dir)));
  for (const each of [dir, again]) writeFileSync(historyPath(each), bytes);
  expect(readQuietHour(dir, 'prod')).toBeNull();
  expect(isDamage(thrownBy(() => running(dir).round(t0)))).toBe(true);

  const { store, round } = running(again, { damaged: true });
  round(t0);
  expect(store.at('prod', t0).found).toBe(true);
  expect(readFileSync(store.aside).equals(bytes)).toBe(true);
});

test.each([
  ['a flipped byte', (data) => data.fill(data[20] ^ 0xff, 20, 21)],
  ['a missing end', (data) => data.subarray(0, 20)],
])('a compressed row with %s is known as damage', (_name, spoil) => {
  const dir = withFixture(1);
  const database = openFile(dir);
  database.run('UPDATE clusters SET data = ?', spoil(database.row('SELECT data FROM clusters')[0]));
  database.close();
  expect(isDamage(thrownBy(() => running(dir).round(t0 + 3 * minute)))).toBe(true);
});

test('one store holds a folder at a time', () => {
  const { store, dataDir } = running();
  expect(() => running(dataDir)).toThrow('another planeprobe is using this data folder');
  store.close();
  expect(running(dataDir).round(t0)).toBeGreaterThan(0);
});

test('the file is private, and reading from outside creates nothing', () => {
  const dir = join(folder(), 'with ?odd #name%');
  expect(readQuietHour(dir, 'prod')).toBeNull();
  expect(existsSync(dir)).toBe(false);
  running(dir).round(t0);
  expect(readdirSync(dir).map((name) => statSync(join(dir, name)).mode & 0o777)).toEqual(
    Array(4).fill(0o600),
  );
});

test('a credential that release 0.1.0 stored is not shown', () => {
  const headline = 'Get "https://admin:hunter2@192.0.2.5/metrics": refused';
  const hidden = 'Get "https://[redacted]@192.0.2.5/metrics": refused';
  const database = openFile(folder());
  const documents = new Documents(database, 'prod');
  documents.put(['report'], t0, { headline } as never);
  expect(documents.latest(['report'], 0, t0)?.value.headline).toBe(hidden);
  expect(upgradedIncident({ headline, findings: [] }).lead.summary).toBe(hidden);
  database.close();
});
