import type {
  DiskLatency,
  Facts,
  LinkFacts,
  MasterFacts,
  MemberFacts,
  ReadLatency,
  RequestGroup,
} from './facts.ts';
import { bytes, duration, howOften, millis, number, percent, plural } from './format.ts';
import { lowest } from './numbers.ts';
import type { Kind, Observation } from './observation.ts';
import type { Measurements } from './rule.ts';
import { apiServerLabel, hostAt, hostLabel, memberLabel } from './topology.ts';
import type { Topology } from './topology.ts';

// The wording of figures that both findings and suspects quote.

export function within({ windowSeconds }: Facts): string {
  return windowSeconds === null ? 'in the window' : `in ${duration(Math.round(windowSeconds) * 1000)}`;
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
  return `${group.verb} ${group.resource}, ${howOften(group.count)}${size}, up to ${millis(group.maxMs)}`;
}

const busyPercent = 30;

/** An API server far busier than its peers is decoding or encoding a lot, which etcd need not see at that moment. */
export function busyApiServer({ masters }: Facts, master: MasterFacts): string | undefined {
  const own = master.apiServer?.cpuPercent ?? 0;
  const calmest = lowest(masters.map(({ apiServer }) => apiServer?.cpuPercent)) ?? 0;
  if (own < Math.max(busyPercent, calmest * 3)) return undefined;
  return `the API server on ${master.name} uses ${percent(own)} of a core, against ${percent(calmest)} elsewhere`;
}

/** The observations of these kinds: those about `hosts`, if there are any. */
export function sourcesOf(
  { evidence, topology }: Measurements,
  kinds: readonly Kind[],
  hosts: string[] = [],
): Observation[] {
  const all = kinds.flatMap((kind) => evidence.each(kind) as Observation[]);
  const own = all.filter(({ subject }) => hosts.includes(labelOf(topology, subject)));
  return own.length > 0 ? own : all;
}

/** Those that can be looked up again, such as lines of a file. */
export function fromPhrase(observations: Observation[]): string {
  const all = [
    ...new Set(observations.flatMap(({ source, expiresAt }) => (expiresAt === undefined ? source : []))),
  ];
  return all.length > 6 ? `${all.slice(0, 6).join(', ')} and more` : all.join(', ');
}

/** What people call the subject of an observation. */
export function labelOf(topology: Topology, subject: string): string {
  const member = topology.members.find(({ id }) => id === subject);
  const server = topology.apiServers.find(({ id }) => id === subject);
  if (server) return apiServerLabel(topology, server);
  if (member) return memberLabel(topology, member);
  if (hostAt(topology, subject)) return hostLabel(topology, subject);
  return subject === 'cluster' ? topology.cluster : subject;
}
