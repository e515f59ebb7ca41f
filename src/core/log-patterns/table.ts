import { apiServerPatterns, extensionPatterns } from './apiserver.ts';
import { clientPatterns } from './clients.ts';
import { controllerPatterns } from './controllers.ts';
import { etcdPatterns, etcdWarnings } from './etcd.ts';
import { hostPatterns, stackFrame, unknownLines } from './hosts.ts';
import { k3sPatterns } from './k3s.ts';
import { nodePatterns } from './nodes.ts';
import type { LogPattern } from './pattern.ts';
import { indexPhrases, loosely } from './phrase-index.ts';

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
  stackFrame,
];

export interface Match {
  pattern: LogPattern;
  captures: Record<string, string>;
}

/** Escaped quotes, at any depth of wrapping, read as plain ones. */
export function unquoted(text: string): string {
  return text.replaceAll('\\', '');
}

const anyOf = (phrases: readonly string[] | undefined): RegExp | undefined =>
  phrases?.length ? new RegExp(phrases.map(loosely).join('|'), 'i') : undefined;

export function matcherOf(patterns: readonly LogPattern[]): (line: string) => Match | undefined {
  const saying = indexPhrases(patterns.map(({ says }) => says));
  const tests = patterns.map((pattern) => {
    const [and, unless] = [anyOf(pattern.and), anyOf(pattern.unless)];
    return (text: string) =>
      (and?.test(text) ?? true) && !unless?.test(text) && (pattern.confirm?.(text) ?? true);
  });
  return (line) => {
    const text = unquoted(line);
    const place = saying(text).find((it) => tests[it]?.(text));
    const pattern = place === undefined ? undefined : patterns[place];
    if (!pattern) return undefined;
    const captures: Match['captures'] = {};
    for (const capture of pattern.captures ?? []) {
      const groups = capture.exec(text)?.groups;
      for (const name in groups) if (groups[name]) captures[name] ??= groups[name];
    }
    return { pattern, captures };
  };
}
