import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { InputError } from '../../core/errors.ts';
import { bytes } from '../../core/format.ts';
import { endingAtFailure, watched, type Bytes } from './bytes.ts';
import { limits, Unreadable } from './limits.ts';

/** One entry. It can be opened only until the next is asked for. */
export interface Entry {
  path: string;
  size: number;
  /** Null for a folder, a link or a device. */
  open: (() => Bytes) | null;
  /** Where each entry is packed by itself. */
  packedSize?: number;
}

/** An archive past a limit refuses the run. */
export class ArchiveError extends InputError {}

const cutOff = 'the archive is cut off or damaged';
const blockBytes = 512;
/** Two empty blocks end a tar, and it may then be filled up to a whole record. */
const tarEnd = { least: 2 * blockBytes, most: 22 * blockBytes };

function damaged(error: unknown): InputError {
  return error instanceof InputError ? error : new Unreadable(cutOff);
}

async function* guarded(open: () => Bytes | Promise<Bytes>): AsyncGenerator<Uint8Array> {
  try {
    yield* await open();
  } catch (error) {
    throw damaged(error);
  }
}

export const isTar = (head: Buffer): boolean => /^ustar[\0 ]/.test(head.toString('latin1', 257, 263));
export const isZip = (head: Buffer): boolean => ['504b0304', '504b0506'].includes(head.toString('hex', 0, 4));

/** The library has no name for a sparse file's type. Its holes are only NULs, so its stored data is all its text. */
const tarFileTypes: unknown[] = ['file', 'contiguous-file', null];

export async function* tarEntries(content: Bytes): AsyncIterable<Entry> {
  const { extract } = (await import('tar-stream')).default;
  const tar = extract();
  let length = 0;
  let lastEntryEnd = 0;
  const { stream: input, rethrow } = endingAtFailure(watched(content, (count) => (length += count)));
  input.pipe(tar as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of tar) {
      const { name, size, type, pax } = entry.header as typeof entry.header & {
        pax?: Record<string, string>;
      };
      lastEntryEnd = entry.offset + blockBytes * (1 + Math.ceil(size / blockBytes));
      const chunks = guarded(() => entry as Bytes);
      // Without `return`, since a reader that stops early would destroy the whole archive.
      const open = (): Bytes => ({ [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) });
      yield { path: pax?.['GNU.sparse.name'] ?? name, size, open: tarFileTypes.includes(type) ? open : null };
      while (!(await chunks.next()).done);
    }
  } catch (error) {
    rethrow();
    throw damaged(error);
  } finally {
    input.destroy();
  }
  rethrow();
  requireTarEnd(length, length - lastEntryEnd);
}

/** The library accepts a tar that stops between two entries, or whose rest was never written. */
function requireTarEnd(length: number, zeros: number): void {
  if (zeros < tarEnd.least) throw new Unreadable(cutOff);
  // A larger record, as `tar -b 128` writes it.
  const recordBytes = 2 ** Math.ceil(Math.log2(zeros - tarEnd.least + 1));
  const isPadding = zeros <= tarEnd.most || (recordBytes <= 2 ** 20 && length % recordBytes === 0);
  if (!isPadding)
    throw new Unreadable(`the archive ends in ${bytes(zeros)} of zeros, so its rest is missing`);
}

/** The library leaves the checksum to its caller. */
async function* verified(content: Bytes, expected: number): Bytes {
  let checksum = 0;
  for await (const chunk of content) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== expected) throw new Unreadable('it is damaged: its checksum is wrong');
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
      const isLink = entry.externalFileAttributes >>> 28 === 0xa;
      const open = (): Bytes =>
        guarded(async () => {
          if (!entry.canDecodeFileData())
            throw new Unreadable('it has a password, or is not packed with deflate. Unpack it first');
          return verified(await zip.openReadStreamPromise(entry), entry.crc32);
        });
      yield {
        path: entry.fileName,
        size: entry.uncompressedSize,
        packedSize: entry.compressedSize,
        open: isLink || entry.fileName.endsWith('/') ? null : open,
      };
    }
  } catch (error) {
    throw damaged(error);
  }
}
