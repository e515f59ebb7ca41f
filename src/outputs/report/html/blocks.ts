import type { Bar, Block, Section } from '../../../core/view.ts';
import { shownOn } from '../sections.ts';
import type { Cell, Table } from '../../../core/table.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { bar, bullets, cell, command, note, prose, table } from './parts.ts';
import type { Card } from './section.ts';

function gauges({ head, rows }: Table, bars: Bar[], key: Record<string, string> = {}): Part {
  const keys = Object.entries(key)
    .filter(([layer]) => bars.some((it) => layer in it))
    .map(([layer, word]) => html`<span>${bar({ [layer]: 1 })}${word}</span>`);
  const figure = (value: Cell, column: number): Html =>
    html`<div>
      <dt>${head[column + 1]}</dt>
      <dd>${cell(value)}</dd>
    </div>`;
  return [
    keys.length > 0 && html`<p class="key" aria-hidden="true">${keys}</p>`,
    rows.map(
      ([name = '', ...cells], index) =>
        html`<div class="gauge">
          <p><strong>${cell(name)}</strong></p>
          ${bar(bars[index] ?? {})}
          <dl class="figures">${cells.map(figure)}</dl>
        </div>`,
    ),
  ];
}

function partOf(block: Block): Part {
  if ('text' in block) return html`<p>${prose(block.text.join(' '))}</p>`;
  if ('note' in block) return note(...block.note);
  if ('command' in block) return command(block.command);
  if ('bullets' in block) return bullets(block.bullets);
  const { label, bars, folded } = block;
  const figures = bars ? gauges(block.table, bars.rows, bars.key) : table(label, block.table);
  const whole = [figures, note(...(block.table.notes ?? []))];
  return folded
    ? html`<details>
        <summary>${label}</summary>
        ${whole}
      </details>`
    : whole;
}

export function cardsOf(sections: Section[]): Card[] {
  return shownOn('page', sections).map(({ blocks, ...rest }) => ({ ...rest, body: blocks.map(partOf) }));
}
