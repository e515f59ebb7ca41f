import type { Block, Section } from '../../core/view.ts';
import type { ClusterReport } from '../../core/report.ts';
import { listed } from '../../features/features.ts';
import { mastersSection } from './masters.ts';

function isEmpty(block: Block): boolean {
  if ('table' in block) return block.table.rows.length === 0;
  if ('command' in block) return block.command === '';
  if ('text' in block) return block.text.length === 0;
  return ('note' in block ? block.note : block.bullets).length === 0;
}

/** The sections as one medium draws them, without what is empty. */
export function shownOn(medium: 'page' | 'terminal', sections: Section[]): Section[] {
  return sections
    .map((it) => ({
      ...it,
      blocks: it.blocks.filter((block) => (block.only ?? medium) === medium && !isEmpty(block)),
    }))
    .filter(({ blocks }) => blocks.length > 0);
}

/** The figures: the masters side by side, then each feature's own. */
export function figureSections(cluster: ClusterReport): Section[] {
  return [mastersSection, ...listed(({ sections }) => sections)].map((section) => section(cluster));
}
