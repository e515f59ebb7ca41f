import type { CallOptions } from '@grpc/grpc-js';
import type { Etcd3 } from 'etcd3';
import type { EtcdConfig } from '../../core/config/schema.ts';
import { messageOf } from '../../core/errors.ts';
import type { Missing } from '../../core/observation.ts';
import type { EtcdAccess } from '../access.ts';
import { hideInError } from '../echoes.ts';
import { AccessError, explain, withDeadline } from '../failure.ts';
import { EtcdConnection, type Login } from './connection.ts';
import { readEtcdPassword } from './credentials.ts';
import { quotaOf } from './quota.ts';

const absentKey = Buffer.from('planeprobe/absent');

const refusals: [RegExp, Missing['reason'], string][] = [
  [/authentication failed/, 'login', 'etcd refused the user name or password'],
  [/user name is empty|invalid auth token/, 'login', 'etcd has authentication on: give a user and password'],
  [
    /permission denied/,
    'denied',
    'etcd denied the request: in this release it needs a user with the root role',
  ],
  [/etcdserver: no leader/, 'no-leader', 'it has no leader, and without one it accepts no login'],
  [/etcdserver: request timed out/, 'timeout', 'etcd timed the request out'],
];

/** IDs are uint64, which a JavaScript number would corrupt. */
function hex(id: string): string {
  return BigInt(id).toString(16);
}

export function openEtcd(config: EtcdConfig, timeoutMs: number): EtcdAccess & { close: () => void } {
  let closed = false;
  const connections = new Map<string, { opened: Promise<EtcdConnection>; usedAt: number }>();
  const login: Login = {};

  function drop(endpoint: string, afterMs: number): void {
    const opened = connections.get(endpoint)?.opened;
    connections.delete(endpoint);
    // Calls still under way on it keep their chance.
    setTimeout(
      () => void opened?.then((connection) => connection.close()).catch(() => undefined),
      afterMs,
    ).unref();
  }

  function withoutCredentials(error: unknown): unknown {
    if (config.user !== undefined && error instanceof Error && !(error instanceof AccessError))
      error.message = hideInError(error.message, [readEtcdPassword(config), login.token ?? '']);
    return error;
  }

  async function call<T>(
    endpoint: string,
    rpc: (client: Etcd3, options: CallOptions) => Promise<T>,
  ): Promise<T> {
    if (closed) throw new AccessError('unreachable', 'planeprobe has stopped probing this cluster');
    const now = Date.now();
    for (const [other, { usedAt }] of connections) if (now - usedAt > 600_000) drop(other, 0);
    const opened = connections.get(endpoint)?.opened ?? EtcdConnection.open(endpoint, config, timeoutMs);
    connections.set(endpoint, { opened, usedAt: now });
    try {
      return await withDeadline(timeoutMs, async () => (await opened).call(login, now + timeoutMs + 50, rpc));
    } catch (error) {
      const [, reason, detail] = refusals.find(([pattern]) => pattern.test(messageOf(error))) ?? [];
      if (reason && detail) throw new AccessError(reason, detail);
      // A fresh connection has no back-off to sit out, and reads the certificates again.
      if (connections.get(endpoint)?.opened === opened) drop(endpoint, timeoutMs);
      throw withoutCredentials(error);
    }
  }

  return {
    async status(endpoint) {
      const status = await call(endpoint, (client, options) => client.maintenance.status(options));
      const voterRole = status.leader === status.header.member_id ? 'leader' : 'follower';
      return {
        memberId: hex(status.header.member_id),
        clusterId: hex(status.header.cluster_id),
        version: status.version,
        role: status.isLearner ? 'learner' : voterRole,
        hasLeader: status.leader !== '0',
        leaderId: status.leader === '0' ? null : hex(status.leader),
        term: Number(status.raftTerm),
        raftIndex: Number(status.raftIndex),
        appliedIndex: Number(status.raftAppliedIndex) || null,
        revision: Number(status.header.revision),
        dbSizeBytes: Number(status.dbSize),
        dbSizeInUseBytes: Number(status.dbSizeInUse) || null,
        quotaBytes: quotaOf(status),
        alarms: [
          ...new Set(
            status.errors.flatMap((text) => /alarm:\s*(?<alarm>\w+)/.exec(text)?.groups?.alarm ?? []),
          ),
        ],
      };
    },

    async memberList(endpoint) {
      const { header, members } = await call(endpoint, (client, options) =>
        client.cluster.memberList({}, options),
      );
      return {
        memberId: hex(header.member_id),
        clusterId: hex(header.cluster_id),
        members: members.map((member) => ({
          id: hex(member.ID),
          name: member.name,
          clientUrls: member.clientURLs,
          peerUrls: member.peerURLs,
          learner: member.isLearner,
        })),
      };
    },

    async read(endpoint) {
      try {
        await call(endpoint, (client, options) => client.kv.range({ key: absentKey }, options));
      } catch (error) {
        // etcd checks the permission after the read index, so a denied read has been through raft all the same.
        if (explain(error).reason !== 'denied') throw error;
      }
    },

    close() {
      closed = true;
      for (const endpoint of [...connections.keys()]) drop(endpoint, 0);
    },
  };
}
