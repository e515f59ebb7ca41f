import { lookup } from 'node:dns/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EtcdAccess, ListedMember } from '../access.ts';
import { AccessError, explain, withDeadline } from '../failure.ts';
import type { Missing } from '../../core/observation.ts';
import { hostOf } from '../../core/urls.ts';

export interface MemberListing {
  clusterId: string;
  members: ListedMember[];
  /** The member's ID, by the endpoint at which it answered. */
  answeredAt: Map<string, string>;
}

/** How long the other endpoints get once one has answered. */
const graceMs = 200;

/** A member's own error, or a fault that the user can fix, says more than a time-out does. */
const mostUsefulFirst: Missing['reason'][] = [
  'no-leader',
  'tls',
  'login',
  'denied',
  'invalid',
  'failed',
  'refused',
];

type Answer = Awaited<ReturnType<EtcdAccess['memberList']>>;

/** The earliest answer of the cluster that gave the most, or else lists the most members. */
function ofLargestCluster(answers: Answer[]): Answer | undefined {
  const ofCluster = ({ clusterId }: Answer): Answer[] => answers.filter((it) => it.clusterId === clusterId);
  const earliest = answers.filter((it) => ofCluster(it)[0] === it);
  return earliest.sort(
    (a, b) => ofCluster(b).length - ofCluster(a).length || b.members.length - a.members.length,
  )[0];
}

/**
 * Asks every endpoint, and believes the earliest in the list that answers: a cut-off member's list is stale. The
 * `configured` ones say which cluster is meant. The others were learnt from it, and may since have been left behind,
 * so they count only while they still have the `knownId`.
 */
export async function listMembers(
  etcd: EtcdAccess,
  endpoints: string[],
  configured: string[],
  knownId: string | null,
): Promise<MemberListing> {
  const answers = new Map<string, Answer>();
  const failures: Missing[] = [];
  const asked = endpoints.map(async (endpoint) => {
    try {
      const answer = await etcd.memberList(endpoint);
      if (!configured.includes(endpoint) && answer.clusterId !== (knownId ?? answer.clusterId))
        throw new AccessError('absent', 'it now belongs to another etcd cluster');
      answers.set(endpoint, answer);
    } catch (error) {
      const { reason, detail } = explain(error);
      failures.push({ reason, detail: `${endpoint}: ${detail}` });
      throw error;
    }
  });
  const settled = Promise.allSettled(asked);
  await Promise.race([
    settled,
    Promise.any(asked)
      .then(() => sleep(graceMs))
      .catch(() => undefined),
  ]);
  const configuredId = configured.map((endpoint) => answers.get(endpoint)?.clusterId).find(Boolean);
  for (const [endpoint, { clusterId }] of answers) {
    if (configuredId && clusterId !== configuredId && !configured.includes(endpoint))
      answers.delete(endpoint);
  }
  const best = ofLargestCluster(endpoints.flatMap((endpoint) => answers.get(endpoint) ?? []));
  if (!best) {
    const first = mostUsefulFirst.flatMap((reason) =>
      failures.filter((failure) => failure.reason === reason),
    )[0];
    const { reason, detail } = first ?? failures[0] ?? { reason: 'failed', detail: 'no endpoint' };
    throw new AccessError(reason, detail);
  }
  const memberUrls = best.members.flatMap(({ clientUrls }) => clientUrls);
  for (const [endpoint] of [...answers].filter(([, { clusterId }]) => clusterId !== best.clusterId)) {
    // In a member's place it is a fault of the cluster, which that member's status shows. Elsewhere it is one of the config.
    if (!memberUrls.includes(endpoint))
      throw new AccessError('invalid', `${endpoint} belongs to another etcd cluster than the rest`);
    answers.delete(endpoint);
  }
  return {
    clusterId: best.clusterId,
    members: best.members.map((member) => ({
      ...member,
      clientUrls: member.clientUrls.filter(isHttpUrl),
      peerUrls: member.peerUrls.filter(isHttpUrl),
    })),
    answeredAt: new Map([...answers].map(([endpoint, { memberId }]) => [endpoint, memberId])),
  };
}

/** Each host name's addresses, which is what Kubernetes and `ss` know a host by. */
export async function resolveHosts(urls: string[], timeoutMs: number): Promise<Map<string, string[]>> {
  const resolved = [...new Set(urls.map(hostOf))].map(async (name): Promise<[string, string[]]> => {
    const found = await withDeadline(timeoutMs, () => lookup(name, { all: true })).catch(() => []);
    return [name, found.map(({ address }) => address)];
  });
  return new Map(await Promise.all(resolved));
}

function isHttpUrl(url: string): boolean {
  return /^https?:/.test(url) && URL.canParse(url);
}
