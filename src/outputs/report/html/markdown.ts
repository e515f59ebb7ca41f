import { Marked } from 'marked';
import { onDistribution, ways } from '../../playbooks/distributions.ts';
import { filled } from '../../playbooks/placeholders.ts';
import type { Setting } from '../../playbooks/placeholders.ts';
import type { Playbook } from '../playbooks.ts';
import { html, trusted } from './html.ts';
import type { Html } from './html.ts';
import { command, frame, note } from './parts.ts';

export interface Placement {
  /** Where another playbook, or a heading in it, is found. */
  link: (id: string, heading: string | undefined) => string;
  /** What its headings' anchors start with. */
  prefix: string;
  setting: Setting;
}

/** Playbooks link to each other as files, so that they also work in a repository's viewer. */
const sibling = /^(?<id>[a-z\d-]+)\.md(?:#(?<heading>[a-z\d-]+))?$/;

export function headingAnchor(heading: string): string {
  return heading
    .toLowerCase()
    .replaceAll(' ', '-')
    .replace(/[^\w-]/g, '');
}

function whatFor({ distribution, host }: Setting): Html {
  const way = distribution
    ? html`Commands are for <strong>${ways[distribution].title}</strong>.`
    : "The distribution is not known, so commands are kubeadm's.";
  const where = host === null ? 'the host at fault' : html`<strong>${host}</strong>`;
  return html`<p class="note">
    ${way} Unless a step names another place, run them as root on ${where}, and kubectl wherever it works.
  </p>`;
}

export function playbookBody(book: Playbook, { link, prefix, setting }: Placement): Html {
  const { body, title } = onDistribution(book, setting.distribution);
  const shell = (source: string): Html => {
    const { text, unset } = filled(source, setting);
    return html`${command(text)}${note(...unset)}`;
  };
  const marked = new Marked({
    renderer: {
      code: ({ text, lang }) => String(lang === 'sh' ? shell(text) : html`<pre><code>${text}</code></pre>`),
      codespan: ({ text }) => String(html`<code>${filled(text, setting).text}</code>`),
      // A <placeholder> is text.
      html: ({ text }) => String(html`${text}`),
      heading({ tokens, depth, text }) {
        const id = prefix + headingAnchor(text);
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
  // Only a table scrolls sideways, not the text around it.
  const parts = marked
    .parse(body, { async: false })
    .split(/(?<table><table>[^]*?<\/table>)/)
    .map((markup, index) => (index % 2 === 1 ? frame(title, trusted(markup)) : trusted(markup)));
  return html`<div class="manual">${whatFor(setting)}${parts}</div>`;
}
