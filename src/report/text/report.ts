import type { ClusterReport, Report } from '../../diagnosis/report.ts';
import { answers, nextStep, worstFirst } from '../glance.ts';
import { basis, toneWords } from '../words.ts';
import { sections } from './sections.ts';
import { paint, width, wrap } from './terminal.ts';

const labelWidth = 14;

/** The first line is the verdict on the worst cluster, which is all that a monitoring system shows. */
export function renderText(report: Report): string {
  const clusters = worstFirst(report.clusters);
  const overview = clusters.length > 1 ? [clusters.flatMap(verdict)] : [];
  const blocks = [...overview, ...clusters.map(details)].map((lines) => lines.join('\n'));
  return `${blocks.join(`\n\n${paint('dim', '-'.repeat(width))}\n`)}\n`;
}

function verdict({ status, name, headline }: ClusterReport): string[] {
  const label = `${toneWords[status].toUpperCase()} `;
  return wrap(`${name}: ${headline}`, { label, labelStyle: status, style: 'bold' });
}

function details(cluster: ClusterReport): string[] {
  return [
    ...verdict(cluster),
    '',
    ...answers(cluster).flatMap(({ label, text, tone }) =>
      wrap(text, { label: label.padEnd(labelWidth), style: tone }),
    ),
    ...wrap(nextStep(cluster), { label: 'Next'.padEnd(labelWidth), labelStyle: 'bold' }),
    ...wrap(`${basis(cluster)}.`, { indent: labelWidth, style: 'dim' }),
    ...sections.flatMap((section) => section(cluster)),
  ];
}
