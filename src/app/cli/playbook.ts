import { InputError } from '../../core/errors.ts';
import { playbook, playbookIds, titleOf } from '../../outputs/report/playbooks.ts';

/** Prints a playbook's Markdown as it is, so that its commands can be pasted. Without an ID, lists them. */
export function run(id: string | undefined): number {
  if (id === undefined) {
    process.stdout.write(
      playbookIds()
        .map((it) => `${it.padEnd(30)}${titleOf(it)}\n`)
        .join(''),
    );
    return 0;
  }
  // Playbooks name each other as files.
  const book = playbook(id.toLowerCase().replace(/\.md(?:#.*)?$/, ''));
  if (!book) throw new InputError(`There is no playbook "${id}". \`planeprobe playbook\` lists them.`);
  process.stdout.write(`# ${book.title}\n\n${book.body}\n`);
  return 0;
}
