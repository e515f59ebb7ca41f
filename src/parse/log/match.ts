import type { LogPattern, Program } from './pattern.ts';
import { indexPhrases, loosely } from './phrase-index.ts';

export interface Match {
  pattern: LogPattern;
  captures: Record<string, string>;
}

/** Without a program, every pattern is tried. */
export type Matcher = (line: string, program?: Program) => Match | undefined;

/** Escaped quotes, at any depth of wrapping, read as plain ones. */
export function unquoted(text: string): string {
  return text.includes('\\') ? text.replaceAll('\\', '') : text;
}

function anyOf(phrases: readonly string[] | undefined): RegExp | undefined {
  return phrases?.length ? new RegExp(phrases.map(loosely).join('|'), 'i') : undefined;
}

function testOf(pattern: LogPattern): (text: string, program?: Program) => boolean {
  const { from, matches } = pattern;
  const and = anyOf(pattern.and);
  const unless = anyOf(pattern.unless);
  return (text, program) => {
    // k3s runs the whole control plane and the kubelet in one process.
    if (program && program !== 'k3s' && !from.includes(program)) return false;
    if (and?.test(text) === false) return false;
    const fits = matches instanceof RegExp ? matches.test(text) : (matches?.(text) ?? true);
    // It rules out the fewest lines, so it comes last.
    return fits && !unless?.test(text);
  };
}

function capturesOf({ matches, captures = [] }: LogPattern, text: string): Match['captures'] {
  const found: Match['captures'] = {};
  for (const capture of matches instanceof RegExp ? [matches, ...captures] : captures) {
    const groups = capture.exec(text)?.groups;
    for (const name in groups) if (groups[name]) found[name] ??= groups[name];
  }
  return found;
}

/** The first pattern that fits a line wins. */
export function matcherOf(patterns: readonly LogPattern[]): Matcher {
  const placesOf = indexPhrases(patterns.map(({ says }) => says));
  const tests = patterns.map(testOf);
  return (line, program) => {
    const text = unquoted(line);
    const place = placesOf(text).find((it) => tests[it]?.(text, program));
    const pattern = place === undefined ? undefined : patterns[place];
    return pattern && { pattern, captures: capturesOf(pattern, text) };
  };
}
