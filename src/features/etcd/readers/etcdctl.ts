import { withNulls } from '../../../core/nulls.ts';
import type { Missing, Observation, Value } from '../../../core/observation.ts';
import { etcdPodHost } from '../../../parse/etcd-pod.ts';
import { Latest } from '../../../parse/latest.ts';
import { cite } from '../../../parse/reader.ts';
import type { Block, Ending, Line, Reader, Sighting } from '../../../parse/reader.ts';
import { EtcdctlLines } from './etcdctl-lines.ts';
import { fromJson, type MemberRecord } from './etcdctl-records.ts';

interface Entry {
  record: MemberRecord;
  sighting: Sighting;
  source: string;
  /** What etcdctl's client logged just before, which holds the real error behind a deadline. */
  warning: string;
}

type Listing = NonNullable<Sighting['listing']>;

const claim = 'etcdctl output';
/** Rows stand further apart than this only where another table's borders and header come between. */
const rowGap = 3;
const maxListed = 100;

export const etcdctlReader: Reader = {
  understands: 'etcdctl endpoint status, endpoint health and member list',
  start: () => {
    const entries = new Latest<Entry>();
    let current: { block: Block; lines: EtcdctlLines } | null = null;
    let warning = '';
    let last: { line: Line; listing: Listing } | null = null;

    function listingWith(id: string, line: Line): Listing {
      const listing =
        last?.line.block === line.block && line.number - last.line.number <= rowGap
          ? last.listing
          : { ids: new Set<string>(), source: cite(line) };
      if (listing.ids.size < maxListed) listing.ids.add(id);
      last = { line, listing };
      return listing;
    }

    function found(record: MemberRecord, line: Line): void {
      const { id, clusterId, name, endpoint, peerUrl, learner } = record;
      // The host that the command ran on is the member's only if it asked itself.
      const isLocal =
        record.from !== 'member list' && /(?:^|\/)(?:127\.0\.0\.1|localhost|\[::1\]):/.test(endpoint ?? '');
      // A script that checks one etcd again and again outlives its host's name, which changes as it boots.
      const isScript = record.from === 'health' && line.unit !== null && !record.failure;
      const hostName =
        isLocal && !isScript ? (etcdPodHost(line.block.command) ?? line.host ?? undefined) : undefined;
      const sighting: Sighting = {
        runs: 'etcd',
        memberId: id,
        memberName: name,
        clientUrl: endpoint,
        peerUrl,
        learner,
        hostName,
        unnamed: cite(line),
        cluster: clusterId ? { id: clusterId, source: cite(line) } : undefined,
        listing: id ? listingWith(id, line) : undefined,
      };
      const key = [record.from, id, endpoint, hostName, record.dbSizeInUseBytes === undefined].join();
      entries.set(key, { record, sighting, source: cite(line), warning });
      warning = '';
    }

    return {
      readsRecords: true,
      line: (line) => {
        if (current?.block !== line.block) {
          current?.lines.end();
          current = { block: line.block, lines: new EtcdctlLines(found) };
        }
        if (!line.text.includes('retrying of unary invoker failed') || !line.text.startsWith('{')) {
          return current.lines.read(line) ? claim : undefined;
        }
        // Its `target` is the first endpoint given, whichever one failed, so only its error is of use.
        warning = line.text.slice(line.text.indexOf('"error":')).slice(0, 1000);
        return undefined;
      },
      json: (text, first) => {
        const records = fromJson(text);
        for (const record of records) found(record, first);
        return records.length > 0 ? claim : undefined;
      },
      sightings: () => {
        current?.lines.end();
        return entries.all().map(({ sighting }) => sighting);
      },
      finish: (ending) => entries.all().flatMap((entry) => observationsOf(entry, ending)),
    };
  },
};

function observationsOf(
  { record, warning, sighting, source }: Entry,
  { now, subjects }: Ending,
): Observation[] {
  const stamp = { subject: subjects.member(sighting), from: now, to: now, source };
  const { failure, tookMs } = record;
  if (record.from === 'member list') return [];
  if (record.from === 'health') {
    const value = {
      ms: failure || tookMs === undefined ? [] : [tookMs],
      failed: failure ? 1 : 0,
      error: failure?.slice(0, 200) ?? null,
    };
    const reads: Observation = { ...stamp, kind: 'etcd-reads', value };
    if (!record.errors) return [reads];
    const alarmed: Observation = { ...stamp, kind: 'etcd-status', value: statusOf(record) };
    return tookMs === undefined ? [alarmed] : [reads, alarmed];
  }
  if (failure === undefined) return [{ ...stamp, kind: 'etcd-status', value: statusOf(record) }];
  const missing = whyFailed(failure, isAbout(warning, record.endpoint) ? warning : '');
  return [{ ...stamp, kind: 'etcd-status', missing }];
}

function roleOf({ learner, isLeader }: MemberRecord): Value<'etcd-status'>['role'] {
  if (learner) return 'learner';
  if (isLeader === undefined) return null;
  return isLeader ? 'leader' : 'follower';
}

function statusOf(record: MemberRecord): Value<'etcd-status'> {
  const { version, leaderId, term, raftIndex, appliedIndex, revision } = record;
  const { dbSizeBytes, dbSizeInUseBytes, quotaBytes, errors = '' } = record;
  return {
    ...withNulls({ version, leaderId, term, raftIndex, appliedIndex, revision }),
    ...withNulls({ dbSizeBytes, dbSizeInUseBytes, quotaBytes }),
    role: roleOf(record),
    hasLeader: /no\s+leader/.test(errors) ? false : (record.hasLeader ?? null),
    alarms: ['NOSPACE', 'CORRUPT'].filter((alarm) => errors.includes(alarm)),
  };
}

const failures: [RegExp, Missing['reason'], string][] = [
  [/connection refused/, 'refused', 'the connection was refused'],
  [/x509|tls: |handshake/, 'tls', 'the TLS handshake failed'],
  [/permission denied|user name is empty|authentication/, 'login', 'the login was refused'],
  [/no route to host|no such host|unreachable/, 'unreachable', 'it could not be reached'],
  [/deadline|timeout|timed out/i, 'timeout', 'it did not answer in time'],
];

function isAbout(warning: string, endpoint = ''): boolean {
  const dialled = /(?<=dial tcp )\S+:\d+/.exec(warning)?.[0];
  return dialled === undefined || endpoint.endsWith(dialled) || !/^(?:\w+:\/\/)?[\d.]+:/.test(endpoint);
}

function whyFailed(failure: string, warning: string): Missing {
  const [, reason = 'failed', words = 'it failed'] =
    failures.find(([pattern]) => pattern.test(failure + warning)) ?? [];
  return { reason, detail: `etcdctl got no status: ${words}` };
}
