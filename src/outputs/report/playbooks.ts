import { readdirSync, readFileSync } from 'node:fs';
import { packagePath } from '../../package-root.ts';

export interface Playbook {
  id: string;
  title: string;
  /** The Markdown below the title. */
  body: string;
}

let ids: string[] | undefined;
const read = new Map<string, Playbook>();

export function playbookIds(): string[] {
  ids ??= readdirSync(packagePath('playbooks')).flatMap(
    (name) => /^(?<id>[a-z\d-]+)\.md$/.exec(name)?.groups?.id ?? [],
  );
  return ids;
}

/** The ID is looked up in the folder's listing, so whatever a URL holds never becomes a path. */
export function playbook(id: string): Playbook | undefined {
  if (!read.has(id) && playbookIds().includes(id)) {
    const [first = '', ...rest] = readFileSync(packagePath(`playbooks/${id}.md`), 'utf8').split('\n');
    read.set(id, { id, title: first.replace(/^# /, '').trim(), body: rest.join('\n').trim() });
  }
  return read.get(id);
}

/** A finding's name for people. History may hold IDs that this version no longer raises. */
export function titleOf(id: string): string {
  return playbook(id)?.title ?? id;
}
