import { duration, list, millis, number, plural } from '../../core/format.ts';
import type { Tally } from './calls.ts';
import type { WebhookFacts } from './measure.ts';
import type { Settings } from './observations.ts';

export function titleOf({ name, type }: WebhookFacts): string {
  return type === 'conversion' ? `conversion webhook of ${name}` : `${type} webhook ${name}`;
}

export function targetOf({ service, url }: Settings): string {
  return service === null ? (url ?? 'a URL') : `Service ${service}`;
}

export function guardedBy({ settings }: WebhookFacts, most = 4): string | null {
  const all = [...new Set(settings.flatMap(({ resources }) => resources))];
  if (all.length === 0) return null;
  if (all.some((name) => /^\*(?:\/\*)?$/.test(name))) return 'all resources';
  return list(all.length > most ? [...all.slice(0, most - 1), 'others'] : all);
}

export function callsPhrase({ calls, failed, denied, meanMs }: Tally): string {
  if (meanMs === null) return `${plural(failed, 'call')} failed, of a number that the input does not give`;
  const parts = [failed > 0 && `${number(failed)} failed`, denied > 0 && `${number(denied)} denied`];
  return [`${plural(calls, 'call')}: mean ${millis(meanMs)}`, ...parts.filter(Boolean)].join(', ');
}

export function spanPhrase(spanSeconds: number | null, sinceStart: boolean): string {
  if (sinceStart) return 'since the API server started';
  return spanSeconds === null ? 'between the readings' : `in ${duration(Math.round(spanSeconds) * 1000)}`;
}
