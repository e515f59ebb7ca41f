import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { knownDistributions } from '../../../core/config/distributions.ts';
import { maxQueryLength } from '../../../outputs/playbooks/search.ts';
import type { Asked } from '../../../outputs/report/html/playbook-pages.ts';
import { parseTime, timeForms } from '../../../core/config/time.ts';
import { ranges } from '../../../outputs/history/types.ts';
import type { Range } from '../../../outputs/history/types.ts';
import { iso, list } from '../../../core/format.ts';
import type { Watcher } from '../watcher.ts';
import { Refusal } from './refusal.ts';

/** An empty value counts as none, since that is what a form sends for an empty field. */
export function parameter(request: FastifyRequest, name: string): string | undefined {
  const value = (request.query as Record<string, string | string[] | undefined>)[name];
  if (Array.isArray(value)) throw new Refusal(400, `Give "${name}" once.`);
  return value?.trim() === '' ? undefined : value?.trim();
}

/** The one that `?cluster=` names, or all. */
export function clustersOf(request: FastifyRequest, watchers: readonly Watcher[]): readonly Watcher[] {
  const name = parameter(request, 'cluster');
  const chosen = watchers.filter(({ config }) => name === undefined || config.name === name);
  if (chosen.length > 0) return chosen;
  const names = list(watchers.map(({ config }) => config.name));
  throw new Refusal(404, `There is no cluster of that name. This service probes ${names}.`);
}

export function rangeOf(request: FastifyRequest): Range | undefined {
  const range = parameter(request, 'range')?.toLowerCase();
  if (range === undefined || Object.hasOwn(ranges, range)) return range as Range | undefined;
  throw new Refusal(400, `"range" is one of ${list(Object.keys(ranges))}.`);
}

export function playbookQueryOf(request: FastifyRequest): Asked & { search: string | undefined } {
  const [search, cluster, host, peer, subject, named] = [
    'q',
    'cluster',
    'host',
    'peer',
    'subject',
    'distribution',
  ].map((name) => parameter(request, name));
  const distribution = knownDistributions.find((it) => it === named?.toLowerCase());
  if (named !== undefined && !distribution)
    throw new Refusal(400, `"distribution" is one of ${list([...knownDistributions])}.`);
  if (search && search.length > maxQueryLength)
    throw new Refusal(400, `A search takes up to ${maxQueryLength} characters.`);
  return { search, cluster, host, peer, subject, distribution };
}

export function switchOf(request: FastifyRequest, name: string): boolean {
  const { data } = z.stringbool().safeParse(parameter(request, name) ?? 'false');
  if (data === undefined) throw new Refusal(400, `"${name}" is true or false.`);
  return data;
}

export function countOf(request: FastifyRequest, name: string, most: number): number | undefined {
  const text = parameter(request, name);
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new Refusal(400, `"${name}" is a whole number from 1 to ${most}.`);
}

export function timeOf(request: FastifyRequest, now = Date.now()): number | undefined {
  const text = parameter(request, 'at');
  if (text === undefined) return undefined;
  const time = parseTime(text, now);
  if (time === undefined) throw new Refusal(400, `"at" is a time such as ${timeForms}.`);
  // The asker's clock may be a little ahead of ours.
  if (time > now + 60_000) throw new Refusal(400, `${iso(time)} is in the future. It is ${iso(now)} here.`);
  // Times are printed to the second, and their rounds ended within it.
  return Math.min(time + (/^-|\.|^\d{13}$/.test(text) ? 0 : 999), now);
}
