import { closeSync, openSync, readSync } from 'node:fs';
import { opendir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, fileProblem, InputError } from '../../core/errors.ts';
import { number } from '../../core/format.ts';
import { originOf } from './layouts.ts';
import { limits } from './limits.ts';

export interface Source {
  name: string;
  /** Null for a pipe. */
  size: number | null;
  open: () => AsyncIterable<Uint8Array>;
  /** Set for a regular file, which can be read in any order. */
  path?: string | undefined;
  /** The folder in which it was found, unless the user named it. */
  folder?: string | undefined;
}

const byName = new Intl.Collator('en', { numeric: true });

/** The files that the arguments name, each once. `-` is standard input. */
export async function findSources(paths: readonly string[]): Promise<Source[]> {
  const found = new Map<string, Source>();
  // The links in a copy of /var/log/containers lead to the logs that /var/log/pods holds anyway.
  let hasPodLogs = false;
  const add = async (path: string, folder?: string): Promise<void> => {
    const named = folder === undefined;
    const info = await stat(path).catch((error: unknown) => {
      if (named) throw new InputError(`${path}: ${fileProblem(error)}`);
      // Opening it fails too, and that is reported. Of the links to nothing, only a log's is a loss.
      if (codeOf(error) !== 'ENOENT' || (path.endsWith('.log') && !hasPodLogs))
        found.set(path, { name: path, size: null, folder, open: () => chunksOf(path) });
    });
    if (info?.isDirectory() && named) {
      const files = await filesUnder(path);
      hasPodLogs = files.some((file) => /(?:^|\/)pods\//.test(file));
      for (const file of files) await add(file, join(path, '/').replace(/^\.\/$/, ''));
    } else if (info && (named || info.isFile())) {
      const identity = info.isFile() ? await realpath(path) : path;
      const size = info.isFile() ? info.size : null;
      if (!found.has(identity))
        found.set(identity, {
          name: path,
          size,
          folder,
          path: info.isFile() ? path : undefined,
          open: () => chunksOf(path),
        });
    }
  };
  for (const path of paths) {
    if (path === '-') found.set(path, { name: 'stdin', size: null, open: () => process.stdin });
    else await add(path);
  }
  if (found.size === 0) throw new InputError(`${paths.join(', ')}: holds no files`);
  return [...found.values()];
}

/** Hidden entries and links to folders are passed over. A folder that cannot be listed ends the search. */
async function filesUnder(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [root];
  let wanted = 0;
  for (const folder of folders) {
    const entries = await opendir(folder).catch((error: unknown) => {
      throw new InputError(`${folder}: ${fileProblem(error)}`);
    });
    for await (const entry of entries) {
      if (entry.name.startsWith('.')) continue;
      const path = join(folder, entry.name);
      (entry.isDirectory() ? folders : files).push(path);
      if (!entry.isDirectory() && originOf(path)) wanted++;
      if (wanted > limits.files || files.length + folders.length > limits.entries) {
        const what = wanted > limits.files ? 'files' : 'entries';
        throw new InputError(
          `${root}: holds more than the limit of ${number(limits[what])} ${what}. Name the ones to read.`,
        );
      }
    }
  }
  return files.sort(byName.compare);
}

/** Nothing else runs meanwhile, so a hand-over to Node's thread pool for each chunk would only cost time. */
// eslint-disable-next-line @typescript-eslint/require-await
async function* chunksOf(path: string): AsyncIterable<Uint8Array> {
  const file = openSync(path, 'r');
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(1 << 16);
      const length = readSync(file, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}
