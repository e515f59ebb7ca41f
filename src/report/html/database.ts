import type { MemberFacts } from '../../diagnosis/facts.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import { bytes } from '../../text/format.ts';
import { databaseNotes, freeCell, quotaCell } from '../tables/database.ts';
import { known } from '../words.ts';
import { html } from './html.ts';
import type { Html } from './html.ts';
import { bar, cell, note } from './parts.ts';
import type { Section } from './section.ts';

export function databaseSection(cluster: ClusterReport): Section | undefined {
  const { members } = cluster;
  if (members.every(({ dbSizeBytes }) => dbSizeBytes === null)) return undefined;
  const scale = Math.max(1, ...members.flatMap((it) => [it.quotaBytes ?? 0, it.dbSizeBytes ?? 0]));
  const key = html`<p class="key" aria-hidden="true">
    <span>${bar({ solid: 1 })}in use</span><span>${bar({ hollow: 1 })}free in the file</span
    ><span>${bar({ track: 1 })}left of the quota</span>
  </p>`;
  const body = [key, members.map((member) => gauge(member, cluster, scale)), note(...databaseNotes(cluster))];
  return { id: 'database', title: 'Database', body };
}

function gauge(member: MemberFacts, cluster: ClusterReport, scale: number): Html {
  const { name, dbSizeBytes: file, dbSizeInUseBytes: used, quotaBytes: quota } = member;
  if (file === null)
    return html`<div class="gauge">
      <p><strong>${name}</strong>${cell(null)}</p>
    </div>`;
  const figures = {
    'In use': known(used, bytes),
    File: bytes(file),
    Free: freeCell(member, cluster),
    Quota: known(quota, bytes),
    'Of quota': quotaCell(member, cluster),
  };
  // Without the in-use size the whole file is drawn as full: none of it is known to be free.
  return html`<div class="gauge">
    <p><strong>${name}</strong></p>
    ${bar({ track: (quota ?? 0) / scale, hollow: file / scale, solid: (used ?? file) / scale })}
    <dl class="figures">
      ${Object.entries(figures).map(
        ([label, value]) =>
          html`<div>
            <dt>${label}</dt>
            <dd>${cell(value)}</dd>
          </div>`,
      )}
    </dl>
  </div>`;
}
