import { Marked } from 'marked';
import type { Playbook } from '../playbooks.ts';
import { html, trusted } from './html.ts';
import type { Html } from './html.ts';
import { command, frame } from './parts.ts';

export interface Placement {
  /** Where another playbook, or a heading in it, is found. */
  link: (id: string, heading: string | undefined) => string;
  /** What its headings' anchors start with. */
  prefix: string;
}

/** Playbooks link to each other as files, so that they also work in a repository's viewer. */
const sibling = /^(?<id>[a-z\d-]+)\.md(?:#(?<heading>[a-z\d-]+))?$/;

export function linkedPlaybooks({ body }: Playbook): string[] {
  const marked = new Marked();
  const ids: string[] = [];
  void marked.walkTokens(marked.lexer(body), (token) => {
    if (token.type === 'link') ids.push(...[sibling.exec(String(token.href))?.groups?.id ?? []].flat());
  });
  return ids;
}

export function playbookBody({ body, title }: Playbook, { link, prefix }: Placement): Html {
  const marked = new Marked({
    renderer: {
      code: ({ text, lang }) => String(lang === 'sh' ? command(text) : html`<pre><code>${text}</code></pre>`),
      // A <placeholder> is text.
      html: ({ text }) => String(html`${text}`),
      heading({ tokens, depth, text }) {
        const id =
          prefix +
          text
            .toLowerCase()
            .replaceAll(' ', '-')
            .replace(/[^\w-]/g, '');
        return String(html`<h${depth} id="${id}">${trusted(this.parser.parseInline(tokens))}</h${depth}>`);
      },
      link({ href, tokens }) {
        const text = trusted(this.parser.parseInline(tokens));
        const { id, heading } = sibling.exec(href)?.groups ?? {};
        const target = id ? link(id, heading) : href.startsWith('https://') && href;
        // The rest of the repository is not served.
        return String(target ? html`<a href="${target}">${text}</a>` : text);
      },
    },
  });
  const markup = marked.parse(body, { async: false });
  return html`<div class="manual">
    ${markup.includes('<table>') ? frame(title, trusted(markup)) : trusted(markup)}
  </div>`;
}
