import type { Detection, Measurements } from '../../../core/rule.ts';
import { hostLabel } from '../../../core/topology.ts';
import { hostOf } from '../../../core/urls.ts';
import { readThroughApiServer } from './quorum.ts';

type DeadEndpoint = Pick<Detection, 'subject' | 'evidence' | 'hosts'>;

/**
 * With its only member dead, etcd cannot even list its members. A refused connection alone may be a wrong port in
 * the config, so it takes a witness: an API server that misses etcd, or a host on which it has stopped.
 */
export function deadEndpoint(measurements: Measurements): DeadEndpoint | undefined {
  const { window, evidence, topology } = measurements;
  const listing = evidence.latest('member-list', 'cluster')?.missing;
  if (window.members.length > 0 || listing?.reason !== 'refused') return undefined;
  const endpoint = /^https?:\/\/\S+(?=: )/.exec(listing.detail)?.[0];
  if (!endpoint || readThroughApiServer(measurements)) return undefined;
  const address = hostOf(endpoint);
  const subject = hostLabel(topology, address);
  const notReady = window.apiServers.filter(
    ({ state, problem }) => state === 'not-ready' && /etcd|hang/.test(problem ?? ''),
  );
  const stopped = evidence.value('last-log', address, 'etcd')?.running === false;
  if (notReady.length === 0 && !stopped) return undefined;
  const affected = window.apiServers.filter(({ state }) => state !== 'up').map((it) => it.subject);
  return {
    subject,
    evidence: [
      listing.detail,
      stopped && `no etcd process runs on ${subject}`,
      ...notReady.map((it) => `the API server on ${it.subject} is not ready (${it.problem ?? ''})`),
    ],
    hosts: [...new Set([subject, ...affected])],
  };
}
