import { plural } from '../../../core/format.ts';
import { timestamp } from '../../../core/words.ts';
import { extentWords } from '../incident-extent.ts';
import { incidentFacts, incidentTone, startWords } from '../incidents.ts';
import type { ListedIncident } from '../incidents.ts';
import { capitalized } from '../names.ts';
import { section, wrap } from './terminal.ts';

function head(incident: ListedIncident): string[] {
  const [tone, word] = incidentTone(incident);
  return wrap(incident.title, {
    label: `${String(incident.id).padEnd(4)} ${word.toUpperCase().padEnd(9)}`,
    labelStyle: tone,
  });
}

export function renderIncidents(incidents: ListedIncident[]): string {
  if (incidents.length === 0) return 'No incident is recorded.\n';
  const several = new Set(incidents.map(({ cluster }) => cluster)).size > 1;
  const lines = incidents.flatMap((incident) => {
    const { cluster, start, earliestStart = start } = incident;
    const facts = [
      ...(several ? [cluster] : []),
      startWords(start, earliestStart === start),
      extentWords(incident),
    ];
    return [...head(incident), ...wrap(facts.join(', '), { indent: 14, style: 'dim' })];
  });
  return `${lines.join('\n')}\n`;
}

export function renderIncident(incident: ListedIncident): string {
  const { timeline, timelineLeftOut } = incident;
  const entries = timeline.flatMap(({ at, kind, text }) =>
    wrap(text, { indent: 2, label: `${timestamp(at)}  ${capitalized(kind).padEnd(10)}`, labelStyle: 'dim' }),
  );
  const leftOut = timelineLeftOut > 0 ? `${plural(timelineLeftOut, 'change')} in the middle not kept.` : '';
  const lines = [
    ...head(incident),
    '',
    ...incidentFacts(incident).flatMap(([label, text]) =>
      wrap(text, { label: label.padEnd(14), labelStyle: 'bold' }),
    ),
    ...section('Timeline', [...entries, ...wrap(leftOut, { indent: 2 })]),
  ];
  return `${lines.join('\n')}\n`;
}
