import { printable } from '../../core/format.ts';
import { sum } from '../../core/numbers.ts';
import type { Flow } from './observations.ts';

/** The API server's own client. It is exempt from the queues, and is busy only for the sake of others. */
export const loopbackUser = 'system:apiserver';
/** The names of the levels that the remedy makes. A queue there is intended. */
export const confinedPrefix = 'confined-';
export const cutMark = '…';

const maxName = 200;
const maxFlows = 40;

/** A slice would keep the whole text that it came from in memory. */
export const copyOf = (text: string): string => Buffer.from(text).toString();

/** A bounded, printable copy. */
export function nameOf(text: string): string {
  const short = text.length > maxName ? text.slice(0, maxName) + cutMark : text;
  return printable(copyOf(short));
}

/** Of a path that is no resource, only its first part: the rest may be anything. */
export function resourceOf(resource: string, subresource: string, path: string): string {
  if (resource === '') return /^\/[\w.-]{0,40}/.exec(path)?.[0] ?? '';
  return subresource === '' ? resource : `${resource}/${subresource}`;
}

export function isConfined({ level }: { level: string }): boolean {
  return level.startsWith(confinedPrefix);
}

/** The seats that it holds or waits for. Requests that wait in a confined level delay nobody else. */
export function demandOf(flow: Pick<Flow, 'seats' | 'waiting' | 'level'>): number {
  return flow.seats + (isConfined(flow) ? 0 : flow.waiting);
}

/** Its requests that run or wait. */
export function openOf({ seats, waiting }: Pick<Flow, 'seats' | 'waiting'>): number {
  return seats + waiting;
}

export const unnamed = { user: '', verb: '', resource: '', level: '' };

export function emptyFlow({ user, verb, resource, level }: typeof unnamed): Flow {
  const names = { user: nameOf(user), verb: nameOf(verb), resource: nameOf(resource), level: nameOf(level) };
  return { ...names, seats: 0, waiting: 0, longestWaitMs: 0, runningMs: null };
}

type Counts = Record<'requests' | 'seconds' | 'rejected' | 'failed' | 'slow', number>;

export function countsOf(flows: Flow[]): Counts {
  const total = (field: keyof Counts): number => sum(flows.map(({ counted }) => counted?.[field]));
  const [requests, seconds] = [total('requests'), total('seconds')];
  return { requests, seconds, rejected: total('rejected'), failed: total('failed'), slow: total('slow') };
}

/** The heaviest flows, and the rest as one without a name, so that shares and counts stay true. */
export function heaviest(flows: Flow[]): Flow[] {
  const weight = (flow: Flow): number => openOf(flow) + (flow.counted?.rejected ?? 0) / 1e4;
  const sorted = flows.toSorted((a, b) => weight(b) - weight(a));
  const rest = sorted.slice(maxFlows);
  if (rest.length === 0) return sorted;
  const total = (field: 'seats' | 'waiting'): number => sum(rest.map((flow) => flow[field]));
  const others = { ...emptyFlow(unnamed), seats: total('seats'), waiting: total('waiting') };
  if (rest[0]?.counted) others.counted = { ...countsOf(rest), spent: {}, agent: '', address: '' };
  return [...sorted.slice(0, maxFlows), others];
}

export function serviceAccountOf(user: string): { namespace: string; name: string } | null {
  const { namespace, name } =
    /^system:serviceaccount:(?<namespace>[a-z\d-]{1,63}):(?<name>[a-z\d][a-z\d.-]*)$/.exec(user)?.groups ??
    {};
  return namespace && name ? { namespace, name } : null;
}
