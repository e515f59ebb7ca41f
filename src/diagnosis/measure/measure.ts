import { iso } from '../../text/format.ts';
import type { Facts } from '../facts.ts';
import { measureApiServer } from './apiservers.ts';
import { measureDatabase } from './database.ts';
import { measureLinks } from './links.ts';
import { measureMaster } from './masters.ts';
import { measureMember } from './members.ts';
import { highest } from './numbers.ts';
import { measureQuorum } from './quorum.ts';
import type { Scope } from './scope.ts';
import { measureSlowRequests } from './slow-requests.ts';

function secondsCovered({ evidence, topology, spanMs }: Scope): number | null {
  const spans = topology.members.flatMap(({ id }) => {
    const samples = evidence.samples('etcd-metrics', id, spanMs);
    const logs = samples.length > 1 ? [] : evidence.recent('etcd-log', id, spanMs);
    return [(samples.at(-1)?.to ?? 0) - (samples[0]?.to ?? 0), (logs.at(-1)?.to ?? 0) - (logs[0]?.from ?? 0)];
  });
  return Math.round((highest(spans) ?? 0) / 100) / 10 || null;
}

/** Turns observations into the numbers that rules judge and the report shows. */
export function measure(scope: Scope): Facts {
  const { topology, evidence } = scope;
  const members = topology.members.map((member) => measureMember(scope, member));
  const apiServers = topology.apiServers.map((server) => measureApiServer(scope, server));
  return {
    clusterId: topology.clusterId,
    windowSeconds: secondsCovered(scope),
    members,
    masters: topology.hosts.map((host) => measureMaster(scope, host)),
    links: measureLinks(scope),
    apiServers,
    quorum: measureQuorum(scope, members),
    database: measureDatabase(scope, members),
    slowRequests: measureSlowRequests(scope, members),
    certificates: evidence.each('certificate').flatMap(({ subject, peer = '', value }) => {
      const holder = [...members, ...apiServers].find(({ id }) => id === subject)?.subject;
      const whose = holder ?? (subject === 'cluster' ? topology.cluster : subject);
      return value ? [{ subject: whose, name: peer, expiresAt: iso(value.expiresAt) }] : [];
    }),
  };
}
