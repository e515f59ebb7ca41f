import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { InputError } from '../../core/errors.ts';
import { bytes } from '../../core/format.ts';
import { watched, type Bytes } from './bytes.ts';
import { limits } from './limits.ts';

/** One entry. It can be opened only until the next is asked for. */
export interface Entry {
  path: string;
  size: number;
  /** Null for a folder, a link or a device. */
  open: (() => Bytes) | null;
  /** Where each entry is packed by itself. */
  packedSize?: number;
}

/** An archive that cannot be read to its end refuses the run: the part that is missing may hold the fault. */
export class ArchiveError extends InputError {}

function damaged(name: string, error: unknown): ArchiveError {
  if (error instanceof ArchiveError) return error;
  return new ArchiveError(
    `${name}: the archive is cut off or damaged. Copy it again, or unpack what is left of it and give that folder.`,
  );
}

async function* guarded(name: string, open: () => Bytes | Promise<Bytes>): AsyncGenerator<Uint8Array> {
  try {
    yield* await open();
  } catch (error) {
    throw damaged(name, error);
  }
}

export const isTar = (head: Buffer): boolean => /^ustar[\0 ]/.test(head.toString('latin1', 257, 263));
export const isZip = (head: Buffer): boolean => ['504b0304', '504b0506'].includes(head.toString('hex', 0, 4));

export async function* tarEntries(name: string, content: Bytes): AsyncIterable<Entry> {
  const { extract } = (await import('tar-stream')).default;
  const tar = extract();
  const input = Readable.from(content, { highWaterMark: 1 });
  input.on('error', (error) => tar.destroy(error)).pipe(tar as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of tar) {
      const { name: path, size, type } = entry.header;
      const chunks = guarded(name, () => entry as Bytes);
      // Without `return`, since a reader that stops early would destroy the whole archive.
      const open = (): Bytes => ({ [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) });
      yield { path, size, open: type === 'file' || type === 'contiguous-file' ? open : null };
      while (!(await chunks.next()).done);
    }
  } catch (error) {
    throw damaged(name, error);
  } finally {
    input.destroy();
  }
}

/** A zip's index is at its end, so one that is not a file of its own is held in memory. */
export async function* zipEntries(name: string, from: string | Bytes): AsyncIterable<Entry> {
  const { default: yauzl } = await import('yauzl');
  let held = 0;
  const hold = (count: number): void => {
    if ((held += count) <= limits.heldZipBytes) return;
    throw new ArchiveError(
      `${name}: a zip in a pipe or in another archive is past the limit of ${bytes(limits.heldZipBytes)}. Give it as a file.`,
    );
  };
  try {
    const zip = await (typeof from === 'string'
      ? yauzl.openPromise(from)
      : yauzl.fromBufferPromise(await buffer(watched(from, hold))));
    for await (const entry of zip.eachEntry()) {
      if (!entry.canDecodeFileData())
        throw new ArchiveError(`${name}: it has a password, or is not packed with deflate. Unpack it first.`);
      const isLink = entry.externalFileAttributes >>> 28 === 0xa;
      const open = (): Bytes => guarded(name, () => zip.openReadStreamPromise(entry));
      yield {
        path: entry.fileName,
        size: entry.uncompressedSize,
        packedSize: entry.compressedSize,
        open: isLink || entry.fileName.endsWith('/') ? null : open,
      };
    }
  } catch (error) {
    throw damaged(name, error);
  }
}
