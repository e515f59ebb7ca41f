import { pathToFileURL } from 'node:url';
import { quietHourOf } from './charts.ts';
import { storedClusters } from './clusters.ts';
import { Database } from './database.ts';
import { historyPath } from './file.ts';
import { migrations } from './schema.ts';
import type { QuietHour } from './types.ts';

/** For other processes than `serve`, which may be running. It changes nothing. */
export function withHistory<T>(dataDir: string, read: (database: Database) => T): T {
  const database = new Database(`${pathToFileURL(historyPath(dataDir)).href}?mode=ro`);
  try {
    database.exec('PRAGMA busy_timeout = 1000');
    const version = database.number('PRAGMA user_version') ?? 0;
    if (version !== migrations.length)
      throw new Error(`it has format ${version}, and this planeprobe reads format ${migrations.length}`);
    return read(database);
  } finally {
    database.close();
  }
}

/** Null when there is no history that can be read: a plan needs no service. */
export function readHistory<T>(dataDir: string, read: (database: Database) => T): T | null {
  try {
    return withHistory(dataDir, read);
  } catch {
    return null;
  }
}

export function readQuietHour(dataDir: string, cluster: string, now = Date.now()): QuietHour | null {
  return readHistory(dataDir, (database) =>
    quietHourOf(database, storedClusters(database, cluster)[0]?.key ?? cluster, now),
  );
}
