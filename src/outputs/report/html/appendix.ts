import type { ClusterReport, Finding } from '../../../core/report.ts';
import { aboutOf, settingOf } from '../../playbooks/placeholders.ts';
import type { Setting } from '../../playbooks/placeholders.ts';
import { playbook } from '../playbooks.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { anchor } from './links.ts';
import { playbookBody } from './markdown.ts';
import { fold } from './parts.ts';
import type { Context } from './section.ts';

interface Copy {
  id: string;
  setting: Setting;
  anchor: string;
}

/**
 * The playbooks inside a saved file. `link` leads to a copy that is filled in for the finding's host, and `section`,
 * which is called last, holds those copies and whatever they link to.
 */
export function playbookAppendix(): { link: Context['playbookLink']; section: () => Part } {
  const copies = new Map<string, Copy>();

  function anchorOf(id: string, setting: Setting): string {
    const key = JSON.stringify([id, setting]);
    const first = ![...copies.values()].some((it) => it.id === id);
    const copy = copies.get(key) ?? {
      id,
      setting,
      anchor: first ? `playbook-${id}` : anchor(`playbook-${id}`, key),
    };
    copies.set(key, copy);
    return copy.anchor;
  }

  /** Links reach dozens of playbooks, so these are there once for all hosts. */
  const general = ({ distribution }: Setting): Setting => ({ distribution, host: null, values: {} });

  function embedded({ id, setting, anchor: own }: Copy): Html | undefined {
    const book = playbook(id);
    if (!book) return undefined;
    const link = (other: string, heading?: string): string =>
      `#${anchorOf(other, general(setting))}${heading ? `-${heading}` : ''}`;
    const title = setting.host === null ? book.title : `${book.title}: ${setting.host}`;
    return fold(own, title, playbookBody(book, { link, prefix: `${own}-`, setting }));
  }

  return {
    link: (id: string, cluster?: ClusterReport, finding?: Finding) =>
      `#${anchorOf(id, settingOf(cluster, cluster && finding ? aboutOf(cluster, finding) : {}))}`,
    section() {
      const folds: Part[] = [];
      // A map's loop also visits what is added during it.
      for (const copy of copies.values()) folds.push(embedded(copy));
      return (
        folds.length > 0 &&
        html`<section class="card appendix">
          <h2>Playbooks</h2>
          ${folds}
        </section>`
      );
    },
  };
}
