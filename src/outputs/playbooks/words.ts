// Turns a question or a playbook into the terms by which the search compares them.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { packagePath } from '../../package-root.ts';

interface Words {
  synonyms: Record<string, string[]>;
  playbooks: Record<string, string | undefined>;
}

export interface Vocabulary {
  termsOf: (text: string) => string[];
  /** What people call each playbook's fault, by its ID, or one task by `ID#Heading`. */
  seenAs: Words['playbooks'];
}

const longestSynonym = 3;

/** They say nothing about which fault is meant. */
const stopWords = new Set(
  `a about after an and any are as at be been but by can cluster do does due during error for from get has have help how
  i if in into is issue it its k8s keep kube kubernetes me my no not of on or problem question should so some that the
  this to use very was we what when while why with`
    .split(/\s+/)
    .map(stem),
);

/** "restarts", "restarted" and "restarting" are one word, and so are "stop" and "stopped". */
function stem(word: string): string {
  return word
    .replace(/(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s|ly)$/, '')
    .replace(/(?<=(?<letter>[a-z]))\k<letter>$/, '');
}

/** "NotReady" is "not" and "ready". A version is no word. */
function stemsOf(text: string): string[] {
  return text
    .replace(/\bv?\d+(?:\.\d+)+/g, ' ')
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, ' ')
    .toLowerCase()
    .replace(/['’]/g, '')
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .map(stem);
}

export function readVocabulary(): Vocabulary {
  const words = parse(readFileSync(packagePath('assets/playbook-words.yaml'), 'utf8')) as Words;
  const meanings = new Map<string, string>();
  for (const [meaning, phrases] of Object.entries(words.synonyms)) {
    for (const phrase of phrases) meanings.set(stemsOf(phrase).join(' '), stem(meaning));
  }

  /** Takes the longest phrase that has a meaning, or else one word, from the start of `stems`. */
  function takeTerm(stems: string[]): string {
    for (let length = longestSynonym; length > 0; length--) {
      const meaning = meanings.get(stems.slice(0, length).join(' '));
      if (meaning === undefined) continue;
      stems.splice(0, length);
      return meaning;
    }
    return stems.shift() ?? '';
  }

  function termsOf(text: string): string[] {
    const stems = stemsOf(text);
    const terms: string[] = [];
    while (stems.length > 0) terms.push(takeTerm(stems));
    return terms.filter((term) => !stopWords.has(term));
  }
  return { termsOf, seenAs: words.playbooks };
}
