import MiniSearch from 'minisearch';
import { logPatterns, matchLine } from '../../features/patterns.ts';
import { unquoted } from '../../parse/log/match.ts';
import { playbook } from '../report/playbooks.ts';
import type { Playbook } from '../report/playbooks.ts';
import { playbookGroups } from './groups.ts';
import { readVocabulary } from './words.ts';

export const maxQueryLength = 4000;
const maxHits = 8;
/** Below this share of the best score, a playbook has only a common word in common with the query. */
const weakShare = 0.2;

export interface Hit {
  book: Playbook;
  /** The heading of the part that matched, in a playbook of several tasks. */
  section?: string | undefined;
  /** The diagnosis takes the text for evidence of this playbook's finding. */
  known: boolean;
}

/** The headings of every finding's playbook. Any other heading names a task of its own. */
const usualHeadings = ['Meaning', 'Impact', 'Confirm', 'What to do', 'What not to do'];
const boost = { title: 3, seenAs: 3, symptom: 1, messages: 1, meaning: 1, rest: 0.3 };

function sectionsOf(body: string): Map<string, string> {
  // A link's target is about another fault.
  const [, ...sections] = body.replace(/\]\([^)]*\)/g, '').split(/^## /m);
  return new Map(sections.map((text) => [text.slice(0, text.indexOf('\n')), text]));
}

function indexed(): MiniSearch {
  const { termsOf, seenAs } = readVocabulary();
  const words = new MiniSearch({
    fields: Object.keys(boost),
    storeFields: ['book', 'section'],
    tokenize: termsOf,
    searchOptions: {
      boost,
      tokenize: (text) => [...new Set(termsOf(text))],
      prefix: (term) => term.length > 4,
      weights: { prefix: 0.4, fuzzy: 0.6 },
      fuzzy: (term) => term.length > 4 && term.length < 20 && 1,
    },
  });
  for (const group of playbookGroups()) {
    for (const { id, title, body } of group.ids.flatMap((it) => playbook(it) ?? [])) {
      const sections = sectionsOf(body);
      const textOf = (...headings: string[]): string => headings.map((it) => sections.get(it)).join(' ');
      words.add({
        id,
        book: id,
        title: `${title} ${id}`,
        seenAs: seenAs[id],
        symptom: `${group.title} ${group.words}`,
        messages: logPatterns.flatMap(({ finding, says }) => (finding === id ? says : [])).join(' '),
        meaning: textOf('Meaning', 'Impact'),
        rest: textOf('Confirm', 'What to do'),
      });
      for (const [section, text] of sections) {
        if (usualHeadings.includes(section)) continue;
        const key = `${id}#${section}`;
        words.add({
          id: key,
          book: id,
          section,
          title: section,
          seenAs: seenAs[key],
          meaning: title,
          rest: text,
        });
      }
    }
  }
  return words;
}

let index: MiniSearch | undefined;

/** People quote a message without the figures or the error that the diagnosis needs beside it. Longest first. */
function quoted(text: string): string[] {
  const lower = unquoted(text).toLowerCase();
  const found = logPatterns.flatMap(({ finding, says, weight }) =>
    says.flatMap((phrase) =>
      finding && weight !== 'hint' && phrase.length >= 20 && lower.includes(phrase.toLowerCase())
        ? { finding, phrase }
        : [],
    ),
  );
  return found.sort((a, b) => b.phrase.length - a.phrase.length).map(({ finding }) => finding);
}

/** By a symptom, an ID or pasted lines. A message that names its fault comes first. */
export function searchPlaybooks(query: string): Hit[] {
  const text = query.replace(/\s+/g, ' ').trim();
  // A terminal may have wrapped one message over several lines.
  const patterns = [...query.split('\n'), text].flatMap((line) => matchLine(line)?.pattern ?? []);
  const known: string[] = patterns.flatMap(({ finding, weight }) =>
    weight === 'hint' ? [] : (finding ?? []),
  );
  // Many faults end in such a message as "unable to connect to the server". The words beside it say more.
  const vague = patterns.flatMap(({ finding }) => finding ?? []);

  const scored = (index ??= indexed()).search(text);
  const byWords = scored.filter(({ score }) => score >= weakShare * (scored[0]?.score ?? 0));
  const [best = '', ...others] = byWords.map(({ book }) => String(book));
  const ids = new Set([text.toLowerCase(), ...known, ...quoted(text), best, ...vague, ...others]);
  return [...ids]
    .flatMap((id) => playbook(id) ?? [])
    .slice(0, maxHits)
    .map((book) => ({
      book,
      section: byWords.find((it) => it.book === book.id)?.section as string | undefined,
      known: known.includes(book.id),
    }));
}

/** The first sentence of its meaning, without Markdown's links. */
export function gistOf({ body }: Playbook): string {
  const paragraph = body.split('\n\n').find((it) => !it.startsWith('#')) ?? '';
  const plain = paragraph.replaceAll('\n', ' ').replace(/\[(?<text>[^\]]*)\]\([^)]*\)/g, '$<text>');
  return /^.{40,}?\.(?= |$)/.exec(plain)?.[0] ?? plain;
}
