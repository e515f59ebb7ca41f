import type { CapiCondition, CapiError, CapiObject } from '../observations.ts';
import { cited, duration, howOften, iso } from '../../../core/format.ts';
import { refLabel, unhealthyConditions } from './capi-objects.ts';
import type { CapiObjects } from './capi-objects.ts';
import { providerOf } from './capi-stops.ts';
import type { Halt } from './capi-walk.ts';

function quoteCondition(object: CapiObject, { type, status, reason, message, list }: CapiCondition): string {
  const place = list === null ? '' : ` in ${list}`;
  const why = `${reason === null ? '' : `, reason ${reason}`}${message === null ? '' : `: ${message}`}`;
  return cited(`${refLabel(object)} has ${type}=${status}${place}${why}`, object.cite);
}

export function quoteError({ object, origin, message, count, firstAt, lastAt, cite }: CapiError): string {
  if (origin === 'kubectl') return cited(message, cite);
  const span = firstAt !== null && lastAt !== null && lastAt > firstAt ? ` from ${iso(firstAt)} to` : ' at';
  const when = `${howOften(count)}${lastAt === null ? '' : `${span} ${iso(lastAt)}`}`;
  const where = origin === 'log' ? "The controller's log" : 'An event';
  return cited(`${where}${object ? ` on ${refLabel(object)}` : ''}, ${when}: ${message}`, cite);
}

/** Conditions are mirrored from list to list and up from the provider, so each wording is quoted once. */
export function quoteConditions(pairs: [CapiObject | undefined, CapiCondition[]][]): string[] {
  const seen = new Set<string>();
  return pairs.flatMap(([object, conditions]) => {
    const fresh = conditions.filter(({ reason, message }) => {
      const words = message ?? reason ?? '';
      return !seen.has(words) && seen.add(words);
    });
    return object ? fresh.slice(0, 3).map((found) => quoteCondition(object, found)) : [];
  });
}

function howLong({ since, forMs }: Halt): string {
  if (since !== null) return ` since ${iso(since)}`;
  return forMs === null ? '' : ` for ${duration(forMs)}`;
}

/** The path down to where it stopped, since when, and the reasons in the controllers' own words. */
export function haltEvidence(halt: Halt, objects: CapiObjects): string[] {
  const { object, behind, layer } = halt;
  const last = providerOf(halt);
  const path = [...objects.path(object), ...(last ? [last] : [])].map(({ kind, name }) => `${kind} ${name}`);
  const failed = [behind, object].find((candidate) => typeof candidate?.failure === 'string');
  const pairs: Parameters<typeof quoteConditions>[0] = [
    [behind, unhealthyConditions(behind)],
    [object, halt.conditions],
  ];
  return [
    cited(`Stopped at the ${layer} layer${howLong(halt)}: ${path.join(' → ')}`, object.cite),
    ...(failed
      ? [cited(`${refLabel(failed)} has the failureMessage: ${failed.failure ?? ''}`, failed.cite)]
      : []),
    ...quoteConditions(pairs),
    ...halt.errors
      .toSorted((a, b) => b.count - a.count)
      .slice(0, 2)
      .map(quoteError),
  ];
}
