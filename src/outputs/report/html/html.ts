import { html as template, raw } from 'hono/html';
import type { HtmlEscapedString } from 'hono/utils/html';

/** Markup that is safe to send. Only `html` and `trusted` make it. */
export type Html = HtmlEscapedString;

/** Text is escaped. `false`, null and undefined give nothing, for `condition && html`...``. */
export type Part = Html | string | number | false | null | undefined | readonly Part[];

/** Quote every attribute. The library's result is a promise only if a part is one, which `Part` rules out. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return template(strings, ...parts) as Html;
}

/** Only for files that ship with planeprobe. */
export function trusted(markup: string): Html {
  return raw(markup);
}
