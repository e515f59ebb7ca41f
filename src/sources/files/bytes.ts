import { Readable, type Transform } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, InputError } from '../../core/errors.ts';
import { Unreadable } from './limits.ts';

export type Bytes = AsyncIterable<Uint8Array>;

export interface Peeked {
  head: Buffer;
  /** Still begins with the head. A failure to read the head is thrown here, in its turn. */
  whole: Bytes;
  close: () => Promise<unknown>;
}

export async function peek(stream: Bytes, length: number): Promise<Peeked> {
  const rest = stream[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let failure: { error: unknown } | undefined;
  try {
    while (head.length < length) {
      const next = await rest.next();
      if (next.done) break;
      head = Buffer.concat([head, next.value]);
    }
  } catch (error) {
    failure = { error };
  }
  async function* whole(): Bytes {
    yield head;
    if (failure) throw failure.error;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { head, whole: whole(), close: async () => rest.return?.() };
}

export async function* watched(stream: Bytes, onBytes: (count: number) => void): Bytes {
  for await (const chunk of stream) {
    onBytes(chunk.length);
    yield chunk;
  }
}

export interface Unpacking {
  bytes: Bytes;
  /** How much of the packed form has been used so far. */
  packed: () => number;
}

/** Node's streams drop what they have buffered when they fail. Here all that came before a failure is passed on. */
export async function* through<T>(input: Bytes, transform: Transform): AsyncIterable<T> {
  const { stream, rethrow } = endingAtFailure(input);
  try {
    yield* stream.pipe(transform) as AsyncIterable<T>;
  } catch (error) {
    for (let rest: unknown; (rest = transform.read()) !== null;) yield rest as T;
    rethrow();
    throw error;
  } finally {
    stream.destroy();
  }
  rethrow();
}

/** A stream that ends where the input fails, and the way to raise that failure later. */
export function endingAtFailure(input: Bytes): { stream: Readable; rethrow: () => void } {
  let failure: { error: unknown } | undefined;
  async function* chunks(): Bytes {
    try {
      yield* input;
    } catch (error) {
      failure = { error };
    }
  }
  const rethrow = (): void => {
    if (failure) throw failure.error;
  };
  return { stream: Readable.from(chunks(), { highWaterMark: 1 }), rethrow };
}

export function gunzip(packed: Bytes): Unpacking {
  const stream = createGunzip({ chunkSize: 1 << 16 });
  async function* bytes(): Bytes {
    try {
      yield* through<Buffer>(packed, stream);
    } catch (error) {
      throw String(codeOf(error)).startsWith('Z_')
        ? new Unreadable('its gzip data is cut off or damaged')
        : error;
    }
  }
  return { bytes: bytes(), packed: () => stream.bytesWritten };
}

/** The library has one decoder, so a second stream waits until the first has ended. */
export function unxz(packed: Bytes): Unpacking {
  let taken = 0;
  async function* bytes(): Bytes {
    const { default: xz } = await import('xz-decompress');
    const input = Readable.toWeb(Readable.from(watched(packed, (count) => (taken += count))));
    try {
      yield* new xz.XzReadableStream(input as ReadableStream<Uint8Array>);
    } catch (error) {
      if (error instanceof InputError) throw error;
      // The decoder is WebAssembly, which reserves 10 GB of address space.
      if (error instanceof RangeError)
        throw new Unreadable('there is too little memory to unpack xz. Unpack it first');
      throw new Unreadable('its xz data is cut off or damaged');
    }
  }
  return { bytes: bytes(), packed: () => taken };
}
