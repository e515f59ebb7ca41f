const english = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const locales = [
  'de',
  'de-AT',
  'fr',
  'es',
  'pt',
  'it',
  'nl',
  'sv',
  'da',
  'nb',
  'fi',
  'pl',
  'cs',
  'hu',
  'ro',
  'tr',
  'ru',
  'uk',
  'id',
];

let localised: [name: string, month: number][] | undefined;

function localisedNames(): [string, number][] {
  localised ??= locales.flatMap((locale) => {
    const format = new Intl.DateTimeFormat(locale, { month: 'long', timeZone: 'UTC' });
    return english.map((_, index): [string, number] => [
      format.format(Date.UTC(2000, index)).toLowerCase(),
      index + 1,
    ]);
  });
  return localised;
}

let last: { word: string; month: number | null } = { word: '', month: null };

/** The month, from 1, that journalctl's abbreviation stands for in any common locale. Null if that is ambiguous. */
export function monthOf(word: string): number | null {
  if (word !== last.word) last = { word, month: lookUp(word.toLowerCase().replace(/\.$/, '')) };
  return last.month;
}

function lookUp(word: string): number | null {
  const direct = english.indexOf(word) + 1 || parseInt(word, 10);
  if (direct) return direct <= 12 ? direct : null;
  const months = new Set(localisedNames().flatMap(([name, month]) => (name.startsWith(word) ? [month] : [])));
  return months.size === 1 ? ([...months][0] ?? null) : null;
}
