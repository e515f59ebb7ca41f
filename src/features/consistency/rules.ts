import { increase, restarted, steps } from '../../core/counters.ts';
import { list, number, plural } from '../../core/format.ts';
import type { Detection, Rule } from '../../core/rule.ts';
import { apiServerLabel } from '../../core/topology.ts';

/** While a key is rotated the sets differ, but overlap. */
export const keysDiffer: Rule = ({ topology, evidence }) => {
  const servers = topology.apiServers.flatMap((server) => {
    const ids = evidence.value('token-keys', server.id)?.ids ?? [];
    return ids.length > 0 ? { name: apiServerLabel(topology, server), ids } : [];
  });
  const odd = servers.filter(({ ids }) => {
    const withoutSharedKey = servers.filter((other) => !other.ids.some((id) => ids.includes(id)));
    return withoutSharedKey.length * 2 >= servers.length;
  });
  const hosts = odd.map(({ name }) => name);
  const [first] = hosts;
  if (first === undefined) return [];
  return [
    {
      id: 'service-account-key-differs',
      subject: hosts.length === 1 ? first : topology.cluster,
      hosts,
      severity: 'critical',
      proof: 'confirmed',
      summary:
        hosts.length === 1
          ? `The API server on ${first} has another ServiceAccount key than the rest, so it refuses their tokens with 401.`
          : `The API servers on ${list(hosts)} have different ServiceAccount keys, so they refuse each other's tokens with 401.`,
      evidence: servers.map(({ name, ids }) => `${name} trusts ${list(ids.map((id) => id.slice(0, 8)))}`),
      next: 'Give every master the same ServiceAccount key pair.',
    },
  ];
};

export const unreadable: Rule = ({ topology, evidence, windowMs }) => {
  const seen = topology.apiServers.flatMap((server) => {
    const samples = evidence.samples('apiserver-storage', server.id, windowMs);
    return Object.keys(samples.at(-1)?.value.decodeErrors ?? {}).flatMap((resource) => {
      const errors = increase(samples, ({ decodeErrors }) => decodeErrors[resource] ?? 0)?.amount ?? 0;
      return errors > 0 ? { resource, errors, name: apiServerLabel(topology, server) } : [];
    });
  });
  return [...new Set(seen.map(({ resource }) => resource))].map((resource): Detection => ({
    id: 'stored-object-unreadable',
    subject: resource,
    hosts: [],
    severity: 'warning',
    proof: 'confirmed',
    summary: `Stored ${resource} cannot be decoded, so a list that meets one of them fails.`,
    evidence: seen
      .filter((it) => it.resource === resource)
      .map(({ name, errors }) => `the API server on ${name} counted ${plural(errors, 'new decode error')}`),
    next: "Look in the API server's log for the object's key, and for why it cannot be read.",
    accountsFor: ({ request }) => request?.split(/[ /]/)[1] === resource,
  }));
};

/** A cache that moves is fed by some etcd, which then is not the one that was asked. */
export const cacheAhead: Rule = ({ topology, evidence }) => {
  const leader = evidence.each('etcd-status').find(({ value }) => value?.role === 'leader');
  const revision = leader?.value?.revision;
  if (!leader || !revision) return [];
  return topology.apiServers.flatMap((server): Detection | [] => {
    const [before, after] = steps(evidence.samples('apiserver-storage', server.id, 0)).at(-1) ?? [];
    if (!before || !after || before.to > leader.from || restarted(before.value, after.value)) return [];
    const cached = after.value.cachedRevision;
    if (cached === null || cached <= revision || cached !== before.value.cachedRevision) return [];
    const subject = apiServerLabel(topology, server);
    return {
      id: 'apiserver-cache-ahead',
      subject,
      severity: 'critical',
      proof: 'unconfirmed',
      summary: `The API server on ${subject} has cached a later revision than etcd has, as after a restore. It serves old objects.`,
      evidence: [
        `its cache stands still at revision ${number(cached)}, and etcd's leader is at ${number(revision)}`,
      ],
      next: 'If etcd was restored, restart every API server, then the controllers and the kubelets.',
    };
  });
};
