import type { ClusterReport, Finding } from '../../../core/report.ts';
import { suspectTypes } from '../../../features/features.ts';
import { isClearing } from '../../../core/causes.ts';
import { list } from '../../../core/format.ts';
import { roleWords, suspectsInOrder, suspectStates, toneWords } from '../../../core/words.ts';
import { bullets, section, wrap } from './terminal.ts';

export function suspectsSection(cluster: ClusterReport): string[] {
  const lines = suspectsInOrder(cluster).flatMap(({ id, state, because, gaps }) => {
    const { word, tone } = suspectStates[state];
    const label = `${suspectTypes[id].name.padEnd(11)}${word.toLowerCase().padEnd(14)}`;
    return [
      ...wrap(because, { indent: 2, label, labelStyle: tone }),
      ...gaps.flatMap((gap) =>
        wrap(gap, { indent: 2 + label.length, label: 'Gap: ', labelStyle: 'dim', style: 'dim' }),
      ),
    ];
  });
  return section('Suspects', lines);
}

export function findingsSection({ findings: all, origin, status }: ClusterReport): string[] {
  // A whole log has many notes. Without a verdict, the first is all that there is to go by.
  const notes = origin === 'files' ? all.filter(({ severity }) => severity === 'info') : [];
  const brief = notes.length > 1 ? notes.slice(status === 'unknown' ? 1 : 0) : [];
  const findings = all.filter((item) => !brief.includes(item));
  const pressing = findings.some(({ severity }) => severity !== 'info');
  const lines = findings.flatMap((item, index) => {
    if (isClearing(item)) return [...cleared(item), ''];
    // The same finding on several masters gives its advice once, after the last of them.
    const following = findings[index + 1];
    const repeats = following?.id === item.id && following.next === item.next && !isClearing(following);
    // During an incident, housekeeping goes without its evidence.
    const aside = pressing && item.severity === 'info' && item.role === 'incidental';
    const body = finding(aside ? { ...item, evidence: [] } : item);
    return repeats ? body : [...body, ...advice(item), ''];
  });
  return [...section('Findings, likeliest cause first', lines.slice(0, -1)), ...notesSection(brief)];
}

const shownNotes = 5;

function notesSection(notes: Finding[]): string[] {
  const lines = notes.slice(0, shownNotes).map(({ id, summary }) => `${summary} (${id})`);
  if (notes.length > 0) lines.push(`\`-o json\` gives the evidence of all ${notes.length} notes.`);
  return section('Notes', bullets(lines));
}

const indent = 4;

/** Its evidence and advice are of the past. */
function cleared({ id, subject, severity, summary }: Finding): string[] {
  return [
    ...wrap(`${id}, ${subject} (was ${severity})`, { indent: 2, label: 'RECOVERED ', labelStyle: 'info' }),
    ...wrap(`No longer seen, and being confirmed. It said: ${summary}`, { indent, style: 'dim' }),
  ];
}

function finding({ id, subject, severity, role, summary, evidence, unmeasured }: Finding): string[] {
  const title = `${id}, ${subject} (${roleWords[role]}${unmeasured ? ', not measured now' : ''})`;
  return [
    ...wrap(title, {
      indent: 2,
      label: `${toneWords[severity].toUpperCase()} `,
      labelStyle: severity,
      style: 'bold',
    }),
    ...wrap(summary, { indent }),
    ...bullets(evidence, indent),
  ];
}

function advice({ id, next }: Finding): string[] {
  return [
    ...wrap(next, { indent, label: 'Next: ', labelStyle: 'bold' }),
    ...wrap(`planeprobe playbook ${id}`, { indent, label: 'More: ', labelStyle: 'dim', style: 'dim' }),
  ];
}

export function gapsSection({ notMeasured }: ClusterReport): string[] {
  const lines = notMeasured.map(({ source, subjects, detail }) => {
    const about = subjects.length > 0 ? ` (${list(subjects)})` : '';
    return `${source}${about}: ${detail}`;
  });
  return section('Not measured', bullets(lines));
}
