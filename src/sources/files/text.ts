import { decodeStream } from '../../core/decode.ts';
import { bytes } from '../../core/format.ts';
import { through, type Bytes } from './bytes.ts';
import { limits, Refusal, Unreadable } from './limits.ts';

/** How much text decides whether a file is binary. */
const sampleLength = 4096;

/** A file's text, in pieces that end anywhere. */
export async function* textOf(stream: Bytes): AsyncIterable<string> {
  let sampled = 0;
  let endsInZeros = false;
  for await (const piece of through<string>(stream, decodeStream())) {
    // Runs of NULs are holes: copytruncate leaves one at the start of a log, and a crash in its middle.
    const hasZeros = piece.includes('\0');
    const text = hasZeros ? piece.replace(/\0{16,}|^\0+/g, '') : piece;
    if (sampled < sampleLength && isBinary(text.slice(0, sampleLength))) {
      throw new Unreadable(
        'it is binary. Decrypt or unpack what is not tar, zip, gzip or xz, export a journal with journalctl, and save text as UTF-8',
      );
    }
    sampled += text.length;
    endsInZeros = piece.endsWith('\0');
    // A web page leaves no-break spaces in a paste.
    yield (hasZeros ? text.replaceAll('\0', '') : text).replaceAll('\u00a0', ' ');
  }
  if (endsInZeros) throw new Unreadable('it ends in zeros, so its last part is missing');
}

function isBinary(text: string): boolean {
  const share = (pattern: RegExp): number => (text.match(pattern)?.length ?? 0) / text.length;
  // eslint-disable-next-line no-control-regex
  return share(/[\0-\x06]/g) > 0.05 || share(/\ufffd/g) > 0.2;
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
