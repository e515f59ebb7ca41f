import type { Block, Section } from '../../../core/view.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { figureSections, shownOn } from '../sections.ts';
import { inputsSection } from '../inputs.ts';
import type { Cell, Table } from '../../../core/table.ts';
import { findingsSection, gapsSection, suspectsSection } from './findings.ts';
import { bullets, paint, section, table, wrap } from './terminal.ts';

/** Five masters do not fit side by side, so the table goes on below. */
function inThrees({ head, rows }: Table): string[] {
  const lines: string[] = [];
  for (let start = 1; start < head.length; start += 3) {
    const part = <T extends Cell>(row: T[]): T[] => [...row.slice(0, 1), ...row.slice(start, start + 3)];
    lines.push('', ...table({ head: part(head), rows: rows.map(part) }));
  }
  return lines.slice(1);
}

function linesOf(block: Block): string[] {
  if ('text' in block) return wrap(block.text.join(' '), { indent: 2 });
  if ('note' in block) return wrap(block.note.join(' '), { indent: 2 });
  if ('command' in block) return ['', ...block.command.split('\n').map((line) => paint(undefined, line)), ''];
  if ('bullets' in block) return bullets(block.bullets);
  return [
    ...(block.folded ? ['', ...wrap(`${block.label}:`, { indent: 2 })] : []),
    ...(block.table.byMaster ? inThrees : table)(block.table),
    ...wrap(block.table.notes?.join(' ') ?? '', { indent: 2, style: 'dim' }),
  ];
}

function drawn(sections: Section[]): string[] {
  return shownOn('terminal', sections).flatMap(({ title, blocks }) =>
    section(title, blocks.flatMap(linesOf)),
  );
}

/** All that comes below the verdict. */
export function details(cluster: ClusterReport): string[] {
  return [
    ...findingsSection(cluster),
    ...suspectsSection(cluster),
    ...drawn(figureSections(cluster)),
    ...gapsSection(cluster),
    ...drawn([inputsSection(cluster)]),
  ];
}
