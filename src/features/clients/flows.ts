import { printable } from '../../core/format.ts';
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

/** The seats that it holds or waits for. What waits in confinement takes nothing from others. */
export function demandOf(flow: Pick<Flow, 'seats' | 'waiting' | 'level'>): number {
  return flow.seats + (isConfined(flow) ? 0 : flow.waiting);
}

/** The heaviest flows, and the rest as one without a name, so that shares and counts stay true. */
export function heaviest(flows: Flow[]): Flow[] {
  const weight = ({ seats, waiting, counted }: Flow): number =>
    seats + waiting + (counted?.rejected ?? 0) / 1e4;
  const sorted = flows.toSorted((a, b) => weight(b) - weight(a));
  const rest = sorted.slice(maxFlows);
  if (rest.length === 0) return sorted;
  const total = (pick: (flow: Flow) => number | undefined): number =>
    rest.reduce((all, flow) => all + (pick(flow) ?? 0), 0);
  const others: Flow = {
    user: '',
    verb: '',
    resource: '',
    level: '',
    seats: total(({ seats }) => seats),
    waiting: total(({ waiting }) => waiting),
    longestWaitMs: 0,
    runningMs: null,
    ...(rest[0]?.counted && {
      counted: {
        requests: total(({ counted }) => counted?.requests),
        seconds: total(({ counted }) => counted?.seconds),
        rejected: total(({ counted }) => counted?.rejected),
        failed: total(({ counted }) => counted?.failed),
        slow: total(({ counted }) => counted?.slow),
        spent: {},
        agent: '',
        address: '',
      },
    }),
  };
  return [...sorted.slice(0, maxFlows), others];
}

export function serviceAccountOf(user: string): { namespace: string; name: string } | null {
  const { namespace, name } =
    /^system:serviceaccount:(?<namespace>[a-z\d-]{1,63}):(?<name>[a-z\d][a-z\d.-]*)$/.exec(user)?.groups ??
    {};
  return namespace && name ? { namespace, name } : null;
}
