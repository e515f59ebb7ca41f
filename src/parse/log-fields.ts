export interface Fields {
  /** Unquoted; a nested value is JSON text. A value whose end was cut off is left out. */
  get: (key: string) => string | undefined;
  has: (key: string) => boolean;
}

/** Nobody asks for the fields of most lines, so a line is parsed only once it is seen to hold a key that is wanted. */
abstract class LazyFields implements Fields {
  protected readonly text: string;
  #parsed: Map<string, string> | undefined;

  constructor(text: string) {
    this.text = text;
  }

  protected abstract parse(): Map<string, string>;

  get(key: string): string | undefined {
    if (!this.#parsed && !this.text.includes(key)) return undefined;
    return (this.#parsed ??= this.parse()).get(key);
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }
}

const escapes: Record<string, string> = { n: '\n', t: '\t' };

function unescaped(escape: string): string {
  if (escape.length > 2) return String.fromCharCode(parseInt(escape.slice(2), 16));
  return escapes[escape.charAt(1)] ?? escape.charAt(1);
}

/** The inside of a Go or JSON string. */
export function unescape(text: string): string {
  if (!text.includes('\\')) return text;
  // Nearly every escape is a quotation mark.
  return /\\[^"]/.test(text) ? text.replace(/\\(?:u[\da-f]{4}|.)/gi, unescaped) : text.replaceAll('\\"', '"');
}

const pair =
  /(?<!\S)"?(?<key>[\w./-]{1,80}|[\w ]{1,40}(?="))"?=(?:"(?<quoted>[^"\\]*(?:\\.[^"\\]*)*)(?<closed>"?)|(?<bare>\S*))/g;

/** `key=value`, `key="quoted"`, `"key"="quoted"` and `key={"nested":1}`. */
export class Pairs extends LazyFields {
  readonly #cut: boolean;

  constructor(text: string, cut: boolean) {
    super(text);
    this.#cut = cut;
  }

  protected parse(): Map<string, string> {
    const { text } = this;
    const fields = new Map<string, string>();
    pair.lastIndex = 0;
    for (let found; (found = pair.exec(text));) {
      const { key = '', quoted, closed, bare = '' } = found.groups ?? {};
      if (quoted !== undefined) {
        if (closed) fields.set(key, unescape(quoted));
      } else if (!this.#cut || pair.lastIndex < text.length) fields.set(key, bare);
    }
    return fields;
  }
}

const jsonPair =
  /[{,] ?"(?<key>[\w .-]{1,80})": ?(?:"(?<quoted>(?:[^"\\]|\\.)*)"|(?<bare>[\w.+-]+)(?=[,}]))/g;

export class JsonFields extends LazyFields {
  protected parse(): Map<string, string> {
    const fields = new Map<string, string>();
    try {
      const object = JSON.parse(this.text) as Record<string, unknown>;
      for (const key in object) {
        const value = object[key];
        fields.set(key, typeof value === 'string' ? value : JSON.stringify(value));
      }
    } catch {
      // Cut by a pager: the pairs before the cut are still whole.
      for (const { groups: { key = '', quoted, bare = '' } = {} } of this.text.matchAll(jsonPair)) {
        if (!fields.has(key)) fields.set(key, quoted === undefined ? bare : unescape(quoted));
      }
    }
    return fields;
  }
}
