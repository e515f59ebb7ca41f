/**
 * Step n takes a file from version n to n + 1, in one transaction. Add steps; never edit one that was released.
 * Times are milliseconds since the epoch. Every `data` column is gzipped JSON. `cluster` is a key of clusters.ts.
 */
export const migrations: readonly string[] = [
  `
  -- What the next round is compared with.
  CREATE TABLE clusters (cluster TEXT PRIMARY KEY, data BLOB NOT NULL) STRICT;

  -- Unbroken runs of rounds with one diagnosis. A time in no span was not observed.
  CREATE TABLE spans (
    cluster TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, until INTEGER NOT NULL,
    PRIMARY KEY (cluster, first)
  ) STRICT, WITHOUT ROWID;

  -- Reports and observations. The kinds are listed in documents.ts.
  CREATE TABLE documents (
    cluster TEXT NOT NULL, kind TEXT NOT NULL, at INTEGER NOT NULL, bytes INTEGER NOT NULL, data BLOB NOT NULL
  ) STRICT;
  CREATE INDEX documents_by_time ON documents (cluster, kind, at, bytes);

  -- One row for each point of the charts, at each resolution.
  CREATE TABLE points (
    cluster TEXT NOT NULL, step INTEGER NOT NULL, at INTEGER NOT NULL, data BLOB NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX points_by_time ON points (cluster, step, at);

  CREATE TABLE marks (cluster TEXT NOT NULL, at INTEGER NOT NULL, json TEXT NOT NULL) STRICT;
  CREATE INDEX marks_by_time ON marks (cluster, at);

  CREATE TABLE incidents (
    cluster TEXT NOT NULL, id INTEGER NOT NULL, start INTEGER NOT NULL, ended INTEGER, worst INTEGER NOT NULL,
    json TEXT NOT NULL, PRIMARY KEY (cluster, id)
  ) STRICT;
  CREATE INDEX incidents_by_time ON incidents (cluster, start);
  CREATE INDEX incidents_by_worst ON incidents (cluster, worst);
  `,
];
