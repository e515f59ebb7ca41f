import type { PrometheusAccess } from '../../access/access.ts';
import { AccessError, explain } from '../../access/failure.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { Observation } from '../../core/observation.ts';
import { highest } from '../../core/numbers.ts';
import { redactAll } from '../../core/redact.ts';
import { emptyTopology } from '../../core/topology.ts';
import type { Host, Member, Topology } from '../../core/topology.ts';
import { timestamp } from '../../core/words.ts';
import { addressOf, findExporters, findMasters, masterOf } from './hosts.ts';
import type { Master } from './hosts.ts';
import { findLeases } from './leaders.ts';
import { openLook, select } from './look.ts';
import type { Look } from './look.ts';
import { findMembers } from './members.ts';
import type { FoundMember } from './members.ts';
import { clusterMatchers, clusterNameOf, refuseSeparateJobs, refuseSeveralLabels } from './one-cluster.ts';
import { ownEtcd } from './own-etcd.ts';
import { readinessOf } from './readiness.ts';
import { lacking, readingsOf } from './readings.ts';
import {
  bestOfEach,
  endOf,
  findFailing,
  findTargets,
  hasVanished,
  markOf,
  silenceOf,
  targetsOf,
} from './targets.ts';
import type { Labels, Server, Target } from './targets.ts';

export interface Question {
  at: number;
  windowMs: number;
  /** Also read etcd's counters of ten minutes before, for a diagnosis that keeps to the window. */
  withTrend: boolean;
  /** The masters that another access has found. */
  known?: Host[];
  /** The hosts whose API server's metrics another access reads. They are the costly ones. */
  scraped?: string[];
}

export interface Queried {
  topology: Topology;
  observations: Observation[];
}

interface Answer extends Queried {
  servers: Server[];
}

export function nameOf({ prometheus }: ClusterConfig): string {
  const { url = '', selector = [] } = prometheus ?? {};
  return `the Prometheus at ${url}${selector.length > 0 ? ` with ${select('', selector)}` : ''}`;
}

/** k3s serves the same metrics on every port. Two ports of one job are two servers, as behind tunnels. */
function sameServer(masters: Master[], a: Target, b: Target): boolean {
  const together = masterOf(masters, a.host) === masterOf(masters, b.host);
  return together && (a.labels.instance === b.labels.instance || a.labels.job !== b.labels.job);
}

/** A managed control plane replaces its servers all the time. Each newcomer stands for one that has vanished. */
function withoutReplaced(servers: Target[], end: number): Target[] {
  const gone = servers.filter((it) => hasVanished(it, end)).sort((a, b) => a.triedAt - b.triedAt);
  const firstAt = ({ good }: Target): number => good[0] ?? 0;
  const since =
    (highest(gone.slice(0, 1).map(firstAt)) ?? Infinity) +
    2 * (highest(servers.map((it) => it.intervalMs)) ?? 0);
  const replaced = gone.slice(0, servers.filter((it) => firstAt(it) > since).length);
  return servers.filter((it) => !replaced.includes(it));
}

async function readApiServer(
  look: Look,
  { target, subject }: Server,
  end: number,
  whole: boolean,
): Promise<Observation[]> {
  const missing = silenceOf(target, end);
  const about = { subject, source: select('up', target.matchers), at: end };
  if (missing) return lacking(['apiserver-ready', 'apiserver-started'], about, missing);
  const found = [readinessOf(look, target, subject), ...(whole ? [readingsOf(look, target, subject)] : [])];
  return (await Promise.all(found)).flat();
}

async function readHost(look: Look, { target, subject }: Server, end: number): Promise<Observation[]> {
  const missing = silenceOf(target, end);
  const about = { subject, source: select('up', target.matchers), at: end };
  return missing ? lacking(['host-memory', 'host-cpu'], about, missing) : readingsOf(look, target, subject);
}

async function withFailing(look: Look, server: Target['server'], marked: Labels[]): Promise<Target[]> {
  return targetsOf(look, server, [...marked, ...(await findFailing(look, server, marked))]);
}

function noData({ at, scope }: Look, targets: Target[]): AccessError {
  const last = highest(targets.map(({ triedAt }) => triedAt));
  const why = last
    ? `the last before that are of ${timestamp(last)}`
    : `nothing matches ${markOf('etcd', scope)} or ${markOf('apiserver', scope)}`;
  return new AccessError('invalid', `it has no data of etcd or an API server for ${timestamp(at)}: ${why}`);
}

function memberOf({ id, target, learner }: FoundMember, all: FoundMember[], masters: Master[]): Member {
  const master = target && masterOf(masters, target.host);
  const endpoint = target?.labels.instance ?? id;
  const shared = all.filter((other) => other.target?.host === target?.host).length > 1;
  // Its metrics do not say what it is called.
  const name = master && !shared ? master.address : endpoint;
  return { id, name, endpoint, clientUrl: null, peerUrl: null, learner, host: master?.address ?? null };
}

async function read(first: Look, config: ClusterConfig, question: Question): Promise<Answer> {
  const { known = [], scraped = [], withTrend } = question;
  const [anyEtcd, apiServers] = await Promise.all([
    findTargets(first, 'etcd'),
    findTargets(first, 'apiserver'),
  ]);
  refuseSeveralLabels([...anyEtcd, ...apiServers]);
  refuseSeparateJobs(apiServers);
  const etcd = await ownEtcd(first, anyEtcd, apiServers);
  const look = { ...first, scope: [...first.scope, ...clusterMatchers([...etcd, ...apiServers])] };
  const [ofEtcd, ofApiServers] = await Promise.all([
    withFailing(look, 'etcd', etcd),
    withFailing(look, 'apiserver', apiServers),
  ]);
  const targets = [...ofEtcd, ...ofApiServers];
  const end = endOf(look, targets);
  if (end === null) throw noData(look, targets);

  const masters = await findMasters(look, config, targets, known);
  const [members, leases] = await Promise.all([
    findMembers(look, ofEtcd, end, withTrend),
    findLeases(look, masters, end),
  ]);
  const distinct = bestOfEach(look, ofApiServers, end, (a, b) => sameServer(masters, a, b));
  const apis = withoutReplaced(distinct, end).map((target) => ({
    target,
    subject: target.labels.instance ?? '',
    host: addressOf(masters, target),
  }));
  const etcds = members.flatMap(({ id, target }) => (target ? { target, subject: id } : []));
  const inUse = [...apis, ...etcds].map(({ target }) => addressOf(masters, target));
  const hosts = masters.filter(
    ({ address }) => inUse.includes(address) || known.some((it) => it.address === address),
  );
  const exporters = await findExporters(look, hosts, end);
  const readings = await Promise.all([
    ...exporters.map(async (it) => readHost(look, it, end)),
    ...apis.map(async (it) => readApiServer(look, it, end, !scraped.includes(it.host))),
  ]);
  return {
    topology: {
      ...emptyTopology(clusterNameOf([...etcd, ...apiServers]) ?? config.name, 'live'),
      members: members.map((member) => memberOf(member, members, masters)),
      hosts: hosts.map(({ address, name, node }) => ({ address, name, node })),
      apiServers: apis.map(({ subject, host }) => ({ id: subject, url: null, host })),
    },
    observations: [...members.flatMap(({ observations }) => observations), ...readings.flat(), ...leases],
    servers: [...apis, ...etcds, ...exporters],
  };
}

/** The cluster at one time, as a Prometheus saw it. Throws if it has no data for that time, or those of several. */
export async function readCluster(
  access: PrometheusAccess,
  config: ClusterConfig,
  question: Question,
): Promise<Answer> {
  const look = openLook(access, {
    at: question.at,
    windowMs: question.windowMs,
    scope: config.prometheus?.selector ?? [],
  });
  try {
    const { servers, ...queried } = await read(look, config, question);
    return { ...redactAll(queried), servers };
  } catch (error) {
    const { reason, detail } = explain(error);
    throw new AccessError(reason, `Prometheus gave no usable answer: ${detail}`);
  }
}
