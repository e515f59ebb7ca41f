import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../core/errors.ts';
import { Refusal } from './limits.ts';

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

export function gunzip(packed: Bytes): Unpacking {
  const stream = createGunzip({ chunkSize: 1 << 16 });
  // An error on either side ends the iteration.
  return { bytes: pipeline(packed, stream, () => undefined), packed: () => stream.bytesWritten };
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
      throw error instanceof InputError ? error : new Refusal('its xz data is cut off or damaged');
    }
  }
  return { bytes: bytes(), packed: () => taken };
}
