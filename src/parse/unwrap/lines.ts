import { stripVTControlCharacters } from 'node:util';
import type { Block, Line } from '../reader.ts';
import { Transcript } from './transcript.ts';
import { auditOpening, logHead, unwrap, type Unwrapped } from './wrappers.ts';

/** Pieces are joined into one line up to this many characters. */
const maxJoined = 1 << 20;
/** More empty lines in a row tell no reader anything new. */
const maxBlanks = 20;
/** Terminals and mail programs wrap within these widths. */
const narrowest = 40;
const widest = 320;
/** On a slice of a larger text, a pattern is several times as fast as `startsWith`. */
const recordOpening = new RegExp(String.raw`^\{"level":"|${auditOpening.source}`);

interface Held {
  line: Unwrapped;
  raw: string;
  number: number;
  pieces: number;
  firstLength: number;
  lastLength: number;
}

/** `pieces` is how many lines of the file it was joined from. */
type LineSink = (line: Line, pieces: number) => void;

/** Turns the raw lines of one file into `Line`s. It holds one back, since the next may be the rest of it. */
export class Unwrapper {
  /** Nothing but white space so far. */
  isBlank = true;
  /** Lines of other pods' logs in a dump. */
  passedOver = 0;
  readonly #transcript: Transcript;
  readonly #clock: number;
  readonly #sink: LineSink;
  #held: Held | null = null;
  #number = 0;
  #longest = 0;
  #blanks = 0;
  #inYaml = false;

  constructor(first: Block, clock: number, sink: LineSink) {
    this.#transcript = new Transcript(first);
    this.#clock = clock;
    this.#sink = sink;
  }

  push(text: string): void {
    this.#number++;
    this.#blanks = text === '' ? this.#blanks + 1 : 0;
    if (this.#blanks > maxBlanks) return;
    this.isBlank &&= text.trim() === '';
    if (this.#transcript.inOtherPod && !text.includes('==== ')) {
      this.passedOver++;
      return;
    }
    // Nearly every line of a large log is this case, which needs no unwrapping.
    if (recordOpening.test(text) && text.endsWith('}') && !this.#held?.line.partial) {
      this.#release(false);
      const { block } = this.#transcript;
      this.#sink(
        {
          text,
          number: this.#number,
          at: null,
          isLocalTime: false,
          host: block.host,
          unit: null,
          cut: false,
          block,
        },
        1,
      );
      return;
    }
    this.#pushWrapped(text);
  }

  #pushWrapped(text: string): void {
    const plain = text.includes('\x1b') ? stripVTControlCharacters(text) : text;
    const { length } = plain;
    const raw = this.#unquote(plain);
    const line = unwrap(raw, this.#clock);
    if (line.host !== null) this.#transcript.journalHost = line.host;
    this.#longest = Math.max(this.#longest, length);
    if (this.#held && this.#join(this.#held, raw, line)) {
      this.#held.pieces++;
      this.#held.lastLength = length;
      return;
    }
    this.#release(false);
    const { inOtherPod } = this.#transcript;
    if (inOtherPod) this.#transcript.followDump(raw.trimEnd());
    else if (logHead.test(line.text) || !this.#transcript.follow(line.text.trimEnd()))
      this.#held = {
        line,
        raw,
        number: this.#number,
        pieces: 1,
        firstLength: length,
        lastLength: length,
      };
  }

  /** `cut` says that the last line had no line end. */
  end(cut: boolean): void {
    this.#release(cut);
  }

  #unquote(plain: string): string {
    // A log's line begins with its time, its level or a brace.
    if (/^[\dA-Z{]/.test(plain)) return plain;
    const unquoted = plain.replace(/^\ufeff?(?:> ?){0,8}(?:`{1,3}(?=\w[^`]*\d\d:\d\d:\d\d))?/, '');
    // In YAML that is not itself commented out, `# ` begins a real comment.
    if (unquoted.startsWith('apiVersion:')) this.#inYaml = true;
    else if (unquoted === '') this.#inYaml = false;
    const comment = this.#inYaml && !/^# (?:sudo|kubectl|etcdctl|journalctl) /.test(unquoted);
    return comment ? unquoted : unquoted.replace(/^#(?: |$)/, '');
  }

  #join(held: Held, raw: string, line: Unwrapped): boolean {
    if (held.line.text.length + raw.length > maxJoined) return false;
    if (held.line.partial && line.at !== null) {
      held.line.text += line.text;
      held.line.partial = line.partial;
    } else if (line.at === null && !logHead.test(line.text) && this.#wasWrapped(held, raw)) {
      held.raw += raw;
      held.line = unwrap(held.raw, this.#clock);
    } else return false;
    return true;
  }

  /** Whether `next`, which begins no record of its own, is the rest of a log record that was wrapped hard. */
  #wasWrapped({ line, pieces, firstLength, lastLength }: Held, next: string): boolean {
    if (firstLength < narrowest || firstLength > widest || pieces > 200 || next.length > widest) return false;
    if (
      next === '' ||
      /^(?:\s{3}|\t|```|\$ |\[?[\w.-]+@[\w.-]+[: ]|== |(?:\* )?==> |==== |\{"log":)/.test(next)
    )
      return false;
    // A wrap seldom falls just before a sentence.
    if (/^(?:[A-Z][a-z]+ [a-z]+ [a-z]|error: )/.test(next) && /\w$/.test(line.text)) return false;
    const filled = lastLength === this.#longest && lastLength === firstLength;
    if (/^\{"(?:level|ts|log)":/.test(line.text))
      return !/["\d\]]\}\s*$/.test(line.text) && (filled || !line.text.endsWith('>'));
    return filled && (line.at !== null || logHead.test(line.text));
  }

  #release(unfinished: boolean): void {
    if (!this.#held) return;
    const { line, number, pieces } = this.#held;
    this.#held = null;
    const whole = line.text.trimEnd();
    const paged = isCutByPager(whole, line);
    const text = paged ? whole.slice(0, -1) : whole;
    const cut = paged || line.partial || (unfinished && whole === line.text);
    const { block } = this.#transcript;
    this.#sink(
      {
        text,
        number,
        at: line.at,
        isLocalTime: line.isLocalTime,
        host: line.host ?? block.host,
        unit: line.unit,
        cut,
        block,
      },
      pieces,
    );
  }
}

function isCutByPager(text: string, { at }: Unwrapped): boolean {
  return (
    text.endsWith('>') && (at !== null || logHead.test(text)) && !/(?:<\w+|[=>]|: )>$/.test(text.slice(-40))
  );
}

/** For text that is already in memory, such as a live probe's. Every line counts as whole. */
export function linesOf(raw: Iterable<string>, file: string, clock: number): Line[] {
  const lines: Line[] = [];
  const unwrapper = new Unwrapper({ file, command: null, host: null }, clock, (line) => lines.push(line));
  for (const text of raw) unwrapper.push(text);
  unwrapper.end(false);
  return lines;
}
