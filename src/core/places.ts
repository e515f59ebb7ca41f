// Puts outcomes and findings into the graph, by the cluster's topology.
import { doesHarm } from './causes.ts';
import type { Declarations } from './causes.ts';
import { hostsUnder } from './facts.ts';
import { componentAt, components, isWait, mayExplain, shareHost } from './graph.ts';
import type { Place } from './graph.ts';
import type { Outcome } from './health.ts';
import type { Finding } from './report.ts';
import type { Situation } from './rule.ts';

type Known = Pick<Situation, 'window' | 'health' | 'topology'>;

/** The place with every host on which its cause may lie. */
export function exposureOf({ window, health }: Known, place: Place): Place {
  if (place.hosts.length === 0) return place;
  if (place.component === 'apiserver' && place.resource === 'calls')
    return { ...place, hosts: place.hosts.flatMap((host) => hostsUnder(window, host)) };
  if (place.component !== 'etcd' || !isWait(place.resource)) return place;
  // A member waits for its peers. But a host whose own member is quick holds up no other.
  const ofEtcd = health.outcomes.filter(({ part }) => part === 'etcd');
  const isQuick = (host: string): boolean => {
    const own = ofEtcd.filter(({ subject }) => subject === host);
    return own.length > 0 && own.every(({ state }) => state === 'ok');
  };
  const peers = window.masters.map(({ name }) => name).filter((name) => !isQuick(name));
  return { ...place, hosts: [...place.hosts, ...peers] };
}

export function placeOfOutcome({ window }: Known, { part, subject }: Outcome): Place {
  const servers = [...window.members, ...window.apiServers];
  const onHost = (part === 'apiserver' || part === 'etcd') && servers.some((it) => it.subject === subject);
  return { component: componentAt(part), resource: 'calls', hosts: onHost ? [subject] : [] };
}

type Located = Pick<Finding, 'id' | 'subject' | 'severity' | 'component' | 'resource' | 'hosts'>;

export function placeOfFinding(
  cluster: string,
  { subject, component, resource, hosts }: Omit<Located, 'id' | 'severity'>,
): Place {
  return { component, resource, hosts: subject === cluster && component === 'etcd' ? [] : hosts };
}

/** Whether the finding tells of this bad outcome, or of what may bring it about. */
export function accountsFor(known: Known, types: Declarations, finding: Located, outcome: Outcome): boolean {
  const [cause, effect] = [placeOfFinding(known.topology.cluster, finding), placeOfOutcome(known, outcome)];
  const sameHop = components[finding.component].hop === outcome.part;
  if (!doesHarm(finding, types)) return sameHop && finding.subject === outcome.subject;
  if (sameHop && shareHost(cause, effect)) return true;
  return types[finding.id]?.spreads !== false && mayExplain(cause, exposureOf(known, effect));
}
