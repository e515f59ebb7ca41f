import type { ClusterReport, Report } from '../../../core/report.ts';
import { answers, clueAnswers, nextStep, worstFirst } from '../glance.ts';
import { basis, toneWords } from '../../../core/words.ts';
import { hopsOf } from '../way.ts';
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

const signs = { ok: '', info: '', unknown: '?', warning: '!', critical: '!!' };

/** A line for each hop, with a sign in the margin beside those that are not OK. */
function wayLines(cluster: ClusterReport): string[] {
  const lines = hopsOf(cluster).flatMap(({ name, tone, state, time, where }) =>
    wrap(`${state.padEnd(14)}${time.padStart(7)}  ${where}`.trimEnd(), {
      label: `${signs[tone].padEnd(3)}${name}`.padEnd(labelWidth),
      ...(tone !== 'ok' && { labelStyle: tone }),
      style: tone === 'info' ? 'dim' : tone,
    }),
  );
  return lines.length > 0 ? [...lines, ''] : [];
}

function glance(cluster: ClusterReport): string[] {
  return [
    ...verdict(cluster),
    '',
    ...wayLines(cluster),
    ...answers(cluster).flatMap(({ label, text, tone }) =>
      wrap(text, { label: label.padEnd(labelWidth), style: tone }),
    ),
    ...wrap(nextStep(cluster), { label: 'Next'.padEnd(labelWidth), labelStyle: 'bold' }),
    ...clueAnswers(cluster).flatMap(({ label, text }) => wrap(text, { label: label.padEnd(labelWidth) })),
    ...wrap(`${basis(cluster)}.`, { indent: labelWidth, style: 'dim' }),
  ];
}
