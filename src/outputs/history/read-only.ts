import { pathToFileURL } from 'node:url';
import { quietHourOf } from './charts.ts';
import { storedClusters } from './clusters.ts';
import { Database } from './database.ts';
import { historyPath } from './file.ts';
import { migrations } from './schema.ts';
import type { QuietHour } from './types.ts';

/** For other processes than `serve`, which may be running. Null when there is no history that can be read. */
export function readHistory<T>(dataDir: string, read: (database: Database) => T): T | null {
  let database: Database | undefined;
  try {
    database = new Database(`${pathToFileURL(historyPath(dataDir)).href}?mode=ro`);
    database.exec('PRAGMA busy_timeout = 1000');
    if (database.number('PRAGMA user_version') !== migrations.length) return null;
    return read(database);
  } catch {
    // A plan needs no service.
    return null;
  } finally {
    database?.close();
  }
}

export function readQuietHour(dataDir: string, cluster: string, now = Date.now()): QuietHour | null {
  return readHistory(dataDir, (database) =>
    quietHourOf(database, storedClusters(database, cluster)[0]?.key ?? cluster, now),
  );
}
