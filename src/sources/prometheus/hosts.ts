import { hostSettings } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { Observation } from '../../core/observation.ts';
import type { Host } from '../../core/topology.ts';
import { bracketed } from '../../core/urls.ts';
import { anyOf, select } from './look.ts';
import type { Look } from './look.ts';
import { lacking, readingsOf } from './readings.ts';
import { bestOfEach, findTargets, hostOfInstance, silenceOf, targetsOf } from './targets.ts';
import type { Target } from './targets.ts';

export interface Master extends Host {
  /** Every address and name by which an `instance` may know it. */
  aliases: string[];
}

const anyPort = '(:[0-9]+)?';

/** The hosts of these targets. One job may know a master by its address, and another by its Node's name. */
export async function findMasters(
  look: Look,
  config: ClusterConfig,
  targets: Target[],
  known: Host[],
): Promise<Master[]> {
  const given = [...known.map(({ address }) => address), ...targets.map(({ host }) => host)];
  const nodeInfo = (label: string): string => select('kube_node_info', [anyOf(label, given), ...look.scope]);
  const nodes = (await look.ask(`${nodeInfo('internal_ip')} or ${nodeInfo('node')}`)).map(
    ({ labels }) => labels,
  );
  const masters: Master[] = [];
  for (const host of new Set(given)) {
    const settings = hostSettings(config, host);
    const info = nodes.find((it) => it.internal_ip === host || it.node === host);
    const labelled = targets.flatMap((it) => (it.host === host ? (it.labels.node ?? []) : []));
    const before = known.find(({ address }) => address === host);
    const node = settings?.node ?? before?.node ?? info?.node ?? labelled[0] ?? null;
    const name = settings?.name ?? before?.name ?? node;
    const aliases = [
      host,
      settings?.address,
      ...(settings?.aliases ?? []),
      info?.internal_ip,
      node,
      name,
    ].flatMap((it) => it ?? []);
    const same = masters.find((master) => master.aliases.some((alias) => aliases.includes(alias)));
    if (same) same.aliases.push(...aliases);
    else masters.push({ address: before?.address ?? settings?.address ?? host, name, node, aliases });
  }
  return masters;
}

export function masterOf(masters: Master[], alias: string): Master | undefined {
  return masters.find(({ aliases }) => aliases.includes(alias));
}

/** node_exporter on the masters alone, of however many nodes. It also names those that have no name yet. */
export async function readHosts(look: Look, masters: Master[], end: number): Promise<Observation[]> {
  const aliases = masters.flatMap((master) => master.aliases);
  const instances = anyOf('instance', aliases.map(bracketed), anyPort);
  const uname = (matcher: string): string => select('node_uname_info', [matcher, ...look.scope]);
  const unames = (await look.ask(`${uname(instances)} or ${uname(anyOf('nodename', aliases))}`)).map(
    ({ labels }) => labels,
  );
  for (const labels of unames) {
    const { nodename = '' } = labels;
    const host = hostOfInstance(labels);
    // Several hosts that all call themselves "localhost" are better told apart by their addresses.
    if (!nodename || unames.some((other) => other.nodename === nodename && hostOfInstance(other) !== host))
      continue;
    const master = masterOf(masters, host) ?? masterOf(masters, nodename);
    master?.aliases.push(host);
    if (master) master.name ??= nodename;
  }
  const all = anyOf('instance', masters.flatMap((master) => master.aliases).map(bracketed), anyPort);
  const targets = await targetsOf(look, 'node', await findTargets(look, 'node', [all]));
  const addressOf = ({ host }: Target): string => masterOf(masters, host)?.address ?? host;
  const found = bestOfEach(look, targets, end, (a, b) => addressOf(a) === addressOf(b)).map(
    async (target) => {
      const [subject, missing] = [addressOf(target), silenceOf(target, end)];
      const about = { subject, source: select('up', target.matchers), at: end };
      return missing
        ? lacking(['host-memory', 'host-cpu'], about, missing)
        : readingsOf(look, target, subject);
    },
  );
  return (await Promise.all(found)).flat();
}
