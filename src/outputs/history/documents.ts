import type { ClusterReport } from '../../core/report.ts';
import type { Observation } from '../../core/observation.ts';
import { redactAll } from '../../core/redact.ts';
import type { Topology } from '../../core/topology.ts';
import { pack, unpack } from './database.ts';
import type { Database } from './database.ts';
import type { DiagnosisInput } from '../../core/input.ts';

export interface Added {
  /** The configured endpoints. What was learned through other endpoints is not restored. */
  target: string;
  topology: Topology;
  observations: Observation[];
}

interface Contents {
  /** Every recent round. */
  report: ClusterReport;
  added: Added;
  /** The latest whole window. With what was `added` since, it refills the monitor. */
  window: DiagnosisInput;
  /** The whole window at each change of diagnosis. */
  evidence: DiagnosisInput;
  /** At each change of diagnosis, and every quarter of an hour. */
  summary: ClusterReport;
  /** Each incident at its worst. */
  worst: ClusterReport;
}
export type DocumentKind = keyof Contents;

export interface Dated<T> {
  at: number;
  value: T;
}

/** Releases before 0.3.0 redacted less. A report with `figures` is later. */
function opened(data: Buffer): unknown {
  const value = unpack(data) as object;
  return 'figures' in value ? value : redactAll(value);
}

/** One cluster's reports and observations. */
export class Documents {
  readonly #database: Database;
  readonly #cluster: string;

  constructor(database: Database, cluster: string) {
    this.#database = database;
    this.#cluster = cluster;
  }

  /** Files one value under each of `kinds`. */
  put<K extends DocumentKind>(kinds: K[], at: number, value: Contents[K]): void {
    const data = pack(value);
    const sql = 'INSERT INTO documents VALUES (?, ?, ?, ?, ?)';
    for (const kind of kinds) this.#database.run(sql, this.#cluster, kind, at, data.length, data);
  }

  remove(kind: DocumentKind, from: number, to: number): void {
    const sql = 'DELETE FROM documents WHERE cluster = ? AND kind = ? AND at BETWEEN ? AND ?';
    this.#database.run(sql, this.#cluster, kind, from, to);
  }

  /** The latest of any of `kinds` from `from` to `to`. */
  latest<K extends DocumentKind>(kinds: K[], from: number, to: number): Dated<Contents[K]> | undefined {
    const sql = `SELECT at, data FROM documents WHERE cluster = ? AND kind = ? AND at BETWEEN ? AND ?
      ORDER BY at DESC LIMIT 1`;
    const [row] = kinds
      .map((kind) => this.#database.row<[number, Buffer]>(sql, this.#cluster, kind, from, to))
      .filter((found) => found !== undefined)
      .sort(([a], [b]) => b - a);
    return row && { at: row[0], value: opened(row[1]) as Contents[K] };
  }

  all<K extends DocumentKind>(kind: K, from: number, to: number): Contents[K][] {
    const sql =
      'SELECT data FROM documents WHERE cluster = ? AND kind = ? AND at BETWEEN ? AND ? ORDER BY at';
    const rows = this.#database.rows<[Buffer]>(sql, this.#cluster, kind, from, to);
    return rows.map(([data]) => opened(data) as Contents[K]);
  }
}
