import { pack, unpack } from './database.ts';
import type { Database } from './database.ts';
import { merge } from './points.ts';
import type { Point, Reading } from './points.ts';
import { ranges } from './types.ts';
import type { HistoryView, QuietHour, Range, Series } from './types.ts';

const hourMs = 3_600_000;
/** How long the finest points are kept. The others last as long as the retention. */
export const finePointsMs = 72 * hourMs;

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
      database.run(
        'INSERT INTO points VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data',
        ...key,
        data,
      );
    }
  }
}

function pointsOf(
  database: Database,
  cluster: string,
  stepMs: number,
  from: number,
  to: number,
  decode = (data: Buffer) => unpack(data) as Point[],
): [number, Point[]][] {
  const sql = 'SELECT at, data FROM points WHERE cluster = ? AND step = ? AND at >= ? AND at < ?';
  return database
    .rows<[number, Buffer]>(sql, cluster, stepMs, from, to)
    .map(([at, data]) => [at, decode(data)]);
}

/** Enough for the three ranges of one cluster, in about 2 MB. */
const mostDrawn = 450;
const drawn = new Map<string, Point[]>();

/** A page's refresh needs nearly the same rows again. They are known by their bytes, so none can be out of date. */
function recentlyDrawn(data: Buffer): Point[] {
  const key = data.toString('latin1');
  const points = drawn.get(key) ?? (unpack(data) as Point[]);
  drawn.delete(key);
  drawn.set(key, points);
  const [oldest] = drawn.keys();
  if (oldest !== undefined && drawn.size > mostDrawn) drawn.delete(oldest);
  return points;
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
  for (const [at, points] of pointsOf(database, cluster, stepMs, from, to, recentlyDrawn)) {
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
  for (const [at, points] of pointsOf(database, cluster, hourMs, now - 14 * 24 * hourMs, now)) {
    const writes = points.find(([signal]) => signal === 'writesPerSecond');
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
