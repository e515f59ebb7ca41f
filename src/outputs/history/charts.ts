import { pack, unpack } from './database.ts';
import type { Database } from './database.ts';
import { merge } from './points.ts';
import type { Point, Reading } from './points.ts';
import { ranges } from './types.ts';
import type { HistoryView, QuietHour, Range, Series } from './types.ts';

const hourMs = 3_600_000;
/** How long the finest points are kept. The others last as long as the retention. */
export const finePointsMs = 72 * hourMs;

/** Enough for the three ranges of one cluster, in about 2 MB. */
const mostDrawn = 450;
/** By row ID. `addPoints` drops what it writes. */
const drawn = new WeakMap<Database, Map<number, Point[]>>();

function floor(time: number, stepMs: number): number {
  return Math.floor(time / stepMs) * stepMs;
}

/** Adds a round at every resolution. It also fills the steps since `since`, which a slow schedule passes over. */
export function addPoints(
  database: Database,
  cluster: string,
  since: number,
  at: number,
  readings: Reading[],
): void {
  for (const { stepMs } of Object.values(ranges)) {
    const last = floor(at, stepMs);
    for (let start = Math.min(floor(since, stepMs) + stepMs, last); start <= last; start += stepMs) {
      const key = [cluster, stepMs, start];
      const row = database.row<[Buffer]>(
        'SELECT data FROM points WHERE cluster = ? AND step = ? AND at = ?',
        ...key,
      );
      const data = pack(merge(row ? (unpack(row[0]) as Point[]) : [], readings));
      const [rowid = 0] =
        database.row<[number]>(
          'INSERT INTO points VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data RETURNING rowid',
          ...key,
          data,
        ) ?? [];
      drawn.get(database)?.delete(rowid);
    }
  }
}

/** A page's refresh needs nearly the same rows again, and fetching a row costs more than drawing it. */
function drawnPoints(
  database: Database,
  cluster: string,
  stepMs: number,
  from: number,
  to: number,
): [number, Point[]][] {
  const sql = `SELECT json_group_array(json_array(at, rowid)) FROM points
    WHERE cluster = ? AND step = ? AND at >= ? AND at < ?`;
  const [listed = '[]'] = database.row<[string]>(sql, cluster, stepMs, from, to) ?? [];
  const known = drawn.get(database) ?? new Map<number, Point[]>();
  drawn.set(database, known);
  return (JSON.parse(listed) as [number, number][]).map(([at, rowid]) => {
    const [data] = known.has(rowid)
      ? []
      : (database.row<[Buffer]>('SELECT data FROM points WHERE rowid = ?', rowid) ?? []);
    const points = data ? (unpack(data) as Point[]) : (known.get(rowid) ?? []);
    known.delete(rowid);
    known.set(rowid, points);
    const [oldest] = known.size > mostDrawn ? known.keys() : [];
    if (oldest !== undefined) known.delete(oldest);
    return [at, points];
  });
}

type Chart = Pick<HistoryView, 'from' | 'to' | 'stepMs' | 'series'>;

export function readChart(database: Database, cluster: string, range: Range, until: number): Chart {
  const { spanMs, stepMs } = ranges[range];
  const chart = chartOf(database, cluster, spanMs, stepMs, until);
  if (range !== '1h' || chart.series.length > 0) return chart;
  // An hour from which the finest points have gone is still there in coarser ones.
  const coarse = chartOf(database, cluster, spanMs, ranges['24h'].stepMs, until);
  return coarse.series.length > 0 ? coarse : chart;
}

function chartOf(database: Database, cluster: string, spanMs: number, stepMs: number, until: number): Chart {
  const to = floor(until, stepMs) + stepMs;
  const from = to - spanMs;
  const found = new Map<string, Series>();
  const seriesOf = (signal: string, subject: string): Series => {
    const key = `${signal} ${subject}`;
    const series = found.get(key) ?? { signal, subject, values: Array<null>(spanMs / stepMs).fill(null) };
    found.set(key, series);
    return series;
  };
  // A row nearly always lists its series as the row before it did, which spares the look-up.
  const inPlace: Series[] = [];
  for (const [at, points] of drawnPoints(database, cluster, stepMs, from, to)) {
    points.forEach(([signal, subject, value], place) => {
      let series = inPlace[place];
      if (series?.signal !== signal || series.subject !== subject)
        series = inPlace[place] = seriesOf(signal, subject);
      series.values[(at - from) / stepMs] = value;
    });
  }
  const series = [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, each]) => each);
  return { from, to, stepMs, series };
}

/** From the last two weeks. */
export function quietHourOf(database: Database, cluster: string, now: number): QuietHour | null {
  const hours = Array.from({ length: 24 }, (): number[] => []);
  const sql = 'SELECT at, data FROM points WHERE cluster = ? AND step = ? AND at >= ? AND at < ?';
  for (const [at, data] of database.rows<[number, Buffer]>(
    sql,
    cluster,
    hourMs,
    now - 14 * 24 * hourMs,
    now,
  )) {
    const writes = (unpack(data) as Point[]).find(([signal]) => signal === 'writesPerSecond');
    if (writes) hours[new Date(at).getUTCHours()]?.push(writes[2]);
  }
  if (hours.some((seen) => seen.length === 0)) return null;

  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;
  const means = hours.map(mean);
  const writesPerSecond = Math.min(...means);
  return {
    hourUtc: means.indexOf(writesPerSecond),
    writesPerSecond,
    usualWritesPerSecond: mean(means),
    days: Math.round(hours.flat().length / 24),
  };
}
