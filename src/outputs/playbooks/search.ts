import MiniSearch from 'minisearch';
import { logPatterns, matchLine } from '../../features/patterns.ts';
import { unquoted } from '../../parse/log/match.ts';
import { playbook } from '../report/playbooks.ts';
import type { Playbook } from '../report/playbooks.ts';
import { playbookGroups } from './groups.ts';

export const maxQueryLength = 4000;
const maxHits = 8;
/** Below this share of the best score, a playbook has only a common word in common with the query. */
const weakShare = 0.2;

export interface Hit {
  book: Playbook;
  /** The diagnosis takes the text for evidence of this playbook's finding. */
  known: boolean;
}

const stopWords = new Set(
  'a an and are at be by do does for from get has have i in is it its keep keeps my of on or that the this to very was what when why with'.split(
    ' ',
  ),
);

/** What people call a fault, where its playbook calls it something else. */
const seenAs: Partial<Record<string, string>> = {
  'node-not-ready': 'node notready',
  'apiserver-slow': 'kubectl slow',
  'apiserver-down': 'kubectl hangs, TLS handshake timeout',
  'apiservice-unavailable': 'kubectl top, metrics API not available',
  'component-start-failed': 'etcd crashloopbackoff',
  'etcd-fragmented': 'defrag',
  'webhook-failing': 'cannot create pods',
};

/** "restarts", "restarted" and "restarting" are one word. */
function stem(word: string): string | null {
  const lower = word.toLowerCase();
  return stopWords.has(lower) ? null : lower.replace(/(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s|ly)$/, '');
}

/** "NotReady" is also "not" and "ready". */
function tokenize(text: string): string[] {
  return text.split(/[^\p{L}\p{N}]+/u).flatMap((word) => {
    const parts = word.split(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/);
    return parts.length > 1 ? [word, ...parts] : word;
  });
}

function phrasesOf(id: string): string[] {
  return logPatterns.flatMap(({ finding, says }) => (finding === id ? says : []));
}

function indexed(): MiniSearch {
  const words = new MiniSearch({
    fields: ['title', 'symptom', 'messages', 'meaning', 'rest'],
    tokenize,
    processTerm: stem,
    searchOptions: {
      boost: { title: 4, symptom: 1.5, messages: 1.5, meaning: 1.5, rest: 0.5 },
      prefix: (term) => term.length > 4,
      weights: { prefix: 0.5, fuzzy: 0.8 },
      fuzzy: (term) => term.length > 5 && term.length < 20 && 1,
    },
  });
  for (const group of playbookGroups()) {
    for (const id of group.ids) {
      const { title = '', body = '' } = playbook(id) ?? {};
      // A link's target and what not to do are about other faults.
      const [meaning, rest] = body.replace(/\]\([^)]*\)|^## What not to do[^]*/gm, '').split('## Confirm');
      const symptom = `${group.title} ${group.words}`;
      words.add({
        id,
        title: `${title} ${id} ${seenAs[id] ?? ''}`,
        symptom,
        messages: phrasesOf(id).join(' '),
        meaning,
        rest,
      });
    }
  }
  return words;
}

let index: MiniSearch | undefined;

/** People quote a message without the figures or the error that the diagnosis needs beside it. Longest first. */
function quoted(text: string): string[] {
  const lower = unquoted(text).toLowerCase();
  const found = logPatterns.flatMap(({ finding, says }) =>
    says.flatMap((phrase) =>
      finding && phrase.length >= 20 && lower.includes(phrase.toLowerCase()) ? { finding, phrase } : [],
    ),
  );
  return found.sort((a, b) => b.phrase.length - a.phrase.length).map(({ finding }) => finding);
}

/** By a symptom, an ID or pasted lines. What the diagnosis would make of the text comes first. */
export function searchPlaybooks(query: string): Hit[] {
  const text = query.replace(/\s+/g, ' ').trim();
  // A terminal may have wrapped one message over several lines.
  const known = [...query.split('\n'), text].flatMap((line) => matchLine(line)?.pattern.finding ?? []);
  const scored = (index ??= indexed()).search(text);
  const byWords = scored.filter(({ score }) => score >= weakShare * (scored[0]?.score ?? 0));
  const ids = [text.toLowerCase(), ...known, ...quoted(text), ...byWords.map(({ id }) => String(id))];
  return [...new Set(ids)]
    .flatMap((id) => playbook(id) ?? [])
    .slice(0, maxHits)
    .map((book) => ({ book, known: (known as string[]).includes(book.id) }));
}

/** The first sentence of its meaning, without Markdown's links. */
export function gistOf({ body }: Playbook): string {
  const paragraph = body.split('\n\n').find((it) => !it.startsWith('#')) ?? '';
  const plain = paragraph.replaceAll('\n', ' ').replace(/\[(?<text>[^\]]*)\]\([^)]*\)/g, '$<text>');
  return /^.{40,}?\.(?= |$)/.exec(plain)?.[0] ?? plain;
}
