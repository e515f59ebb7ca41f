import type { ClusterReport, Role, Severity, Status, Suspect } from './report.ts';
import { components } from './graph.ts';
import type { Component, Resource } from './graph.ts';
import type { Hop } from './health.ts';
import { duration, iso } from './format.ts';

// The wording that the terminal and the page share.

/** How something looks. It always comes with a word or a sign, so colour is never the only carrier. */
export type Tone = Status | Severity;

export const toneWords: Record<Tone, string> = {
  ok: 'OK',
  info: 'Info',
  warning: 'Warning',
  critical: 'Critical',
  unknown: 'Unknown',
};

export const hopNames: Record<Hop, string> = {
  client: 'Client',
  balancer: 'Balancer',
  apiserver: 'API server',
  etcd: 'etcd',
  hosts: 'Hosts',
  controllers: 'Controllers',
  nodes: 'Nodes',
  provisioning: 'Provisioning',
  probes: 'Probes',
};

export const resourceNames: Record<Resource, string> = {
  calls: 'calls',
  queue: 'queues',
  process: 'process',
  disk: 'disk',
  network: 'network',
  cpu: 'CPU',
  memory: 'memory',
  files: 'open files',
  data: 'stored data',
  certificate: 'certificates',
  config: 'settings',
  load: 'load',
};

/** Such as "etcd on master-02" or "the service 192.0.2.6:8444". A null subject is the whole cluster. */
export function componentPhrase(component: Component, subject: string | null): string {
  const name = component === 'etcd' ? 'etcd' : `the ${components[component].name}`;
  if (subject === null) return name;
  if (component === 'host') return subject;
  const runsOnHost = ['apiserver', 'etcd', 'kubelet', 'network'].includes(component);
  return runsOnHost ? `${name} on ${subject}` : `${name} ${subject}`;
}

export const roleWords: Record<Role, string> = {
  cause: 'cause',
  suspected: 'suspected cause',
  symptom: 'symptom',
  incidental: 'incidental',
};

/** In the order in which they are shown. */
export const suspectStates = {
  implicated: { word: 'Implicated', tone: 'warning' },
  inconclusive: { word: 'Inconclusive', tone: 'unknown' },
  'not-measured': { word: 'Not measured', tone: 'unknown' },
  'ruled-out': { word: 'Ruled out', tone: 'ok' },
} as const satisfies Record<Suspect['state'], { word: string; tone: Tone }>;

export function suspectsInOrder({ suspects }: ClusterReport): Suspect[] {
  return Object.keys(suspectStates).flatMap((state) => suspects.filter((item) => item.state === state));
}

/** UTC, as in etcd's and the kubelet's logs. */
export function timestamp(at: number | string): string {
  return `${iso(new Date(at).getTime()).slice(0, 19).replace('T', ' ')} UTC`;
}

/** What the report rests on. */
export function basis(cluster: ClusterReport): string {
  if (cluster.origin === 'files') return 'From files, not from a live cluster';
  const window = cluster.windowSeconds ? `, over ${duration(Math.round(cluster.windowSeconds) * 1000)}` : '';
  return `Observed ${timestamp(cluster.observedAt)}${window}${cluster.target ? `, through ${cluster.target}` : ''}`;
}

/** Files say nothing of how long ago that was, so they get the time itself. */
export function when(at: string, cluster: ClusterReport): string {
  if (cluster.origin === 'files') return timestamp(at);
  const ms = Date.parse(cluster.observedAt) - Date.parse(at);
  return ms < -1000 ? `in ${duration(-ms)}` : `${duration(ms)} ago`;
}

/** `format(value)`, or null for what was not measured. */
export function known<T>(value: T | null | undefined, format: (value: T) => string): string | null {
  return value === null || value === undefined ? null : format(value);
}
