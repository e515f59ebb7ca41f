import type { DiagnosisInput } from '../../core/input.ts';
import type { ClusterReport, Finding } from '../../core/report.ts';
import { quietHourOf } from './charts.ts';
import { keyOf, storedClusters } from './clusters.ts';
import type { Database } from './database.ts';
import { Documents } from './documents.ts';
import type { Entry } from './entry.ts';
import { lockFolder, openFile, setAside, sizeOf } from './file.ts';
import { prune } from './prune.ts';
import { readIncident, readIncidents, readView } from './read.ts';
import type { IncidentQuery } from './read.ts';
import { record } from './record.ts';
import { memoryMs } from './types.ts';
import type { HistoryView, IncidentDetail, IncidentRecord, QuietHour, Range, Recall } from './types.ts';

export interface StoreOptions {
  dataDir: string;
  retentionMs: number;
  /** The file was found damaged: set it aside and begin a new one. */
  damaged?: boolean;
}

/** What a monitor starts from. Whoever takes it checks it, since another version may have written it. */
export interface Refill {
  topology: unknown;
  observations: unknown[];
  previous: Finding[];
  baseline: unknown;
  changes: readonly unknown[];
}

const pruneEveryMs = 600_000;
const hourMs = 3_600_000;

function refillOf(documents: Documents, now: number, intervalMs: number): Refill | null {
  const last = documents.latest(['added'], 0, now)?.value;
  if (!last) return null;
  const window = documents.latest(['window'], 0, now);
  const { observations: kept = [], baseline, changes = [] } = window?.value ?? {};
  const report: Partial<ClusterReport> | undefined = documents.latest(['report'], 0, now)?.value;
  const added = documents.all('added', (window?.at ?? now - hourMs) + 1, now);
  return {
    topology: last.topology,
    observations: [...kept, ...added.flatMap(({ observations }) => observations)],
    previous: documents.latest(['report'], now - memoryMs(intervalMs), now)?.value.findings ?? [],
    baseline,
    changes: report?.changes ?? changes,
  };
}

/** The history file. Every call blocks on the disk, so `serve` runs it in a thread of its own. */
export class Store {
  /** Where the damaged file went. */
  readonly aside: string | null;
  readonly #options: StoreOptions;
  readonly #lock: Database;
  readonly #database: Database;
  /** Every page view asks, and the answer takes two weeks of rows. */
  readonly #quietHours = new Map<string, { hour: number; value: QuietHour | null }>();
  /** The key of the history that each name stands for now. Null: none yet. */
  readonly #keys = new Map<string, string | null>();
  /** The keys that this process has written to. Its retention applies to them alone. */
  readonly #written = new Set<string>();
  #firstAt: number | null = null;
  #lastAt: number | null = null;
  #pruneAt = 0;

  constructor(options: StoreOptions) {
    this.#options = options;
    this.#lock = lockFolder(options.dataDir);
    try {
      this.aside = options.damaged ? setAside(options.dataDir) : null;
      this.#database = openFile(options.dataDir);
    } catch (error) {
      this.#lock.close();
      throw error;
    }
  }

  /** Returns the file's size. Once it has returned, the round survives a kill. */
  record(entry: Entry): number {
    const { dataDir, retentionMs } = this.#options;
    const { name } = entry.report;
    const stored = storedClusters(this.#database, name);
    const key = keyOf(stored, entry.report, entry.added.target);
    const follows = entry.follows && key === this.#keys.get(name);
    this.#keys.set(name, key);
    this.#written.add(key);

    const lastAt = this.#lastAt ?? this.#database.number('SELECT max(last) FROM spans');
    const step = entry.at - (lastAt ?? entry.at);
    this.#lastAt = entry.at;
    // A clock that leaps ahead by mistake is often put right within the hour.
    if (step < -hourMs || step > hourMs + 2 * entry.intervalMs) this.#pruneAt = entry.at + hourMs;
    // First, since it may make room on a full disk.
    if (entry.at >= this.#pruneAt) {
      this.#pruneAt = entry.at + Math.min(pruneEveryMs, retentionMs / 10);
      prune(this.#database, entry.at, this.#retentions(entry.at));
    }
    const carried = stored.find((cluster) => cluster.key === key);
    this.#database.transaction(() =>
      record(this.#database, { ...entry, follows }, key, carried, retentionMs),
    );
    return sizeOf(dataDir);
  }

  refill(name: string, target: string, now: number, intervalMs: number): Refill | null {
    // Until its first round, a cluster is known only by its endpoints.
    const cluster = storedClusters(this.#database, name).find((one) => one.target === target)?.key ?? null;
    this.#keys.set(name, cluster);
    return cluster === null ? null : refillOf(new Documents(this.#database, cluster), now, intervalMs);
  }

  at(name: string, time: number): Recall {
    const cluster = this.#keyOf(name);
    const span = this.#spanBefore(cluster, time);
    const running = span !== undefined && time <= span.until;
    const documents = new Documents(this.#database, cluster);
    const kept = running && documents.latest(['report', 'summary', 'worst'], span.first, time);
    if (kept) return { found: true, report: kept.value };

    const near = (sql: string): number | null => this.#database.number(sql, cluster, time);
    const reports = "FROM documents WHERE cluster = ? AND kind IN ('report', 'summary', 'worst')";
    const expired = time < (this.#lastAt ?? 0) - this.#options.retentionMs;
    return {
      found: false,
      reason: running || expired ? 'not-kept' : 'not-running',
      before: span && !running ? span.last : near(`SELECT max(at) ${reports} AND at <= ?`),
      after: near(`SELECT min(at) ${reports} AND at > ?`),
    };
  }

  /** All that the diagnosis at `time` rested on when it was first made. */
  evidence(name: string, time: number): DiagnosisInput | null {
    const cluster = this.#keyOf(name);
    const span = this.#spanBefore(cluster, time);
    // An incident may outlive the span of its worst round. Times in a query are rounded up to the second's end.
    const sql = 'SELECT start FROM incidents WHERE cluster = ?1 AND worst BETWEEN ?2 - 999 AND ?2';
    const from = span && time <= span.until ? span.first : this.#database.number(sql, cluster, time);
    if (from === null) return null;
    return new Documents(this.#database, cluster).latest(['evidence'], from, time)?.value ?? null;
  }

  view(name: string, range: Range, until: number): HistoryView {
    return readView(this.#database, this.#keyOf(name), range, until);
  }

  incidents(name: string, query: IncidentQuery): IncidentRecord[] {
    return readIncidents(this.#database, this.#keyOf(name), query);
  }

  incident(name: string, id: number, now: number): IncidentDetail | null {
    return readIncident(this.#database, this.#keyOf(name), id, now);
  }

  quietHour(name: string, now: number): QuietHour | null {
    const cluster = this.#keyOf(name);
    const hour = Math.floor(now / hourMs);
    const known = this.#quietHours.get(cluster);
    if (known?.hour === hour) return known.value;
    const value = quietHourOf(this.#database, cluster, now);
    this.#quietHours.set(cluster, { hour, value });
    return value;
  }

  close(): void {
    this.#database.close();
    this.#lock.close();
  }

  #keyOf(name: string): string {
    return (this.#keys.has(name) ? this.#keys.get(name) : storedClusters(this.#database, name)[0]?.key) ?? '';
  }

  /** A cluster that is not probed keeps the retention that it last had. If that is not known, it is left alone. */
  #retentions(now: number): Map<string, number> {
    // At first, one that has had no round yet may be about to get a longer retention.
    const others = now - (this.#firstAt ??= now) >= hourMs ? storedClusters(this.#database) : [];
    return new Map([
      ...others.flatMap(({ key, retentionMs }) => (retentionMs ? [[key, retentionMs] as const] : [])),
      ...[...this.#written].map((key) => [key, this.#options.retentionMs] as const),
    ]);
  }

  #spanBefore(cluster: string, time: number): { first: number; last: number; until: number } | undefined {
    const sql =
      'SELECT first, last, until FROM spans WHERE cluster = ? AND first <= ? ORDER BY first DESC LIMIT 1';
    const row = this.#database.row<[number, number, number]>(sql, cluster, time);
    return row && { first: row[0], last: row[1], until: row[2] };
  }
}
