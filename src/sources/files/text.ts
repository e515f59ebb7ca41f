import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { decodeStream } from '../../core/decode.ts';
import { bytes, number } from '../../core/format.ts';
import { limits, Refusal } from './limits.ts';

type Bytes = AsyncIterable<Uint8Array>;

/** The first bytes, and a stream that still begins with them. */
async function peek(stream: Bytes): Promise<[Buffer, Bytes]> {
  const rest = stream[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole(): Bytes {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  }
  return [head, whole()];
}

async function* unpack(packed: Bytes): Bytes {
  const gunzip = createGunzip({ chunkSize: 1 << 16 });
  let size = 0;
  // An error on either side ends the iteration below.
  for await (const chunk of pipeline(packed, gunzip, () => undefined) as Bytes) {
    size += chunk.length;
    if (size > limits.unpackedBytes)
      throw new Refusal(`it unpacks to more than the limit of ${bytes(limits.unpackedBytes)}`);
    if (size > 1e5 && size > gunzip.bytesWritten * limits.packRatio) {
      throw new Refusal(`it unpacks to more than the limit of ${number(limits.packRatio)} times its size`);
    }
    yield chunk;
  }
}

/** A file's text, unpacked if it is gzip, in pieces that end anywhere. */
export async function* textOf(stream: Bytes): AsyncIterable<string> {
  const [magic, raw] = await peek(stream);
  const plain = magic[0] === 0x1f && magic[1] === 0x8b ? unpack(raw) : raw;
  let first = true;
  for await (const text of pipeline(plain, decodeStream(), () => undefined) as AsyncIterable<string>) {
    if (first && isBinary(text.slice(0, 4096))) {
      throw new Refusal(
        'it is binary. Unpack an archive first, export a journal with journalctl, and save text as UTF-8',
      );
    }
    first = false;
    // A crash leaves NULs in a log, and a web page leaves no-break spaces in a paste.
    yield text.replaceAll('\0', '').replaceAll('\u00a0', ' ');
  }
}

function isBinary(text: string): boolean {
  const share = (mark: string): number => (text.split(mark).length - 1) / text.length;
  return share('\0') > 0.05 || share('\ufffd') > 0.2;
}

/** Cuts text into lines at LF, CRLF or CR. */
export class LineSplitter {
  lines = 0;
  readonly #push: (line: string) => void;
  #rest = '';
  #opensJson = false;
  #afterReturn = false;

  constructor(push: (line: string) => void) {
    this.#push = push;
  }

  write(piece: string): void {
    if (piece === '') return;
    const unseen = this.#afterReturn ? piece.replace(/^\r*\n/, '') : piece;
    this.#afterReturn = piece.endsWith('\r');
    const text = unseen.includes('\r') ? unseen.replace(/\r{1,2}\n|\r/g, '\n') : unseen;
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.#emit(this.#rest + text.slice(start, end));
      start = end + 1;
    }
    if (this.#rest === '') this.#opensJson = text[start] === '{' || text[start] === '[';
    this.#rest += text.slice(start);
    const limit = this.#opensJson ? limits.json : limits.line;
    if (this.#rest.length > limit)
      throw new Refusal(`line ${this.lines + 1} is longer than the limit of ${bytes(limit)}`);
  }

  /** True if the last line had no line end. */
  end(): boolean {
    if (this.#rest === '') return false;
    this.#emit(this.#rest);
    return true;
  }

  #emit(line: string): void {
    this.#rest = '';
    this.lines++;
    this.#push(line);
  }
}
