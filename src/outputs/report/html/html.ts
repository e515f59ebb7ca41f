/** Markup that is safe to send. Only `html` and `trusted` make it. */
class Markup {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }
}

export type Html = Markup;

/** Text is escaped. `false`, null and undefined give nothing, for `condition && html`...``. */
export type Part = Html | string | number | false | null | undefined | readonly Part[];

const entities: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};

function markupOf(part: Part): string {
  if (part instanceof Markup) return part.toString();
  if (part === false || part === null || part === undefined) return '';
  if (Array.isArray(part)) return part.map(markupOf).join('');
  return String(part).replace(/[&<>"']/g, (char) => entities[char] ?? char);
}

/** Quote every attribute. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Markup(strings.reduce((text, next, index) => text + markupOf(parts[index - 1]) + next));
}

/** Only for files that ship with planeprobe. */
export function trusted(markup: string): Html {
  return new Markup(markup);
}
