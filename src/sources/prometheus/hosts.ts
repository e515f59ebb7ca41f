import { hostSettings } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { Host } from '../../core/topology.ts';
import { bracketed } from '../../core/urls.ts';
import { anyOf, select } from './look.ts';
import type { Look } from './look.ts';
import { bestOfEach, findTargets, hostOfInstance, targetsOf } from './targets.ts';
import type { Labels, Server, Target } from './targets.ts';

export interface Master extends Host {
  /** Every address and name by which an `instance` may know it. */
  aliases: string[];
}

const anyPort = '(:[0-9]+)?';

interface Accounts {
  settings?: Partial<NonNullable<ReturnType<typeof hostSettings>>> | undefined;
  /** As another access found it. */
  known?: Partial<Host> | undefined;
  nodeInfo?: Labels | undefined;
  nodeLabel?: string | undefined;
}

function describeMaster(
  host: string,
  { settings = {}, known = {}, nodeInfo = {}, nodeLabel }: Accounts,
): Master {
  const node = settings.node ?? known.node ?? nodeInfo.node ?? nodeLabel ?? null;
  const name = settings.name ?? known.name ?? node;
  const names = [host, settings.address, settings.aliases, nodeInfo.internal_ip, node, name];
  return {
    address: known.address ?? settings.address ?? host,
    name,
    node,
    aliases: names.flatMap((it) => it ?? []),
  };
}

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
    const found = describeMaster(host, {
      settings: hostSettings(config, host),
      known: known.find(({ address }) => address === host),
      nodeInfo: nodes.find((it) => it.internal_ip === host || it.node === host),
      nodeLabel: targets.find((it) => it.host === host && it.labels.node !== undefined)?.labels.node,
    });
    const same = masters.find(({ aliases }) => aliases.some((alias) => found.aliases.includes(alias)));
    if (same) same.aliases.push(...found.aliases);
    else masters.push(found);
  }
  return masters;
}

export function masterOf(masters: Master[], alias: string): Master | undefined {
  return masters.find(({ aliases }) => aliases.includes(alias));
}

export function addressOf(masters: Master[], { host }: Target): string {
  return masterOf(masters, host)?.address ?? host;
}

/** node_exporter on the masters alone, of however many nodes. It also names the masters that have no name yet. */
export async function findExporters(look: Look, masters: Master[], end: number): Promise<Server[]> {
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
  const best = bestOfEach(look, targets, end, (a, b) => addressOf(masters, a) === addressOf(masters, b));
  return best.map((target) => ({ target, subject: addressOf(masters, target) }));
}
