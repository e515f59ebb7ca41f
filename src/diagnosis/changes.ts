// What changed, and what differs between the masters.
import type { Baseline } from '../core/baseline.ts';
import type { Change } from '../core/change.ts';
import type { Clue, Settings } from '../core/clue.ts';
import { iso, list } from '../core/format.ts';
import type { Measurements } from '../core/rule.ts';
import { componentPhrase } from '../core/words.ts';

const keptMs = 24 * 3_600_000;
const mostKept = 100;
/** One object that is written again and again is one change in this time. */
const sameChangeMs = 600_000;

export function isRoutine(setting: string): boolean {
  return ['image', 'version', '--v', '-v', '--vmodule'].includes(setting) || setting.startsWith('member ');
}

export function settingsKey({ component, subject, source }: Settings): string {
  return `${component} ${subject} ${source}`;
}

function valueOf(values: Record<string, string>, name: string): string | null {
  return Object.hasOwn(values, name) ? (values[name] ?? null) : null;
}

function changePhrase(what: string, before: string | null, after: string | null): string {
  if (before === null) return `${what} was added, as ${after ?? ''}`;
  return after === null ? `${what} was removed` : `${what} went from ${before} to ${after}`;
}

function changedSettings({ topology, now }: Measurements, all: Settings[], baseline?: Baseline): Change[] {
  return all.flatMap((settings) => {
    const { component, subject, values } = settings;
    const earlier = baseline?.settings[settingsKey(settings)];
    if (!earlier) return [];
    const where = componentPhrase(component, subject === topology.cluster ? null : subject);
    return Object.keys({ ...earlier, ...values }).flatMap((what): Change[] => {
      const [before, after] = [valueOf(earlier, what), valueOf(values, what)];
      const text = `${where}: ${changePhrase(what, before, after)}`;
      return before === after ? [] : [{ at: iso(now), component, subject, what, before, after, text }];
    });
  });
}

function isSame(a: Change, b: Change): boolean {
  // Start times wobble by a second or two.
  const withinMs = a.what === 'start' ? 3000 : sameChangeMs;
  const alike = a.text === b.text && a.subject === b.subject;
  return alike && Math.abs(Date.parse(a.at) - Date.parse(b.at)) <= withinMs;
}

/** Those that were known, those that the evidence dates, and the settings that differ from when they were last seen. */
export function changesOf(
  measurements: Measurements,
  known: readonly Change[],
  settings: Settings[],
  baseline: Baseline | undefined,
): Change[] {
  const { now, past } = measurements;
  const all: Change[] = [];
  for (const change of [...known, ...changedSettings(measurements, settings, baseline)]) {
    const isRecent = past || now - Date.parse(change.at) <= keptMs;
    if (isRecent && !all.some((it) => isSame(it, change))) all.push(change);
  }
  return all.sort((a, b) => a.at.localeCompare(b.at)).slice(-mostKept);
}

/** Paths differ at their end. */
function shortened(value: string | null): string {
  if (value === null) return 'not set';
  return value.length > 60 ? `…${value.slice(-59)}` : value;
}

/** Where all of its peers agree and it does not. What differs everywhere, such as a path with a name in it, is no news. */
function oddOnesOut(own: Settings, peers: Settings[]): { name: string; text: string }[] {
  const [first] = peers;
  if (!first || peers.length < 2) return [];
  return Object.keys({ ...first.values, ...own.values }).flatMap((name) => {
    const [value, common] = [valueOf(own.values, name), valueOf(first.values, name)];
    if (value === common || peers.some(({ values }) => valueOf(values, name) !== common)) return [];
    return { name, text: `${name} is ${shortened(value)} (elsewhere ${shortened(common)})` };
  });
}

export function differencesOf(all: Settings[]): Clue[] {
  return all.flatMap((own): Clue[] => {
    const { component, subject, source } = own;
    const peers = all.filter((it) => it !== own && it.component === component && it.source === source);
    const odd = oddOnesOut(own, peers);
    if (odd.length === 0) return [];
    const texts = odd.map(({ text }) => text);
    const shown = texts.length > 4 ? [...texts.slice(0, 3), `${texts.length - 3} more`] : texts;
    const routine = odd.every(({ name }) => isRoutine(name));
    const text = `${componentPhrase(component, subject)} differs from the others: ${list(shown)}`;
    return [{ question: 'changed', component, resource: 'config', hosts: [subject], routine, text }];
  });
}
