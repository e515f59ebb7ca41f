import { pipeline } from 'node:stream';
import { decodeStream } from '../../core/decode.ts';
import { bytes } from '../../core/format.ts';
import type { Bytes } from './bytes.ts';
import { limits, Refusal } from './limits.ts';

/** A file's text, in pieces that end anywhere. */
export async function* textOf(stream: Bytes): AsyncIterable<string> {
  let first = true;
  for await (const text of pipeline(stream, decodeStream(), () => undefined) as AsyncIterable<string>) {
    if (first && isBinary(text.slice(0, 4096))) {
      throw new Refusal(
        'it is binary. Decrypt or unpack what is not tar, zip, gzip or xz, export a journal with journalctl, and save text as UTF-8',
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
