import type { KnownDistribution } from '../../core/config/distributions.ts';
import { InputError } from '../../core/errors.ts';
import { printable } from '../../core/format.ts';
import { onDistribution } from '../../outputs/playbooks/distributions.ts';
import { playbookGroups } from '../../outputs/playbooks/groups.ts';
import { filled, settingOf } from '../../outputs/playbooks/placeholders.ts';
import { maxQueryLength, searchPlaybooks } from '../../outputs/playbooks/search.ts';
import { playbook, titleOf } from '../../outputs/report/playbooks.ts';
import type { Playbook } from '../../outputs/report/playbooks.ts';

function rows(ids: string[]): string {
  return ids.map((id) => `${id.padEnd(29)} ${titleOf(id)}\n`).join('');
}

/** As Markdown, so that its commands can be pasted. */
function text(book: Playbook, distribution: KnownDistribution | undefined): string {
  const { title, body } = onDistribution(book, distribution ?? null);
  const { unset } = filled(body, settingOf(undefined, {}, distribution));
  const legend = unset.length > 0 ? `\n## Placeholders\n\n${unset.map((it) => `- ${it}\n`).join('')}` : '';
  return `# ${title}\n\n${body}\n${legend}`;
}

/** Prints the playbook of an ID or a known message, lists those that match other words, and with none lists all. */
export function run(words: string[], { distribution }: { distribution?: KnownDistribution }): number {
  const { stdout, stderr } = process;
  const query = words.join(' ').trim();
  if (words.length === 0) {
    // A program gets rows alone.
    const groups = playbookGroups().map(
      ({ title, ids }) => (stdout.isTTY ? `\n# ${title}\n` : '') + rows(ids),
    );
    stdout.write(groups.join('').trimStart());
    return 0;
  }
  if (query.length > maxQueryLength) {
    throw new InputError(
      `A search takes up to ${maxQueryLength} characters. Give a log to \`planeprobe analyze\`.`,
    );
  }
  // Playbooks name each other as files.
  const named = playbook(query.toLowerCase().replace(/\.md(?:#.*)?$/, ''));
  const hits = named ? [] : searchPlaybooks(query);
  const ids = hits.map(({ book }) => book.id);
  const book = named ?? (hits[0]?.known ? hits[0].book : undefined);
  // A mistyped ID stays an error, since a script may have sent it.
  if (!book && (ids.length === 0 || /^\w+(?:-\w+)+$/.test(query))) {
    const near = ids.length > 0 ? ` The nearest: ${ids.slice(0, 3).join(', ')}.` : '';
    throw new InputError(
      `There is no playbook "${printable(query)}".${near} \`planeprobe playbook\` lists them.`,
    );
  }
  stdout.write(book ? text(book, distribution) : rows(ids));
  if (!book) stderr.write('\nThe best match is first. `planeprobe playbook ID` prints one.\n');
  else if (!named)
    stderr.write(
      `\nThat message is a sign of ${book.id}.${ids[1] ? ` See also:\n${rows(ids.slice(1, 4))}` : '\n'}`,
    );
  return 0;
}
