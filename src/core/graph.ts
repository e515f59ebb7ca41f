// What depends on what in a control plane. Every "this explains that" follows from these tables.
import type { Hop } from './health.ts';

/** Each kind of component, with its name and its place on the first screen. A service is what an API server calls. */
export const components = {
  client: { name: 'client', hop: 'client' },
  balancer: { name: 'balancer', hop: 'balancer' },
  controller: { name: 'controller', hop: 'controllers' },
  apiserver: { name: 'API server', hop: 'apiserver' },
  service: { name: 'service', hop: 'apiserver' },
  etcd: { name: 'etcd', hop: 'etcd' },
  kubelet: { name: 'kubelet', hop: 'nodes' },
  network: { name: 'network', hop: 'hosts' },
  host: { name: 'host', hop: 'hosts' },
  provisioner: { name: 'provisioner', hop: 'provisioning' },
  planeprobe: { name: 'planeprobe', hop: 'probes' },
} as const satisfies Record<string, { name: string; hop: Hop }>;
export type Component = keyof typeof components;

/** `calls` is how a component looks from outside, `process` whether it runs, and `load` what is asked of it. */
export const resources = [
  'calls',
  'queue',
  'process',
  'disk',
  'network',
  'cpu',
  'memory',
  'files',
  'data',
  'certificate',
  'config',
  'load',
] as const;
export type Resource = (typeof resources)[number];

/**
 * - `calls`: it waits for the other, or passes its errors on.
 * - `needs`: it also stops without the other.
 * - `runs on`: it lacks what the other lacks.
 * - `started by`: once it has ended, only the other brings it back.
 */
export type Dependency = 'calls' | 'needs' | 'runs on' | 'started by';

export const dependencies: Partial<Record<Component, Partial<Record<Component, Dependency>>>> = {
  client: { balancer: 'calls', apiserver: 'calls' },
  balancer: { apiserver: 'calls' },
  controller: { apiserver: 'needs', host: 'runs on', kubelet: 'started by' },
  apiserver: { etcd: 'needs', service: 'calls', network: 'calls', host: 'runs on', kubelet: 'started by' },
  etcd: { network: 'calls', host: 'runs on', kubelet: 'started by' },
  kubelet: { host: 'runs on' },
  network: { host: 'runs on' },
};

/** Within one component and its host: trouble with which resources can show as trouble with this one. */
const shows: Partial<Record<Resource, readonly Resource[]>> = {
  calls: resources.filter((resource) => resource !== 'calls'),
  queue: resources.filter((resource) => resource !== 'calls' && resource !== 'queue'),
  process: ['cpu', 'memory', 'files', 'certificate', 'config'],
  // A program times its disk and its peers by the wall clock, so whatever holds it up shows there.
  disk: ['cpu', 'memory'],
  network: ['cpu', 'certificate'],
};

/** What too much load uses up. */
const usedUpByLoad: readonly Resource[] = ['calls', 'queue', 'cpu', 'memory', 'load'];

/** One resource of one component, on some hosts. */
export interface Place {
  component: Component;
  resource: Resource;
  /** Empty for the whole cluster. */
  hosts: readonly string[];
}

/** All that a component waits for, directly or through others. */
function below(component: Component): Set<Component> {
  const found = new Set<Component>([component]);
  for (const one of found) {
    for (const [other, how] of Object.entries(dependencies[one] ?? {})) {
      if (how !== 'started by') found.add(other as Component);
    }
  }
  found.delete(component);
  return found;
}

const waitsFor = new Map(
  (Object.keys(components) as Component[]).map((component) => [component, below(component)]),
);

export function dependsOn(component: Component, other: Component): boolean {
  return waitsFor.get(component)?.has(other) ?? false;
}

function lacksWithHost(ofHost: Resource, own: Resource): boolean {
  // A slow disk stops no program, but a full one does.
  if (ofHost === 'disk' && own === 'process') return true;
  return (ofHost === own && own !== 'load') || Boolean(shows[own]?.includes(ofHost));
}

/** Trouble with these is mostly a wait for something else. */
export function isWait(resource: Resource): boolean {
  return resource === 'calls' || resource === 'queue';
}

function passesOn(cause: Place, effect: Place, how: Dependency): boolean {
  const waits = isWait(effect.resource);
  switch (how) {
    case 'runs on':
      return lacksWithHost(cause.resource, effect.resource);
    case 'started by':
      return cause.resource === 'process' && effect.resource === 'process';
    case 'needs':
      return waits || effect.resource === 'process';
    case 'calls':
      return waits || (cause.component === 'network' && effect.resource === 'network');
  }
}

/** Whether the cause can bring the effect about, if both are on one host. */
export function canCause(cause: Place, effect: Place): boolean {
  if (cause.component === effect.component) {
    const usedUp = cause.resource === 'load' && effect.resource !== 'load';
    if (usedUp && usedUpByLoad.includes(effect.resource)) return true;
    return Boolean(shows[effect.resource]?.includes(cause.resource));
  }
  // Load travels down the graph, and waiting travels up.
  if (cause.resource === 'load' && dependsOn(cause.component, effect.component)) {
    const outside = effect.component === 'service' || effect.component === 'balancer';
    return !outside && usedUpByLoad.includes(effect.resource);
  }
  const direct = dependencies[effect.component] ?? {};
  const how = direct[cause.component];
  if (how) return passesOn(cause, effect, how);
  return Object.entries(direct).some(
    ([between, first]) =>
      first !== 'started by' &&
      dependsOn(between as Component, cause.component) &&
      passesOn(cause, effect, first),
  );
}

export function shareHost(a: Pick<Place, 'hosts'>, b: Pick<Place, 'hosts'>): boolean {
  return a.hosts.length === 0 || b.hosts.length === 0 || a.hosts.some((host) => b.hosts.includes(host));
}

export function isSamePlace(a: Place, b: Place): boolean {
  return a.component === b.component && a.resource === b.resource && shareHost(a, b);
}

/** Whether the cause can bring the effect about, where the two are. */
export function mayExplain(cause: Place, effect: Place): boolean {
  // Every member waits for the quorum, and so for the other members and the paths between them.
  const waitsForPeers = effect.component === 'etcd' && effect.resource === 'calls';
  const ofPeer = waitsForPeers && (cause.component === 'etcd' || cause.component === 'network');
  return (ofPeer || shareHost(cause, effect)) && canCause(cause, effect);
}

/** The component that an outcome of this hop was measured on. */
export function componentAt(hop: Hop): Component {
  const all = Object.keys(components) as Component[];
  return all.find((component) => components[component].hop === hop) ?? 'planeprobe';
}
