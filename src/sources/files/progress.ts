import { bytes, percent, printable } from '../../core/format.ts';
import type { Source } from './sources.ts';

/** A terminal's line is rewritten; a log gets a new line, so less often. */
const pace = { quietMs: 1000, terminalMs: 250, logMs: 5000 };

interface Output {
  isTTY?: boolean;
  write: (text: string) => unknown;
}

/** Says how far the reading is, once it has taken more than a second. */
export class Progress {
  readonly #output: Output;
  #dueAt = performance.now() + pace.quietMs;
  #shown = false;

  constructor(output: Output) {
    this.#output = output;
  }

  /** The same source, counted as it is read. */
  watch(source: Source): Source {
    const show = (read: number): void => this.#show(source, read);
    async function* open(): AsyncIterable<Uint8Array> {
      let read = 0;
      for await (const chunk of source.open()) {
        yield chunk;
        show((read += chunk.length));
      }
    }
    return { ...source, open };
  }

  end(): void {
    if (this.#shown && this.#output.isTTY) this.#output.write('\r\x1b[K');
  }

  #show({ name, size }: Source, read: number): void {
    if (performance.now() < this.#dueAt) return;
    const { isTTY } = this.#output;
    const amount = size ? `${percent(Math.floor((100 * read) / size))} of ${bytes(size)}` : bytes(read);
    this.#output.write(
      isTTY
        ? `\r\x1b[KReading ${printable(name).slice(-50)}: ${amount}`
        : `Reading ${printable(name)}: ${amount}\n`,
    );
    this.#dueAt = performance.now() + (isTTY ? pace.terminalMs : pace.logMs);
    this.#shown = true;
  }
}
