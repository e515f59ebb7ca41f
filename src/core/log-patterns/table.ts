import { apiServerPatterns, extensionPatterns } from './apiserver.ts';
import { clientPatterns } from './clients.ts';
import { controllerPatterns } from './controllers.ts';
import { etcdPatterns, etcdWarnings } from './etcd.ts';
import { hostPatterns, unknownLines } from './hosts.ts';
import { k3sPatterns } from './k3s.ts';
import { nodePatterns } from './nodes.ts';
import type { LogPattern } from './pattern.ts';

/** Every message that planeprobe knows. The first that matches a line wins. */
export const logPatterns: readonly LogPattern[] = [
  // Bodies that kubectl prints can quote any message, and hold Secrets.
  { name: 'body', log: 'kubectl', says: ['Response Body', 'Request Body', 'curl -v', 'curl -k'] },
  ...extensionPatterns,
  ...controllerPatterns,
  ...k3sPatterns,
  ...etcdPatterns,
  ...nodePatterns,
  ...hostPatterns,
  ...apiServerPatterns,
  ...clientPatterns,
  ...etcdWarnings,
  ...Object.values(unknownLines),
];

export interface Match {
  pattern: LogPattern;
  captures: Record<string, string>;
}

/** Escaped quotes, at any depth of wrapping, read as plain ones. */
export function unquoted(text: string): string {
  return text.replaceAll('\\', '');
}

/** A space is optional, since a word wrap may have eaten it. */
function anyOf(phrases: readonly string[]): RegExp {
  const literals = phrases.map((it) => it.replace(/[.()[\]{}*+?|^$]/g, '\\$&').replaceAll(' ', ' ?'));
  return new RegExp(literals.join('|') || '(?!)', 'i');
}

export function matcherOf(patterns: readonly LogPattern[]): (line: string) => Match | undefined {
  const any = anyOf(patterns.flatMap(({ says }) => says));
  const tests = patterns.map((pattern) => {
    const [says, and, unless] = [
      anyOf(pattern.says),
      anyOf(pattern.and ?? [' ']),
      anyOf(pattern.unless ?? []),
    ];
    return (text: string) =>
      says.test(text) && and.test(text) && !unless.test(text) && (pattern.confirm?.(text) ?? true);
  });
  return (line) => {
    const text = unquoted(line);
    const pattern = any.test(text) ? patterns[tests.findIndex((test) => test(text))] : undefined;
    const groups = pattern?.captures?.flatMap((it) => Object.entries(it.exec(text)?.groups ?? {})) ?? [];
    return pattern && { pattern, captures: Object.fromEntries(groups.filter(([, it]) => it).reverse()) };
  };
}
