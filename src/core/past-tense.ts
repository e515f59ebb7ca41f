import { timestamp } from './words.ts';

/** The verbs that the summaries of findings use. */
const pastForms: Record<string, string> = {
  answers: 'answered',
  are: 'were',
  breaks: 'broke',
  cannot: 'could not',
  do: 'did',
  does: 'did',
  drops: 'dropped',
  fail: 'failed',
  fails: 'failed',
  finds: 'found',
  gets: 'got',
  go: 'went',
  grows: 'grew',
  hangs: 'hung',
  has: 'had',
  have: 'had',
  hold: 'held',
  ignore: 'ignored',
  is: 'was',
  keeps: 'kept',
  lacks: 'lacked',
  lists: 'listed',
  matches: 'matched',
  presents: 'presented',
  reaches: 'reached',
  refuses: 'refused',
  serves: 'served',
  sheds: 'shed',
  slows: 'slowed',
  starts: 'started',
  stays: 'stayed',
  take: 'took',
  takes: 'took',
  waits: 'waited',
};

/** After these words, a verb is an infinitive or a noun. Quoted text is passed over. */
const verb = new RegExp(
  String.raw`"[^"]*"|(?<= )(?<!\b(?:not|to|cannot|may|between|planeprobe) )(?:${Object.keys(pastForms).join('|')})(?=[ .,:[\]])`,
  'g',
);

/** Only for sentences that planeprobe wrote. */
export function inPastTense(summary: string): string {
  return summary.replace(verb, (word) => pastForms[word] ?? word);
}

/** The sentence that follows the summary of a fault that has ended. */
export function overSentence(from: number | null, to: number | null): string {
  if (to === null) return 'That is over.';
  if (from === null) return `That ended at ${timestamp(to)}.`;
  if (timestamp(from) === timestamp(to)) return `That was at ${timestamp(to)}, and is over.`;
  return `That was between ${timestamp(from)} and ${timestamp(to)}, and is over.`;
}
