import type { Measurements } from '../../../core/rule.ts';
import { hostLabel } from '../../../core/topology.ts';
import { hostOf } from '../../../core/urls.ts';
import { readThroughApiServer } from './quorum.ts';

interface DeadEndpoint {
  subject: string;
  evidence: string[];
  /** Its own host, and those of the API servers that miss it. */
  hosts: string[];
}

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
  const missing = window.apiServers.filter(
    ({ state, problem }) => state === 'not-ready' && /etcd|hang/.test(problem ?? ''),
  );
  const stopped = evidence.value('last-log', address, 'etcd')?.running === false;
  if (missing.length === 0 && !stopped) return undefined;
  return {
    subject,
    evidence: [
      listing.detail,
      ...(stopped ? [`no etcd process runs on ${subject}`] : []),
      ...missing.map(
        (server) => `the API server on ${server.subject} is not ready (${server.problem ?? ''})`,
      ),
    ],
    hosts: [
      ...new Set([
        subject,
        ...window.apiServers.filter(({ state }) => state !== 'up').map((it) => it.subject),
      ]),
    ],
  };
}
