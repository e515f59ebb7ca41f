import type { KnownDistribution } from '../../core/config/distributions.ts';
import { InputError } from '../../core/errors.ts';
import { printable } from '../../core/format.ts';
import { onDistribution } from '../../outputs/playbooks/distributions.ts';
import { playbookGroups } from '../../outputs/playbooks/groups.ts';
import { filled, settingOf } from '../../outputs/playbooks/placeholders.ts';
import { maxQueryLength, searchPlaybooks } from '../../outputs/playbooks/search.ts';
import { playbook, titleOf } from '../../outputs/report/playbooks.ts';
import type { Playbook } from '../../outputs/report/playbooks.ts';

function row(id: string, section?: string): string {
  return `${id.padEnd(29)} ${titleOf(id)}${section ? `: ${section}` : ''}\n`;
}

function rows(ids: string[]): string {
  return ids.map((id) => row(id)).join('');
}

/** As Markdown, so that its commands can be pasted. */
function text(book: Playbook, distribution: KnownDistribution | undefined): string {
  const { title, body } = onDistribution(book, distribution ?? null);
  const { unset } = filled(body, settingOf(undefined, {}, distribution));
  const legend = unset.length > 0 ? `\n## Placeholders\n\n${unset.map((it) => `- ${it}\n`).join('')}` : '';
  return `# ${title}\n\n${body}\n${legend}`;
}

function printAll(): void {
  // A program gets rows alone.
  const groups = playbookGroups().map(
    ({ title, ids }) => (process.stdout.isTTY ? `\n# ${title}\n` : '') + rows(ids),
  );
  process.stdout.write(groups.join('').trimStart());
}

function printMatches(query: string, distribution: KnownDistribution | undefined): void {
  const { stdout, stderr } = process;
  const hits = searchPlaybooks(query);
  const ids = hits.map(({ book }) => book.id);
  const [best] = hits;
  if (best?.known) {
    const others = ids.length > 1 ? ` See also:\n${rows(ids.slice(1, 4))}` : '\n';
    stdout.write(text(best.book, distribution));
    stderr.write(`\nThat message is a sign of ${best.book.id}.${others}`);
    return;
  }
  // A mistyped ID stays an error, since a script may have sent it.
  if (!best || /^\w+(?:-\w+)+$/.test(query)) {
    const near = best ? ` The nearest: ${ids.slice(0, 3).join(', ')}.` : '';
    throw new InputError(
      `There is no playbook "${printable(query)}".${near} \`planeprobe playbook\` lists them.`,
    );
  }
  stdout.write(hits.map(({ book, section }) => row(book.id, section)).join(''));
  stderr.write('\nThe best match is first. `planeprobe playbook ID` prints one.\n');
}

/** Prints the playbook of an ID or a known message, lists those that match other words, and with none lists all. */
export function run(words: string[], { distribution }: { distribution?: KnownDistribution }): number {
  const query = words.join(' ').trim();
  if (query.length > maxQueryLength) {
    throw new InputError(
      `A search takes up to ${maxQueryLength} characters. Give a log to \`planeprobe analyze\`.`,
    );
  }
  // Playbooks name each other as files.
  const named = playbook(query.toLowerCase().replace(/\.md(?:#.*)?$/, ''));
  if (words.length === 0) printAll();
  else if (named) process.stdout.write(text(named, distribution));
  else printMatches(query, distribution);
  return 0;
}
