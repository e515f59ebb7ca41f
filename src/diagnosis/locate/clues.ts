// The answers to the four questions, for the first screen.
import type { Clue } from '../../core/clue.ts';
import { duration } from '../../core/format.ts';
import { shareHost } from '../../core/graph.ts';
import type { Place } from '../../core/graph.ts';
import type { Situation } from '../../core/rule.ts';
import { bearsOn, lineOf, signsOf } from './leads.ts';

const hourMs = 3_600_000;
const mostShown = 3;

function recentChanges({ changes, now, past, topology }: Situation): Clue[] {
  return changes
    .filter(({ at }) => past || now - Date.parse(at) <= hourMs)
    .toReversed()
    .map(({ at, component, subject, text, by }) => ({
      question: 'changed',
      component,
      hosts: subject === topology.cluster ? [] : [subject],
      text: `${text}${by ? `, by ${by}` : ''}, ${duration(now - Date.parse(at))} ago`,
    }));
}

/** The latest changes on these hosts or to the whole cluster. */
export function changesAt(situation: Situation, place: Place): string[] {
  const changes = recentChanges(situation).filter((clue) => shareHost(clue, place));
  if (changes.length > 0) return changes.slice(0, mostShown).map(({ text }) => text);
  const { watchedMs } = situation;
  return watchedMs > 0 ? [`no change was seen in the last ${duration(Math.min(hourMs, watchedMs))}`] : [];
}

/** A few for each question. Those at the place of the leading finding come first. */
export function cluesOf(situation: Situation, leading: Place | undefined): Clue[] {
  const figures = signsOf(situation).map((sign): Clue => {
    const { type, place, part } = sign;
    const isWait = type.kind === 'latency' && (part !== undefined || !type.harm);
    return { ...place, hosts: [...place.hosts], question: isWait ? 'time' : 'unusual', text: lineOf(sign) };
  });
  const proving = situation.clues.filter(({ decisive }) => decisive);
  const all = [...new Set([...proving, ...figures, ...situation.clues, ...recentChanges(situation)])];
  const isThere = (clue: Clue): number => Number(leading !== undefined && bearsOn(clue, leading));
  all.sort((a, b) => isThere(b) - isThere(a));
  return all.filter(
    (clue, index) =>
      all.slice(0, index).filter(({ question }) => question === clue.question).length < mostShown,
  );
}
