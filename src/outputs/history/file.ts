import { closeSync, existsSync, mkdirSync, openSync, readSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../core/errors.ts';
import { sum } from '../../core/numbers.ts';
import { Database } from './database.ts';
import { migrations } from './schema.ts';

export function historyPath(dataDir: string): string {
  return join(dataDir, 'history.db');
}

/** SQLite keeps committed rounds in the `-wal` file until it copies them over, so the three go together. */
const parts = ['-wal', '-shm', ''];

export function sizeOf(dataDir: string): number {
  return sum(parts.map((part) => statSync(historyPath(dataDir) + part, { throwIfNoEntry: false })?.size));
}

/** Claims the folder. It is SQLite's lock on an empty file, so it ends with the process, however that ends. */
export function lockFolder(dataDir: string): Database {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const lock = new Database(writable(join(dataDir, 'history.lock')));
  try {
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    throw codeOf(error) === 'SQLITE_BUSY' ? new Error('another planeprobe is using this data folder') : error;
  }
}

/** Opens the file, and creates or upgrades it. The caller holds the folder's lock. */
export function openFile(dataDir: string, steps = migrations): Database {
  const path = historyPath(dataDir);
  // Read without SQLite, which would write to a newer file just by opening and closing it.
  refuseNewer(versionInHeader(path), steps);

  const database = new Database(writable(path));
  const version = database.number('PRAGMA user_version') ?? 0;
  refuseNewer(version, steps);
  // Small pages suit rows of 1 to 3 kB. NORMAL loses nothing to a kill, and spares a master's disk an fsync a round.
  database.exec(`
    PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 2000000; PRAGMA cache_size = -1000; PRAGMA busy_timeout = 1000`);
  for (const [from, step] of steps.entries()) {
    if (from < version) continue;
    database.transaction(() => database.exec(`${step}; PRAGMA user_version = ${from + 1}`));
    database.exec('PRAGMA wal_checkpoint');
  }
  return database;
}

export function isDamage(error: unknown): boolean {
  // SQLite does not check what a row holds, so a flipped byte there shows only in gzip or JSON.
  return (
    error instanceof SyntaxError ||
    /^(?:SQLITE_(?:CORRUPT|NOTADB)|Z_(?:DATA|BUF)_ERROR)/.test(String(codeOf(error)))
  );
}

/** Renames a damaged file, and returns its new path. */
export function setAside(dataDir: string): string {
  const path = historyPath(dataDir);
  const aside = `${path}.damaged-${new Date().toISOString().replaceAll(':', '')}`;
  for (const part of parts) if (existsSync(path + part)) renameSync(path + part, aside + part);
  return aside;
}

/** libsql gives no reason when it cannot open a file, and would create one that anyone may read. */
function writable(path: string): string {
  closeSync(openSync(path, 'a', 0o600));
  return path;
}

function versionInHeader(path: string): number {
  if (!existsSync(path)) return 0;
  const header = Buffer.alloc(64);
  const file = openSync(path, 'r');
  try {
    readSync(file, header);
  } finally {
    closeSync(file);
  }
  return header.toString('latin1').startsWith('SQLite format 3\0') ? header.readInt32BE(60) : 0;
}

function refuseNewer(version: number, steps: readonly string[]): void {
  if (version <= steps.length) return;
  throw new Error(
    `history.db has format ${version}, from a newer planeprobe, and is left untouched: upgrade, or use another data folder`,
  );
}
