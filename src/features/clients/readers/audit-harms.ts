import { loopbackUser, nameOf } from '../flows.ts';
import type { Harm, HarmCount } from '../observations.ts';
import type { AuditEvent } from './audit-event.ts';
import { Windows } from './audit-windows.ts';

const windowMs = 60_000;
const maxCounts = 4000;
const maxRequestKinds = 2000;
/** Reads that are usually quicker than this are not worth keeping. */
const quickReadMs = 20;

const healthCheck = /^\/(?:ready|live|health)z$/;
const streams = /\/(?:log|exec|attach|portforward|proxy)$|^\/(?:debug|logs)$/;

/** These stay open for as long as the client likes. */
export const isStream = (resource: string): boolean => resource.includes('/') && streams.test(resource);

/** Kubernetes' own objectives, as for live traffic. */
export function slowMs({ verb, namespaced }: AuditEvent): number {
  if (verb === 'list' && namespaced) return 5000;
  return verb === 'list' || verb === 'deletecollection' ? 30_000 : 1000;
}

export function harmOf(event: AuditEvent): Harm | null {
  const { user, verb, resource, code } = event;
  const ms = event.at - event.receivedAt;
  const isSlow = verb !== 'watch' && ms > slowMs(event);
  if (code < 400 && !isSlow) return null;
  // A balancer's check may be refused by design.
  if (healthCheck.test(resource)) return code >= 500 ? 'unready' : null;
  // While an API server starts, its own client waits.
  if (user === loopbackUser) return null;
  return harmOfStatus(event, ms) ?? (isSlow ? 'slow' : null);
}

function harmOfStatus({ verb, resource, code }: AuditEvent, ms: number): Harm | null {
  if (code === 401 || code === 403) return 'denied';
  // A refused eviction is a PodDisruptionBudget at work.
  if (code === 429) return resource.endsWith('/eviction') ? null : 'deferred';
  // A quick time-out is a client that hung up.
  if (code < 500 || (code === 504 && ms < 1000)) return null;
  return verb === 'watch' ? 'deferred' : 'failed';
}

class Window {
  readonly from: number;
  to = 0;
  /** Without health checks and the server's own client, which nobody can deny. */
  requests = 0;
  reads = 0;
  /** For their geometric mean, which one long read does not move. */
  readLogSum = 0;
  readonly byRequest = new Map<string, { count: number }>();
  readonly harms = new Map<string, HarmCount>();

  constructor(from: number) {
    this.from = from;
  }
}

/** What went wrong in each minute of an audit log. The limits are applied later, by the diagnosis. */
export class AuditHarms {
  #counts: HarmCount[] = [];
  readonly #windows = new Windows(
    windowMs,
    (from) => new Window(from),
    (window) => this.#close(window),
  );

  /** `request` is its verb and resource. */
  add(event: AuditEvent, request: string, harm: Harm | null): void {
    const { at, receivedAt, verb, resource } = event;
    const window = this.#windows.at(at);
    if (at > window.to) window.to = at;
    const name = window.byRequest.size < maxRequestKinds || window.byRequest.has(request) ? request : '';
    const tally = window.byRequest.get(name);
    if (tally) tally.count++;
    else window.byRequest.set(name, { count: 1 });
    if (harm === 'denied' || (!resource.startsWith('/') && event.user !== loopbackUser)) window.requests++;
    if (verb === 'get' && event.code < 300 && harm !== 'unanswered' && !resource.includes('/')) {
      window.reads++;
      window.readLogSum += Math.log(Math.max(1, at - receivedAt));
    }
    // Denials are judged against all requests, since one client that lacks a grant is no outage.
    if (harm) countHarm(window, harm, harm === 'denied' ? '' : name, event);
  }

  result(): HarmCount[] {
    this.#windows.closeAll();
    return this.#counts.sort((a, b) => a.from - b.from);
  }

  #close({ from, to, requests, reads, readLogSum, byRequest, harms }: Window): void {
    for (const harm of harms.values()) {
      const count = harm.harm === 'denied' ? requests : (byRequest.get(harm.request)?.count ?? 0);
      this.#counts.push({ ...harm, count });
    }
    const ms = Math.round(Math.exp(readLogSum / reads));
    if (ms >= quickReadMs) {
      const all = { count: reads, bad: reads, codes: [], request: '', user: '' };
      this.#counts.push({ ...all, harm: 'slow-reads', window: from, from, to, ms });
    }
    if (this.#counts.length > maxCounts) this.#counts = worstOfEachHarm(this.#counts);
  }
}

function countHarm(window: Window, harm: Harm, request: string, { at, code, user }: AuditEvent): void {
  const key = `${harm} ${request}`;
  let known = window.harms.get(key);
  if (!known) {
    known = {
      harm,
      request,
      user: nameOf(user),
      window: window.from,
      from: at,
      to: at,
      bad: 0,
      count: 0,
      codes: [],
    };
    window.harms.set(key, known);
  }
  known.bad++;
  known.from = Math.min(known.from, at);
  known.to = Math.max(known.to, at);
  if (known.user !== user) known.user = '';
  if (code >= 400 && known.codes.length < 5 && !known.codes.includes(code)) known.codes.push(code);
}

function worstOfEachHarm(counts: HarmCount[]): HarmCount[] {
  const weight = ({ bad, count, ms }: HarmCount): number => ms ?? (bad * bad) / count;
  const harms = [...new Set(counts.map(({ harm }) => harm))];
  return harms.flatMap((harm) =>
    counts
      .filter((it) => it.harm === harm)
      .sort((a, b) => weight(b) - weight(a))
      .slice(0, maxCounts / 2 / harms.length),
  );
}
