// A program reads the figures of its own process from /proc. At its limit of open files it cannot, and leaves them out.
import type { Clue } from '../../core/clue.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';

/** The detail of a missing page. */
export const lacksProcessFigures =
  'its metrics lack the figures of its process, as when it can open no more files';

export function outOfFilesClues({ evidence, topology }: Measurements): Clue[] {
  return evidence
    .each('apiserver-started')
    .filter(({ missing }) => missing?.detail === lacksProcessFigures)
    .map(({ subject }) => labelOf(topology, subject))
    .map((host) => ({
      question: 'unusual',
      component: 'apiserver',
      resource: 'files',
      hosts: [host],
      isLead: true,
      decisive: true,
      text: `the API server on ${host}: ${lacksProcessFigures}`,
    }));
}
