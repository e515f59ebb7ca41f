import type { ClusterReport, Report } from '../../../core/report.ts';
import { answers, nextStep, worstFirst } from '../glance.ts';
import { basis, toneWords } from '../../../core/words.ts';
import { details } from './sections.ts';
import { paint, width, wrap } from './terminal.ts';

const labelWidth = 14;

/** The first line is the verdict on the worst cluster, which is all that a monitoring system shows. */
export function renderText(report: Report): string {
  const clusters = worstFirst(report.clusters);
  const summary = clusters.flatMap(clusters.length > 1 ? verdict : glance);
  const blocks = clusters.map((cluster) => [...glance(cluster), ...details(cluster)]);
  if (clusters.length > 1) blocks.unshift(summary);
  // On a screen the top has scrolled away by the time that anyone reads.
  if (process.stdout.isTTY && blocks.flat().length > process.stdout.rows) blocks.push(summary);
  return `${blocks.map((lines) => lines.join('\n')).join(`\n\n${paint('dim', '-'.repeat(width))}\n`)}\n`;
}

function verdict({ status, name, headline }: ClusterReport): string[] {
  const label = `${toneWords[status].toUpperCase()} `;
  return wrap(`${name}: ${headline}`, { label, labelStyle: status, style: 'bold' });
}

function glance(cluster: ClusterReport): string[] {
  return [
    ...verdict(cluster),
    '',
    ...answers(cluster).flatMap(({ label, text, tone }) =>
      wrap(text, { label: label.padEnd(labelWidth), style: tone }),
    ),
    ...wrap(nextStep(cluster), { label: 'Next'.padEnd(labelWidth), labelStyle: 'bold' }),
    ...wrap(`${basis(cluster)}.`, { indent: labelWidth, style: 'dim' }),
  ];
}
