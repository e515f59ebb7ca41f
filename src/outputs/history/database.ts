import { gunzipSync, gzipSync } from 'node:zlib';
import Libsql from 'libsql';

type Parameter = string | number | Buffer | null;

/** A connection that prepares each statement once. */
export class Database {
  readonly #connection: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement>();

  constructor(location: string) {
    this.#connection = new Libsql(location);
  }

  exec(sql: string): void {
    this.#connection.exec(sql);
  }

  run(sql: string, ...parameters: Parameter[]): void {
    this.#prepared(sql).run(parameters);
  }

  /** The first column of the first row, which must be a number or NULL. */
  number(sql: string, ...parameters: Parameter[]): number | null {
    return (this.row<[number | null]>(sql, ...parameters) ?? [null])[0];
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- only the caller knows its columns
  row<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#prepared(sql).raw().get(parameters) as Row | undefined;
  }

  rows<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#prepared(sql).raw().all(parameters) as Row[];
  }

  transaction(work: () => void): void {
    this.exec('BEGIN IMMEDIATE');
    try {
      work();
      this.exec('COMMIT');
    } catch (error) {
      // SQLite rolls back by itself on a full disk, and libsql's own helper then hides the cause.
      if (this.#connection.inTransaction) this.exec('ROLLBACK');
      throw error;
    }
  }

  close(): void {
    this.#connection.close();
  }

  #prepared(sql: string): Libsql.Statement {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

export function pack(value: unknown): Buffer {
  return gzipSync(JSON.stringify(value));
}

export function unpack(data: Buffer): unknown {
  return JSON.parse(gunzipSync(data).toString());
}
