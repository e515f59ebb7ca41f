// An incident in a few lines of Markdown, for a postmortem.
import { plural, printable } from '../../core/format.ts';
import { timestamp } from '../../core/words.ts';
import { incidentFacts, incidentTone } from './incidents.ts';
import type { ListedIncident } from './incidents.ts';

type Entry = ListedIncident['timeline'][number];

const mostEntries = 15;

/** Names come from the cluster, and must not become markup, a link or a mention. */
function escaped(words: string): string {
  return printable(words).replace(/[\\`*_[\]<>|~&#@]/g, '\\$&');
}

/** The cause, what was critical and the gaps; then what was done to the cluster; last the lesser symptoms. */
function weightOf({ kind, major }: Entry): number {
  if (major) return 2;
  return ['began', 'changed', 'ended', 'replaced'].includes(kind) ? 0 : 1;
}

/** In their order. Of equal weight, those nearest to the start or the end stay. */
function mainEntries(timeline: Entry[]): Entry[] {
  const toEdge = (place: number): number => Math.min(place, timeline.length - 1 - place);
  return [...timeline.entries()]
    .sort(([a, first], [b, second]) => weightOf(second) - weightOf(first) || toEdge(a) - toEdge(b))
    .slice(0, mostEntries)
    .sort(([a], [b]) => a - b)
    .map(([, entry]) => entry);
}

export function incidentMarkdown(incident: ListedIncident): string {
  const { title, cluster, id, timeline, timelineLeftOut } = incident;
  const shown = mainEntries(timeline);
  const leftOut = timelineLeftOut + timeline.length - shown.length;
  return [
    `## ${escaped(title)}`,
    '',
    `${incidentTone(incident)[1]} incident ${id} of ${escaped(cluster)}.`,
    '',
    ...incidentFacts(incident).map(([label, words]) => `- **${label}:** ${escaped(words)}`),
    '',
    '### Timeline',
    '',
    ...shown.map((it) => `- ${timestamp(it.at)}, ${escaped(it.kind)}: ${escaped(it.text)}`),
    ...(leftOut > 0 ? [`- (${plural(leftOut, 'more entry', 'more entries')})`] : []),
    '',
  ].join('\n');
}
