import type { Cell, Table } from '../../../core/table.ts';
import { toneWords } from '../../../core/words.ts';
import type { Tone } from '../../../core/words.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';

/** Each tone has its own outline and sign. */
const shapes: Record<Tone, string> = {
  ok: 'M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M5.2 8.2l2 2l3.6-4',
  info: 'M2 2h12v12H2zM8 7.5v4M8 4.8v.1',
  warning: 'M8 1.8l6.8 12.2H1.2zM8 6.5v3M8 11.7v.1',
  critical: 'M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4',
  unknown: 'M4.8 5.3a3.2 3.2 0 1 1 4.6 2.9C8.5 8.7 8 9.2 8 10.5M8 13.6v.1',
};

export function icon(tone: Tone): Html {
  return html`<svg class="icon ${tone}" viewBox="0 0 16 16" aria-hidden="true">
    <path d="${shapes[tone]}" />
  </svg>`;
}

export function badge(tone: Tone, word: string = toneWords[tone]): Html {
  return html`<span class="badge ${tone}">${icon(tone)}${word}</span>`;
}

export function notice(tone: Tone, content: Part): Html {
  return html`<div class="notice ${tone}">
    ${icon(tone)}
    <div>${content}</div>
  </div>`;
}

/** A sentence whose `backticks` mark code. */
export function prose(text: string): Part {
  return text
    .split(/`(?<code>[^`]+)`/)
    .map((piece, index) => (index % 2 === 1 ? html`<code>${piece}</code>` : piece));
}

export function bullets(items: readonly string[]): Part {
  return (
    items.length > 0 &&
    html`<ul class="bullets">
      ${items.map((item) => html`<li>${prose(item)}</li>`)}
    </ul>`
  );
}

export function note(...sentences: string[]): Part {
  return sentences.length > 0 && html`<p class="note">${prose(sentences.join(' '))}</p>`;
}

/** Its ID keeps it open or closed through a refresh. */
export function fold(id: string, summary: string, content: Part, open = false): Html {
  return html`<details class="fold" id="${id}" ${open && 'open'}>
    <summary>${summary}</summary>
    ${content}
  </details>`;
}

/** Shown wrapped, and copied exactly as given. */
export function command(text: string): Html {
  return html`<div class="command">
    <button type="button" data-copy>Copy</button>
    <pre><code>${text}</code></pre>
  </div>`;
}

export function cell(value: Cell): Part {
  if (value === null) return html`<span class="missing">not measured</span>`;
  if (typeof value === 'string') return value;
  return html`<span class="flag ${value.tone} ${value.text.length < 10 && 'whole'}"
    >${icon(value.tone)}${value.text}<span class="spoken"> (${toneWords[value.tone]})</span></span
  >`;
}

/** A table too wide for a phone scrolls within its frame, which the keyboard can reach. */
export function frame(label: string, content: Html): Html {
  return html`<div class="frame" role="group" aria-label="${label}" tabindex="0">${content}</div>`;
}

/** A short name is kept from breaking at its hyphen. */
function columnHead(name: string): Html {
  return html`<th scope="col" class="${/^\S{1,10}$/.test(name) && 'whole'}">${name}</th>`;
}

/** Nothing if there are no rows. `label` names it for screen readers. */
export function table(label: string, { head, rows }: Table): Part {
  if (rows.length === 0) return false;
  const row = ([name = '', ...cells]: Cell[]): Html =>
    cells.length === 0
      ? html`<tr class="group">
          <th scope="rowgroup" colspan="${head.length}">${cell(name)}</th>
        </tr>`
      : html`<tr>
          <th scope="row">${cell(name)}</th>
          ${cells.map((value) => html`<td>${cell(value)}</td>`)}
        </tr>`;
  return frame(
    label,
    html`<table>
      <thead>
        <tr>
          ${head.map((name) => (name ? columnHead(name) : html`<td></td>`))}
        </tr>
      </thead>
      <tbody>
        ${rows.map(row)}
      </tbody>
    </table>`,
  );
}

/** Bars drawn over one another, each a share from 0 to 1 with its class. The numbers must stand beside it. */
export function bar(layers: Record<string, number>): Html {
  const rects = Object.entries(layers).map(([name, share]) => {
    const width = Math.min(100, Math.max(share > 0 ? 0.5 : 0, share * 100));
    return html`<rect class="${name}" width="${width.toFixed(1)}%" height="100%" />`;
  });
  return html`<svg class="bar" aria-hidden="true">${rects}</svg>`;
}
