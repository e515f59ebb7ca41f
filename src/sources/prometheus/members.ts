import type { Series } from '../../access/access.ts';
import { matching } from '../../core/config/selector.ts';
import { steps } from '../../core/counters.ts';
import { highest } from '../../core/numbers.ts';
import type { Missing, Observation, Value } from '../../core/observation.ts';
import { standIn } from '../../core/topology.ts';
import { anyOf, select } from './look.ts';
import type { Look } from './look.ts';
import { severalClusters } from './one-cluster.ts';
import { lacking, readingsOf } from './readings.ts';
import { bestOfEach, silenceOf } from './targets.ts';
import type { Target } from './targets.ts';

const state = [
  'id',
  'version',
  'has_leader',
  'is_leader',
  'is_learner',
  'proposals_committed_total',
  'proposals_applied_total',
].map((name) => `etcd_server_${name}`);
const received = 'etcd_network_peer_received_bytes_total';
/** It probes every member twice a minute, dead or alive, until that member is removed. */
const probed = 'etcd_network_peer_round_trip_time_seconds_count';
const sent = ['etcd_network_peer_sent_bytes_total', 'etcd_network_peer_sent_failures_total'];
const twoProbesMs = 65_000;
/** Elections and restarts are judged over this long. */
const trendMs = 10 * 60_000;

/** A target with the latest samples of its raft state. */
interface Scraped extends Target {
  id: string;
  series: Series[];
}

export interface FoundMember {
  id: string;
  /** None for a member that only its peers' metrics name. */
  target: Target | undefined;
  learner: boolean;
  observations: Observation[];
}

const named = ({ series }: Pick<Scraped, 'series'>, ...names: string[]): Series[] =>
  series.filter(({ labels }) => names.includes(labels.__name__ ?? ''));

/** After an upgrade or a replacement there are two series, of which the newer counts. */
function latest(member: Pick<Scraped, 'series'>, name: string): Series | undefined {
  const lastAt = ({ points }: Series): number => points.at(-1)?.at ?? 0;
  return named(member, `etcd_server_${name}`).sort((a, b) => lastAt(b) - lastAt(a))[0];
}

const valueOf = (member: Scraped, name: string): number | undefined =>
  latest(member, name)?.points.at(-1)?.value;
const grew = ({ points }: Series): boolean => steps(points).some(([a, b]) => b.value > a.value);
const peersIn = (all: Series[]): string[] =>
  all.flatMap(({ labels }) => labels.To ?? labels.From ?? []).filter((id) => id !== '0');

async function scraped(look: Look, target: Target): Promise<Scraped> {
  const { good, matchers, intervalMs, labels } = target;
  const names = anyOf('__name__', [...state, received, probed, ...sent]);
  const query = select('', [names, ...matchers], twoProbesMs + 2 * intervalMs);
  const series = good.length > 0 ? await look.ask(query, good.at(-1)) : [];
  return {
    ...target,
    series,
    id: latest({ series }, 'id')?.labels.server_id ?? standIn(labels.instance ?? ''),
  };
}

/** Members that know of no common peer, each with a leader or with peers of their own. */
function refuseSeveral(members: Scraped[]): void {
  let groups: { ids: string[]; own: Scraped[] }[] = [];
  for (const member of members) {
    const ids = [member.id, ...peersIn(member.series)];
    const joined = groups.filter((group) => group.ids.some((id) => ids.includes(id)));
    const merged = {
      ids: [...ids, ...joined.flatMap((it) => it.ids)],
      own: [...joined.flatMap((it) => it.own), member],
    };
    groups = [...groups.filter((group) => !joined.includes(group)), merged];
  }
  const clusters = groups.filter(({ own }) => own.length > 1 || own.some((it) => valueOf(it, 'is_leader')));
  if (clusters.length < 2) return;
  const firsts = clusters.map(({ own }) => own[0]?.labels ?? {});
  const distinguishing =
    Object.keys(firsts[0] ?? {}).find(
      (key) =>
        key !== 'instance' &&
        new Set(firsts.map((it) => it[key])).size === firsts.length &&
        clusters.every(({ own }) => new Set(own.map((it) => it.labels[key])).size === 1),
    ) ?? 'instance';
  throw severalClusters(
    firsts.map((labels) => `an etcd with ${matching(distinguishing, labels[distinguishing] ?? '')}`),
  );
}

function roleOf(member: Scraped): Value<'etcd-status'>['role'] {
  if (valueOf(member, 'is_learner')) return 'learner';
  const leads = valueOf(member, 'is_leader');
  if (leads === undefined) return null;
  return leads ? 'leader' : 'follower';
}

/** One scrape may fall into an election, so it takes two to show that there is no leader. */
function hasLeader(member: Scraped): boolean | null {
  const [now, before] = latest(member, 'has_leader')?.points.toReversed() ?? [];
  if (now?.value) return true;
  return before?.value === 0 ? false : null;
}

function statusOf(member: Scraped): Value<'etcd-status'> {
  const index = (name: string): number | null => {
    const value = valueOf(member, `proposals_${name}_total`);
    // It is 0 from a start until the first entry.
    return value === undefined || value === 0 ? null : value;
  };
  return {
    version: latest(member, 'version')?.labels.server_version ?? null,
    role: roleOf(member),
    hasLeader: hasLeader(member),
    leaderId: null,
    term: null,
    raftIndex: index('committed'),
    appliedIndex: index('applied'),
    revision: null,
    dbSizeBytes: null,
    dbSizeInUseBytes: null,
    alarms: [],
    alarmsUnread: true,
  };
}

/** How long a member must hear nothing from a peer to show that the peer is silent. Two followers exchange nothing. */
function silenceLimitMs(witness: Scraped): number {
  const [heartbeatsMs, campaignMs] = [1500, 10_500];
  if (valueOf(witness, 'is_leader')) return heartbeatsMs;
  return valueOf(witness, 'has_leader') ? Infinity : campaignMs;
}

/** Undefined if the witness cannot tell. */
function hasHeard(witness: Scraped, id: string, since: number): boolean | undefined {
  const all = named(witness, received);
  if (all.length === 0) return undefined;
  const own = all.find(({ labels }) => labels.From === id)?.points ?? [];
  const lastAt = witness.good.at(-1) ?? 0;
  const lastGrowth = steps(own).findLast(([a, b]) => a.value !== b.value);
  const quietFrom = lastGrowth?.[1] ?? latest(witness, 'has_leader')?.points[0];
  if (lastAt - (quietFrom?.at ?? 0) >= silenceLimitMs(witness)) return false;
  return lastGrowth && lastGrowth[0].at >= since && lastGrowth[1].at === lastAt ? true : undefined;
}

/** Whether its peers have received raft messages from it since its scrape first failed. */
function hearing(id: string, since: number, witnesses: Scraped[]): Value<'etcd-heard'> | undefined {
  const heard = witnesses.some((it) => hasHeard(it, id, since));
  const by = witnesses.filter((it) => hasHeard(it, id, since) === heard).map(({ host }) => host);
  return by.length > 0 ? { heard, by } : undefined;
}

/** The members at that time: those that are scraped, those that were, and those that the others still talk to. */
export async function findMembers(
  look: Look,
  targets: Target[],
  end: number,
  withTrend: boolean,
): Promise<FoundMember[]> {
  const read = await Promise.all(targets.map(async (target) => scraped(look, target)));
  const sameMember = (a: Scraped, b: Scraped): boolean =>
    a.id === b.id || (a.labels.instance === b.labels.instance && Boolean(silenceOf(b, end)));
  const all = bestOfEach(look, read, end, sameMember);
  const working = all.filter((member) => !silenceOf(member, end));
  refuseSeveral(working);

  const current = new Set(working.flatMap((member) => peersIn(named(member, probed, ...sent).filter(grew))));
  const probedFor = ({ points }: Series): number => (points.at(-1)?.at ?? 0) - (points[0]?.at ?? 0);
  const complete =
    (highest(working.flatMap((it) => named(it, probed).filter(grew).map(probedFor))) ?? 0) >=
    twoProbesMs - 5000;
  const unscraped = [...current].filter((id) => !all.some((member) => member.id === id));
  const nameless = all.filter((member) => !latest(member, 'id'));
  // Where Prometheus drops the IDs, the peers are the members that it has, and not as many more.
  const unclaimed = unscraped.slice(nameless.length);
  if (nameless.length === 1 && unscraped.length === 1) Object.assign(nameless[0] ?? {}, { id: unscraped[0] });
  const isRemoved = (member: Scraped): boolean =>
    complete &&
    !working.includes(member) &&
    !current.has(member.id) &&
    (!nameless.includes(member) || unscraped.length === 0);

  const silent = (id: string, target: Scraped | undefined, missing: Missing): FoundMember => {
    const source = select('up', target?.matchers ?? look.scope);
    const value = hearing(id, target?.failedAt ?? target?.triedAt ?? 0, working);
    const stamp = {
      subject: id,
      from: end,
      to: end,
      source: select(received, [matching('From', id), ...look.scope]),
    };
    const observations: Observation[] = [
      ...lacking(['etcd-status', 'etcd-metrics'], { subject: id, source, at: end }, missing),
      ...(value ? [{ kind: 'etcd-heard', ...stamp, value } as const] : []),
    ];
    return { id, target, learner: Boolean(target && valueOf(target, 'is_learner')), observations };
  };
  const found = all
    .filter((member) => !isRemoved(member))
    .map(async (member): Promise<FoundMember> => {
      const { id, good, matchers } = member;
      const missing = silenceOf(member, end);
      if (missing) return silent(id, member, missing);
      const [at = end, value] = [good.at(-1), statusOf(member)];
      const source = select('', [matching('__name__', 'etcd_server_.*', '=~'), ...matchers]);
      const readings = await readingsOf(look, member, id, withTrend ? trendMs : 0);
      const status: Observation = { kind: 'etcd-status', subject: id, from: at, to: at, source, value };
      return { id, target: member, learner: value.role === 'learner', observations: [status, ...readings] };
    });
  const never: Missing = { reason: 'unreachable', detail: 'Prometheus does not scrape it' };
  return [...(await Promise.all(found)), ...unclaimed.map((id) => silent(id, undefined, never))];
}
