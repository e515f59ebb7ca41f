import { bytes, number } from '../../core/format.ts';
import type { Origin } from '../../parse/reader.ts';
import { ArchiveError, isTar, isZip, tarEntries, zipEntries, type Entry } from './archives.ts';
import { gunzip, peek, unxz, watched, type Bytes } from './bytes.ts';
import { isIrrelevant, noOrigin, originOf } from './layouts.ts';
import { limits, Refusal, Unreadable } from './limits.ts';
import type { Source } from './sources.ts';

/** A file to read. Its content is gone once the next file is asked for. */
export interface PlainFile {
  name: string;
  origin: Origin;
  content: Bytes;
}

/** What a file is wrapped in. */
interface Wrapping {
  archives: number;
  xz: boolean;
  /** The packed bytes behind it, by the outermost packing. */
  packed?: (() => number) | undefined;
}

const maxPath = 1000;
const xzMagic = 'fd377a585a00';

/** The plain files in one source, which may be packed, an archive, or both. Nothing is written to disk. */
export class Unpacker {
  /** Files that were not opened. */
  passedOver = 0;
  readonly #source: Source;
  readonly #used = { entries: 0, files: 0, declared: 0, unpacked: 0 };

  readonly #podLogs: Set<string>;

  /** `podLogs` stands for those that were read, and is shared by all sources. */
  constructor(source: Source, podLogs: Set<string>) {
    this.#source = source;
    this.#podLogs = podLogs;
  }

  async *files(): AsyncIterable<PlainFile> {
    const { name, folder } = this.#source;
    // A file that the user named is read whatever its path.
    const origin =
      folder === undefined ? (originOf(name) ?? noOrigin) : this.#choose(name, name.slice(folder.length));
    if (origin) yield* this.#open(this.#source, origin, { archives: 0, xz: false });
  }

  #choose(name: string, within: string): Origin | null {
    const origin = isIrrelevant(within) ? null : originOf(name);
    if (!origin) this.passedOver++;
    return origin;
  }

  async *#open(
    { name, open, path, size }: Source,
    origin: Origin,
    outer: Wrapping,
  ): AsyncIterable<PlainFile> {
    const raw = await peek(open(), 6);
    const magic = raw.head.toString('hex', 0, 6);
    const xz = magic === xzMagic;
    if (xz && outer.xz) {
      yield lostFile(name, new Unreadable('xz inside xz is not read. Unpack the outer one first'));
      return;
    }
    const packing = unpackerFor(magic)?.(raw.whole);
    const wrapping = { ...outer, xz: xz || outer.xz, packed: outer.packed ?? packing?.packed };
    const count = (length: number): void => this.#spend('unpacked', length);
    const { head, whole, close } = await peek(packing ? watched(packing.bytes, count) : raw.whole, 512);
    try {
      if (isTar(head)) yield* this.#entries(name, tarEntries(whole), wrapping);
      else if (isZip(head))
        yield* this.#entries(name, zipEntries(name, whole, packing ? undefined : path), wrapping);
      else if (this.#isCopy(origin, size, head)) this.passedOver++;
      else yield { name, origin, content: wrapping.packed ? withinLimits(whole, wrapping.packed) : whole };
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      yield lostFile(name, error);
    } finally {
      await close();
      await raw.close();
    }
  }

  async *#entries(archive: string, entries: AsyncIterable<Entry>, outer: Wrapping): AsyncIterable<PlainFile> {
    if (outer.archives >= limits.archiveDepth)
      throw new ArchiveError(
        `${archive}: archives are nested deeper than the limit of ${limits.archiveDepth}`,
      );
    for await (const { path, size, packedSize, open } of entries) {
      this.#spend('entries', 1);
      // An entry states its size, so one that is too large is refused before it is unpacked.
      this.#spend('declared', size);
      if (!open) continue;
      const within = path.slice(-maxPath).replace(/^(?:\.{0,2}\/)+/, '');
      const name = `${archive}/${within}`;
      const origin = this.#choose(name, within);
      if (!origin) continue;
      this.#spend('files', 1);
      const packed = outer.packed ?? (packedSize === undefined ? undefined : () => packedSize);
      yield* this.#open({ name, size, open }, origin, { ...outer, archives: outer.archives + 1, packed });
    }
  }

  /** kind and Rancher's collector save each pod's log under two paths, and its lines must count once. */
  #isCopy({ command }: Origin, size: number | null, head: Buffer): boolean {
    if (!command?.startsWith('kubectl ') || !size) return false;
    const key = `${command} ${size} ${head.toString('base64', 0, 512)}`;
    const isKnown = this.#podLogs.has(key);
    this.#podLogs.add(key);
    return isKnown;
  }

  #spend(what: 'entries' | 'files' | 'declared' | 'unpacked', amount: number): void {
    const isCount = what === 'entries' || what === 'files';
    const limit = isCount ? limits[what] : limits.archiveBytes;
    if ((this.#used[what] += amount) <= limit) return;
    const most = isCount ? `${number(limit)} ${what}` : bytes(limit);
    throw new ArchiveError(
      `${this.#source.name}: holds more than the limit of ${most}. Unpack it, and name the files to read.`,
    );
  }
}

function unpackerFor(magic: string): typeof gunzip | undefined {
  if (magic === xzMagic) return unxz;
  return magic.startsWith('1f8b') ? gunzip : undefined;
}

/** Stands for what an archive has lost, so that it is reported like any file that cannot be read. */
function lostFile(name: string, reason: Unreadable): PlainFile {
  return {
    name,
    origin: noOrigin,
    content: { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(reason) }) },
  };
}

/** copytruncate leaves a hole at the start of a log, as long as all that was cut off. It packs to nearly nothing. */
async function* withinLimits(content: Bytes, packed: () => number): Bytes {
  let size = 0;
  let holeSize = 0;
  for await (const chunk of content) {
    if (holeSize === size && Buffer.alloc(chunk.length).equals(chunk)) holeSize += chunk.length;
    size += chunk.length;
    if (size > limits.unpackedBytes)
      throw new Refusal(`it unpacks to more than the limit of ${bytes(limits.unpackedBytes)}`);
    if (size - holeSize > Math.max(1e5, packed() * limits.packRatio))
      throw new Refusal(`it unpacks to more than the limit of ${number(limits.packRatio)} times its size`);
    // The start of the hole stands for all of it.
    if (holeSize < size || size <= 1e5 || size === chunk.length) yield chunk;
  }
}
