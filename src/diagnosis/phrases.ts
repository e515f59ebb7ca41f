import type { RequestGroup } from '../observations/etcd.ts';
import type { Kind } from '../observations/observation.ts';
import { bytes, duration, millis, number, percent, plural } from '../text/format.ts';
import type { DiskLatency, Facts, LinkFacts, MemberFacts, ReadLatency } from './facts.ts';
import type { Situation } from './rule.ts';

// The wording of figures that both findings and suspects quote.

export function within({ windowSeconds }: Facts): string {
  return windowSeconds === null ? 'in the window' : `in ${duration(Math.round(windowSeconds) * 1000)}`;
}

/** Where in the files it stands. Nothing for a live probe. */
export function cite(
  { topology, evidence }: Pick<Situation, 'topology' | 'evidence'>,
  kind: Kind,
  subject: string,
  peer?: string,
): string {
  const source = topology.origin === 'files' ? evidence.latest(kind, subject, peer)?.source : undefined;
  return source ? ` (${source})` : '';
}

export function etcdOn({ name, subject }: MemberFacts): string {
  return name === subject ? `etcd member ${name}` : `etcd on ${subject}`;
}

export function readsPhrase({ count, failed, p50Ms, maxMs }: ReadLatency): string {
  if (p50Ms === null || maxMs === null) return `${failed} of ${plural(count, 'read')} failed`;
  const failures = failed > 0 ? `, ${failed} failed` : '';
  return `${plural(count, 'read')}: median ${millis(p50Ms)}, worst ${millis(maxMs)}${failures}`;
}

export function diskPhrase(what: string, { count, meanMs, p99Ms }: DiskLatency): string {
  if (meanMs === null) return `no ${what}`;
  // A 99th percentile of a handful says nothing.
  const tail = p99Ms !== null && count >= 20 ? `, p99 ${millis(p99Ms)}` : '';
  return `${plural(count, what)}: mean ${millis(meanMs)}${tail}`;
}

export function pairPhrase({ a, b }: LinkFacts): string {
  return `${a} and ${b}`;
}

export function pingPhrase({
  sent,
  lost,
  lossPercent,
  lossBoundPercent,
  rttMs,
}: NonNullable<LinkFacts['ping']>): string {
  const share =
    lost === 0 ? `, so under ${percent(lossBoundPercent)} (95% bound)` : ` (${percent(lossPercent)})`;
  return `${number(lost)} of ${plural(sent, 'packet')} lost${share}${rttMs === null ? '' : `, round trip ${millis(rttMs)}`}`;
}

export function socketsPhrase({ segments, retransmits }: { segments: number; retransmits: number }): string {
  return `${retransmits === 0 ? 'no retransmits' : plural(retransmits, 'retransmit')} in ${plural(segments, 'segment')} on the peer sockets`;
}

export function groupPhrase(group: RequestGroup): string {
  const each = group.bytes / group.count;
  const size = each >= 1e5 ? `, ${bytes(each)}${group.count > 1 ? ' each' : ''}` : '';
  return `${group.verb} ${group.resource}, ${plural(group.count, 'time')}${size}, up to ${millis(group.maxMs)}`;
}
