import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32, createInflateRaw } from 'node:zlib';
import { InputError } from '../../core/errors.ts';
import { bytes } from '../../core/format.ts';
import { endingAtFailure, through, watched, type Bytes } from './bytes.ts';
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
function held(name: string, content: Bytes): Promise<Buffer> {
  let size = 0;
  const count = (length: number): void => {
    if ((size += length) <= limits.heldZipBytes) return;
    throw new ArchiveError(
      `${name}: a zip that is cut off, in a pipe or in another archive is past the limit of ${bytes(limits.heldZipBytes)}. Give it whole, as a file.`,
    );
  };
  return buffer(watched(content, count));
}

/** `path` is given if the zip is a file of its own. */
export async function* zipEntries(name: string, content: Bytes, path?: string): AsyncIterable<Entry> {
  const { default: yauzl } = await import('yauzl');
  try {
    const source = path ?? (await held(name, content));
    const opening = typeof source === 'string' ? yauzl.openPromise(source) : yauzl.fromBufferPromise(source);
    const zip = await opening.catch(() => null);
    if (!zip) {
      yield* entriesBeforeCut(typeof source === 'string' ? await held(name, content) : source);
      throw new Unreadable(cutOff);
    }
    for await (const entry of zip.eachEntry()) {
      const isLink = entry.externalFileAttributes >>> 28 === 0xa;
      const read = async (): Promise<Bytes> => {
        if (entry.canDecodeFileData()) return verified(await zip.openReadStreamPromise(entry), entry.crc32);
        throw new Unreadable('it has a password, or is not packed with deflate. Unpack it first');
      };
      yield {
        path: entry.fileName,
        size: entry.uncompressedSize,
        packedSize: entry.compressedSize,
        open: isLink || entry.fileName.endsWith('/') ? null : () => guarded(read),
      };
    }
  } catch (error) {
    throw damaged(error);
  }
}

const zipHeader = { mark: 'PK\x03\x04', bytes: 30, methodAt: 8, nameLengthAt: 26, extraLengthAt: 28 };
const deflate = 8;

/** An interrupted `talosctl support` leaves a zip with no index. Each entry still has a header of its own. */
function* entriesBeforeCut(zip: Buffer): Iterable<Entry> {
  let at = 0;
  while (at >= 0 && at + zipHeader.bytes < zip.length) {
    const nameEnd = at + zipHeader.bytes + zip.readUInt16LE(at + zipHeader.nameLengthAt);
    const start = nameEnd + zip.readUInt16LE(at + zipHeader.extraLengthAt);
    const next = zip.indexOf(zipHeader.mark, start, 'latin1');
    const packed = zip.subarray(start, next < 0 ? undefined : next);
    const path = zip.toString('utf8', at + zipHeader.bytes, nameEnd);
    const isReadable = zip.readUInt16LE(at + zipHeader.methodAt) === deflate && !path.endsWith('/');
    const open = (): Bytes => guarded(() => through<Buffer>(Readable.from([packed]), createInflateRaw()));
    // Its size is not stated, so the largest that is allowed counts against the limit.
    yield {
      path,
      size: packed.length * limits.packRatio,
      packedSize: packed.length,
      open: isReadable ? open : null,
    };
    at = next;
  }
}
