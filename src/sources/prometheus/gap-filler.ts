import { AccessError } from '../../access/failure.ts';
import { observe } from '../../access/probe.ts';
import type { Probe, ProbeContext } from '../../access/probe.ts';
import { hasDirectAccess, hasEtcdAccess } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { Evidence } from '../../core/evidence.ts';
import { list } from '../../core/format.ts';
import { seriesKey } from '../../core/observation.ts';
import type { Kind, Observation } from '../../core/observation.ts';
import { isStandIn } from '../../core/topology.ts';
import type { Topology } from '../../core/topology.ts';
import { nameOf, readCluster } from './read-cluster.ts';
import type { Queried } from './read-cluster.ts';
import { readUsualFigures, stepMs } from './usual.ts';

/** Whether a server is there. Where it was asked itself, only that counts. */
const signsOfLife: Kind[] = ['etcd-status', 'etcd-heard', 'apiserver-ready'];
/** Few Prometheus servers scrape more often than this. */
const everyMs = 25_000;

/** Throws unless the two have a server in common, where both know some. */
function refuseAnother(own: Topology, { members, apiServers, hosts }: Topology): void {
  const ids = (all: Topology['members']): string[] => all.map(({ id }) => id).filter((id) => !isStandIn(id));
  const places = [...members, ...apiServers].flatMap(({ host }) => host ?? []);
  const [ours, theirs] =
    ids(own.members).length > 0 && ids(members).length > 0
      ? [ids(own.members), ids(members)]
      : [own.hosts.map(({ address }) => address), places];
  if (ours.length === 0 || ours.some((it) => theirs.includes(it))) return;
  const names = hosts
    .filter(({ address }) => places.includes(address))
    .map(({ name, address }) => name ?? address);
  const advice = 'set prometheus.selector, or hosts[].aliases if these are the masters';
  throw new AccessError(
    'invalid',
    `Prometheus has the series of another cluster, on ${list(names.slice(0, 5))}: ${advice}`,
  );
}

/** One topology of the two, and what each subject is called in it. */
function joined(
  config: ClusterConfig,
  own: Topology,
  theirs: Topology,
): { topology: Topology; renamed: Map<string, string> } {
  const renamed = new Map<string, string>();
  const pair = (from: { id: string; host: string | null }[], to: typeof from): void => {
    for (const { id, host } of from) {
      const [only, another] = to.filter((it) => host !== null && it.host === host);
      if (only && !another) renamed.set(id, only.id);
    }
  };
  const asksEtcd = hasEtcdAccess(config) || theirs.members.length === 0;
  // A pod does not tell its member's ID, and the member's metrics do.
  const [identified, other] = asksEtcd ? [own, theirs] : [theirs, own];
  const standIns = other.members.filter(({ id }) => isStandIn(id));
  pair(standIns, identified.members);
  const pods = own.members.filter(({ id }) => isStandIn(id) && !renamed.has(id));
  const members = asksEtcd ? own.members : [...theirs.members, ...pods];

  pair(theirs.apiServers, own.apiServers);
  const listed = own.apiServers.some(({ host, url }) => host !== null && url !== null);
  const apiServers = listed
    ? own.apiServers
    : [...own.apiServers.filter(({ url }) => url), ...theirs.apiServers];
  const hosts = [...new Set([...members, ...apiServers].map(({ host }) => host))].flatMap(
    (address) => [...theirs.hosts, ...own.hosts].find((host) => host.address === address) ?? [],
  );
  const named = hosts.map((host) => ({
    ...host,
    name: own.hosts.find((it) => it.address === host.address)?.name ?? host.name,
  }));
  return { topology: { ...own, members, apiServers, hosts: named }, renamed };
}

/** Adds what a Prometheus has and planeprobe could not measure itself. It never replaces a measurement. */
function fillGaps(config: ClusterConfig, own: Queried, theirs: Queried, now: number): Queried {
  const { topology, renamed } = joined(config, own.topology, theirs.topology);
  const rename = (item: Observation): Observation => ({
    ...item,
    subject: renamed.get(item.subject) ?? item.subject,
  });
  const direct = own.observations.map(rename);
  const evidence = new Evidence(direct, now);
  const servers = ({ members, apiServers }: Topology): string[] =>
    [...members, ...apiServers].map(({ id }) => id);
  const unknownServers = servers(theirs.topology).filter(
    (id) => !servers(topology).includes(renamed.get(id) ?? id),
  );
  const fills = theirs.observations.map(rename).filter(({ kind, subject, missing }) => {
    const asked = signsOfLife.flatMap((sign) => evidence.latest(sign, subject) ?? []);
    const known = evidence.latest(kind, subject);
    if (unknownServers.includes(subject) || known?.value !== undefined) return false;
    if (asked.length > 0 && signsOfLife.includes(kind)) return false;
    // Its last scrape is older than our own call, and would pass for a sign of life.
    const silent =
      asked.some((it) => it.missing) || (kind.startsWith('host-') && known?.missing.reason === 'timeout');
    return !silent && !(missing && (known ?? asked[0]));
  });
  const filled = new Set(fills.map(({ kind, subject }) => seriesKey(kind, subject)));
  const kept = direct.filter(({ kind, subject, peer }) => !filled.has(seriesKey(kind, subject, peer)));
  return { topology, observations: [...kept, ...fills] };
}

/** A Prometheus beside the probes. Its readings stay apart from theirs: one counter from two sources gives no rate. */
export class GapFiller {
  readonly probe: Probe = {
    name: 'prometheus',
    cadence: { everyMs },
    applies: (config) => config.prometheus !== undefined,
    start: () => async (context) => [
      await observe('prometheus', { subject: 'cluster' }, async () => this.#read(context)),
    ],
  };

  readonly #config: ClusterConfig;
  readonly #withTrend: boolean;
  #latest: Queried | undefined;
  #scraped: string[] = [];
  #usual: Observation[] = [];
  #usualDueAt = 0;

  constructor(config: ClusterConfig, withTrend: boolean) {
    this.#config = config;
    this.#withTrend = withTrend;
  }

  fill(own: Queried, now: number): Queried {
    if (!this.#config.prometheus) return own;
    const scraped = new Evidence(own.observations, now);
    this.#scraped = own.topology.apiServers.flatMap(({ id, host }) =>
      scraped.value('apiserver-started', id) ? (host ?? []) : [],
    );
    const topology = hasDirectAccess(this.#config)
      ? own.topology
      : { ...own.topology, target: nameOf(this.#config) };
    if (!this.#latest) return { ...own, topology };
    const theirs = { ...this.#latest, observations: [...this.#latest.observations, ...this.#usual] };
    return fillGaps(this.#config, { ...own, topology }, theirs, now);
  }

  async #read({ access, config, topology }: ProbeContext): Promise<Record<string, never>> {
    // If this look fails or overruns, the last one must not speak for now.
    this.#latest = undefined;
    if (!access.prometheus) return {};
    const known = hasDirectAccess(config) ? topology.hosts : [];
    const [at, windowMs] = [Date.now(), config.thresholds.windowSeconds * 1000];
    const question = { at, windowMs, withTrend: this.#withTrend, known, scraped: this.#scraped };
    const { servers, ...found } = await readCluster(access.prometheus, config, question);
    if (hasDirectAccess(config)) refuseAnother(topology, found.topology);
    this.#latest = found;
    // The past changes only once a step, and a Prometheus that cannot give it is not asked sooner either.
    if (performance.now() >= this.#usualDueAt) {
      this.#usualDueAt = performance.now() + stepMs;
      this.#usual = await readUsualFigures(access.prometheus, servers, {
        at,
        windowMs,
        deadlineMs: config.timeout,
      });
    }
    return {};
  }
}
